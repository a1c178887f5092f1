"""Contact maps: reading, writing, thinning, balancing and simulating them."""

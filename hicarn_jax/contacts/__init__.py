"""What a map is, and what follows from its counts alone."""

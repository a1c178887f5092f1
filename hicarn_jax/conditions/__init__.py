"""What differs between conditions."""

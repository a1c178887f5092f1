"""HiCARN-1 and HiCARN-2."""

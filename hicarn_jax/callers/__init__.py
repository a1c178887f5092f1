"""Finds what a map holds: domains, loops and 3D structure."""

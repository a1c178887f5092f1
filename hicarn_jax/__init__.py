"""Enhance shallow Hi-C maps."""

__version__ = "0.1.0"

"""Enhances bands, arrays and files with a restored model."""

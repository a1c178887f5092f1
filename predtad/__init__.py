"""Predict domain boundaries from ChIP-seq."""

"""Scores a map against a deep one, or against its own hidden reads."""

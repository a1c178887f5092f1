"""Boundaries that one sample gains or loses against another."""

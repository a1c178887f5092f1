"""What edits to a sample would do to its boundaries."""

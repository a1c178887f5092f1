"""The genes that boundary changes touch."""

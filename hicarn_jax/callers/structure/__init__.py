"""3D structure."""

"""Programs that drive both packages from one config."""

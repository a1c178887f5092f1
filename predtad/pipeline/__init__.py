"""A whole study from one config: enhancement and PredTAD together."""

"""Pure Flax modules. Arrays are (batch, ..., channels)."""

"""What `hicarn_jax` and `predtad` share. Nothing here loads JAX."""

"""The generator of HiCARN-1 and HiCARN-2 (Hicks and Oluwadare 2022)."""

import functools

import flax.linen as nn
import jax
import jax.numpy as jnp
from flax.typing import Dtype

from hicarn_jax.models.cascade import Cascade, ResidualBlock, kernel_init

RESIDUALS_PER_BLOCK = 3


class Generator(nn.Module):
    """Maps (batch, height, width, 1) tiles to tiles of the same shape."""

    channels: int = 64
    blocks: int = 5
    dtype: Dtype = jnp.float32

    @nn.compact
    def __call__(self, tiles: jax.Array) -> jax.Array:
        conv = functools.partial(
            nn.Conv, kernel_size=(3, 3), kernel_init=kernel_init, dtype=self.dtype
        )
        block = functools.partial(Cascade, ResidualBlock, RESIDUALS_PER_BLOCK)
        x = conv(self.channels, name="entry")(tiles)
        x = Cascade(block, self.blocks, self.dtype, name="body")(x)
        return conv(1, name="exit")(x).astype(jnp.float32)

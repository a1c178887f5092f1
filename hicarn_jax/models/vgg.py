"""The convolutional part of VGG16, for the perceptual loss."""

import flax.linen as nn
import jax
import jax.numpy as jnp
from flax.typing import Dtype

STAGES = ((64, 64), (128, 128), (256, 256, 256), (512, 512, 512), (512, 512, 512))


class VGG16(nn.Module):
    """Features of one-channel tiles, after the last pooling. Layers have torchvision's numbers."""

    dtype: Dtype = jnp.float32

    @nn.compact
    def __call__(self, tiles: jax.Array) -> jax.Array:
        x, number = jnp.repeat(tiles, 3, axis=-1), 0
        for stage in STAGES:
            for channels in stage:
                x = nn.relu(nn.Conv(channels, (3, 3), dtype=self.dtype, name=str(number))(x))
                number += 2
            x, number = _max_pool(x), number + 1
        return x.astype(jnp.float32)


def _max_pool(x: jax.Array) -> jax.Array:
    """By reshaping: the gradient of `nn.max_pool` is slow on a CPU."""
    batch, height, width, channels = x.shape
    whole = x[:, : height // 2 * 2, : width // 2 * 2]
    return whole.reshape(batch, height // 2, 2, width // 2, 2, channels).max(axis=(2, 4))

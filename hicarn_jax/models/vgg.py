"""The convolutional part of VGG16, for the perceptual loss."""

import flax.linen as nn
import jax
import jax.numpy as jnp
from flax.typing import Dtype

STAGES = ((64, 64), (128, 128), (256, 256, 256), (512, 512, 512), (512, 512, 512))

# XLA's CPU convolution is many times slower than a matrix product on images this small.
_SMALL_IMAGE = 5


class VGG16(nn.Module):
    """Features of one-channel tiles, after the last pooling. Layers have torchvision's numbers."""

    dtype: Dtype = jnp.float32

    @nn.compact
    def __call__(self, tiles: jax.Array) -> jax.Array:
        x, number = jnp.repeat(tiles, 3, axis=-1), 0
        for stage in STAGES:
            for channels in stage:
                slow = x.shape[1] <= _SMALL_IMAGE and jax.default_backend() == "cpu"
                conv = nn.Conv(
                    channels,
                    (3, 3),
                    dtype=self.dtype,
                    conv_general_dilated=_as_matrix_product if slow else None,
                    name=str(number),
                )
                x = nn.relu(conv(x))
                number += 2
            x, number = _max_pool(x), number + 1
        return x.astype(jnp.float32)


def _as_matrix_product(x: jax.Array, kernel: jax.Array, *_: object, **__: object) -> jax.Array:
    """A 3x3 convolution that keeps the size."""
    _batch, height, width, _channels = x.shape
    padded = jnp.pad(x, ((0, 0), (1, 1), (1, 1), (0, 0)))
    patches = [padded[:, i : i + height, j : j + width] for i in range(3) for j in range(3)]
    return jnp.concatenate(patches, axis=-1) @ kernel.reshape(-1, kernel.shape[-1])


def _max_pool(x: jax.Array) -> jax.Array:
    """By reshaping: the gradient of `nn.max_pool` is slow on a CPU."""
    batch, height, width, channels = x.shape
    whole = x[:, : height // 2 * 2, : width // 2 * 2]
    return whole.reshape(batch, height // 2, 2, width // 2, 2, channels).max(axis=(2, 4))

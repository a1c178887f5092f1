"""The discriminator of HiCARN-2."""

import functools

import flax.linen as nn
import jax
import jax.numpy as jnp
from flax.typing import Dtype

from hicarn_jax.models.cascade import kernel_init

# (multiple of the first layer's channels, kernel, stride)
_LAYERS = ((1, 4, 2), (2, 3, 1), (2, 4, 2), (4, 3, 1), (4, 4, 2), (8, 3, 1), (8, 3, 1))


class Discriminator(nn.Module):
    """Gives each tile's probability of being real. Batch statistics span `axis_name`."""

    channels: int = 64
    axis_name: str | None = None
    dtype: Dtype = jnp.float32

    @nn.compact
    def __call__(
        self, tiles: jax.Array, *, train: bool, present: jax.Array | None = None
    ) -> jax.Array:
        """`present` marks the tiles that are not padding."""
        conv = functools.partial(nn.Conv, padding=1, kernel_init=kernel_init, dtype=self.dtype)
        x = nn.leaky_relu(conv(self.channels, (3, 3))(tiles))
        for multiple, kernel, stride in _LAYERS:
            x = conv(multiple * self.channels, (kernel, kernel), stride)(x)
            x = nn.leaky_relu(_BatchNorm(self.axis_name)(x, train, present))
        return nn.sigmoid(conv(1, (3, 3))(x).astype(jnp.float32)).mean(axis=(1, 2, 3))


class _BatchNorm(nn.Module):
    """Flax's own averages the devices' means, which is wrong when some hold padding."""

    axis_name: str | None
    momentum: float = 0.9

    @nn.compact
    def __call__(self, x: jax.Array, train: bool, present: jax.Array | None) -> jax.Array:
        x, shape = x.astype(jnp.float32), x.shape[-1:]
        running_mean = self.variable("batch_stats", "mean", jnp.zeros, shape)
        running_variance = self.variable("batch_stats", "variance", jnp.ones, shape)
        mean, variance = running_mean.value, running_variance.value
        if train:
            weight = jnp.ones(len(x)) if present is None else present.astype(x.dtype)
            mean = self._average(x, weight)
            variance = self._average((x - mean) ** 2, weight)
            running_mean.value += (1 - self.momentum) * (mean - running_mean.value)
            running_variance.value += (1 - self.momentum) * (variance - running_variance.value)
        scale = self.param("scale", nn.initializers.ones, shape)
        bias = self.param("bias", nn.initializers.zeros, shape)
        return (x - mean) * (scale * jax.lax.rsqrt(variance + 1e-5)) + bias

    def _average(self, x: jax.Array, weight: jax.Array) -> jax.Array:
        sums = ((weight[:, None] * x.mean(axis=(1, 2))).sum(axis=0), weight.sum())
        total, count = jax.lax.psum(sums, self.axis_name) if self.axis_name else sums
        return total / count

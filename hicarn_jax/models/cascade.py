"""The cascade of residual blocks that every model here is built from."""

from collections.abc import Callable

import flax.linen as nn
import jax
import jax.numpy as jnp
from flax.typing import Dtype, Initializer

from hicarn_jax.models.cpu_gradients import convolve_3x3, product

# PyTorch's default, which the paper's training relied on: cascades diverge from larger weights.
kernel_init = nn.initializers.variance_scaling(1 / 3, "fan_in", "uniform")


class ResidualBlock(nn.Module):
    """`relu(conv(relu(conv(x))) + x)`, with 3-wide kernels on every spatial axis."""

    dilation: int = 1
    dtype: Dtype = jnp.float32

    @nn.compact
    def __call__(self, x: jax.Array) -> jax.Array:
        def conv(name: str) -> nn.Conv:
            return nn.Conv(
                x.shape[-1],
                (3,) * (x.ndim - 2),
                kernel_dilation=self.dilation,
                kernel_init=_if_needed(self, kernel_init),
                conv_general_dilated=_plain_3x3 if (x.ndim, self.dilation) == (4, 1) else None,
                dtype=self.dtype,
                name=name,
            )

        return nn.relu(conv("conv2")(nn.relu(conv("conv1")(x))) + x)


class Cascade(nn.Module):
    """Runs units in turn. After each, a 1x1 convolution merges the input and all outputs so far."""

    unit: Callable[..., nn.Module]
    length: int
    dtype: Dtype = jnp.float32

    @nn.compact
    def __call__(self, x: jax.Array) -> jax.Array:
        seen = [x]
        for index in range(self.length):
            seen.append(self.unit(dtype=self.dtype, name=f"unit{index}")(x))
            x = Merge(x.shape[-1], self.dtype, name=f"merge{index}")(*seen)
        return x


class Merge(nn.Module):
    """A 1x1 convolution of several arrays, as if they were joined along their channels."""

    features: int
    dtype: Dtype = jnp.float32
    kernel_init: Initializer = kernel_init

    @nn.compact
    def __call__(self, *parts: jax.Array) -> jax.Array:
        shape = (sum(part.shape[-1] for part in parts), self.features)
        kernel = self.param("kernel", _if_needed(self, self.kernel_init), shape).astype(self.dtype)
        total = self.param("bias", nn.initializers.zeros, (self.features,)).astype(self.dtype)
        # A sum of products, because joining the arrays costs a CPU more than multiplying them.
        for part in parts:
            rows, kernel = kernel[: part.shape[-1]], kernel[part.shape[-1] :]
            total = total + product(part.astype(self.dtype), rows)
        return total


def _if_needed(module: nn.Module, init: Initializer) -> Initializer:
    """Flax traces an initialiser just to check a shape, and a random one is slow to trace."""
    return init if module.is_initializing() else nn.initializers.zeros


def _plain_3x3(x: jax.Array, kernel: jax.Array, *_: object, **__: object) -> jax.Array:
    return convolve_3x3(x, kernel)

"""A convolution and a product whose weights' gradients are summed one image at a time.

On a CPU, XLA transposes the whole batch for such a gradient, which leaves the cache and runs at
a quarter of the forward pass's rate. Other devices get the plain operations.
"""

from collections.abc import Callable

import jax
import jax.numpy as jnp

Operation = Callable[[jax.Array, jax.Array], jax.Array]


def _by_image(operation: Operation, image_gradient: Operation) -> Operation:
    """`image_gradient(image, its cotangent)` is that image's part of the weights' gradient."""

    def backward(saved: tuple[jax.Array, jax.Array], cotangent: jax.Array) -> tuple[jax.Array, ...]:
        images, weights = saved
        total, _ = jax.lax.scan(
            lambda total, pair: (total + image_gradient(*pair), None),
            jnp.zeros(weights.shape, jnp.float32),
            (images, cotangent),
        )
        (to_images,) = jax.linear_transpose(lambda x: operation(x, weights), images)(cotangent)
        return to_images, total.astype(weights.dtype)

    custom = jax.custom_vjp(operation)
    custom.defvjp(lambda x, weights: (operation(x, weights), (x, weights)), backward)

    def chosen(x: jax.Array, weights: jax.Array) -> jax.Array:
        helps = jax.default_backend() == "cpu" and x.ndim == 4
        return custom(x, weights) if helps else operation(x, weights)

    return chosen


def _convolve(x: jax.Array, kernel: jax.Array) -> jax.Array:
    layout = "NHWC", "HWIO", "NHWC"
    return jax.lax.conv_general_dilated(x, kernel, (1, 1), "SAME", dimension_numbers=layout)


def _product_gradient(image: jax.Array, cotangent: jax.Array) -> jax.Array:
    return jnp.einsum("hwi,hwo->io", image, cotangent)


def _kernel_gradient(image: jax.Array, cotangent: jax.Array) -> jax.Array:
    """One product gives all nine places: three shifts down of one side, by three across."""
    height, width, channels = image.shape
    tall = jnp.pad(image, ((1, 1), (0, 0), (0, 0)))
    wide = jnp.pad(cotangent, ((0, 0), (1, 1), (0, 0)))
    down = jnp.concatenate([tall[i : i + height] for i in range(3)], axis=-1)
    across = jnp.concatenate([wide[:, 2 - j : 2 - j + width] for j in range(3)], axis=-1)
    return _product_gradient(down, across).reshape(3, channels, 3, -1).swapaxes(1, 2)


product = _by_image(jnp.matmul, _product_gradient)
convolve_3x3 = _by_image(_convolve, _kernel_gradient)

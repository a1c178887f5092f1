"""The paper's loss terms and SSIM, each for every tile of a (batch, height, width, 1) array."""

from collections.abc import Callable

import jax
import jax.numpy as jnp
import numpy as np

_SSIM_RADIUS = 5
_SSIM_SIGMA = 3.0


def mean_squared_error(first: jax.Array, second: jax.Array) -> jax.Array:
    return ((first - second) ** 2).mean(axis=(1, 2, 3))


def total_variation(tiles: jax.Array) -> jax.Array:
    down = mean_squared_error(tiles[:, 1:], tiles[:, :-1])
    return 2 * (down + mean_squared_error(tiles[:, :, 1:], tiles[:, :, :-1]))


def cross_entropy(probability: jax.Array) -> jax.Array:
    """Of the right answer having been given this probability."""
    return -jnp.log(jnp.maximum(probability, 1e-12))


def with_limited_pull(
    score: Callable[[jax.Array], jax.Array], tiles: jax.Array, present: jax.Array, limits: jax.Array
) -> jax.Array:
    """`score(tiles)`, but its gradient in each tile is no longer than that tile's limit."""
    still = jax.lax.stop_gradient(tiles)
    scores, backward = jax.vjp(score, still)
    (pulls,) = backward(present)
    lengths = jnp.sqrt((pulls**2).sum(axis=(1, 2, 3))) + 1e-20
    shares = jax.lax.stop_gradient(jnp.minimum(1, limits / lengths))
    return scores + shares * (pulls * (tiles - still)).sum(axis=(1, 2, 3))


def ssim(first: jax.Array, second: jax.Array) -> jax.Array:
    """With an 11x11 Gaussian window of sigma 3, and zero padding."""
    rows, columns = (_blur_matrix(size) for size in first.shape[1:3])

    def blur(tiles: jax.Array) -> jax.Array:
        # A GPU's default precision is too coarse for differences of squares.
        return jnp.einsum("ih,bhwc,wj->bijc", rows, tiles, columns, precision="highest")

    mean1, mean2 = blur(first), blur(second)
    variances = blur(first**2 + second**2) - mean1**2 - mean2**2
    covariance = blur(first * second) - mean1 * mean2
    top = (2 * mean1 * mean2 + 0.01**2) * (2 * covariance + 0.03**2)
    return (top / ((mean1**2 + mean2**2 + 0.01**2) * (variances + 0.03**2))).mean(axis=(1, 2, 3))


def _blur_matrix(size: int) -> np.ndarray:
    def bell(offsets: np.ndarray) -> np.ndarray:
        return np.exp(-(offsets**2) / (2 * _SSIM_SIGMA**2)) * (abs(offsets) <= _SSIM_RADIUS)

    separation = np.subtract.outer(np.arange(size), np.arange(size))
    return (bell(separation) / bell(np.arange(-_SSIM_RADIUS, _SSIM_RADIUS + 1)).sum()).astype(
        np.float32
    )

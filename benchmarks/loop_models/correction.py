"""Trains the networks of `enhance --tracks`: each pixel's gain near peaks, and its error."""

from collections.abc import Iterable

import jax
import jax.numpy as jnp
import numpy as np

from benchmarks.loop_models.denoising import enhanced
from benchmarks.loop_models.fitting import fit_rows
from benchmarks.loop_models.maps import Example
from benchmarks.loop_models.peaks import some_pairs
from hicarn_jax import Enhancer
from hicarn_jax.callers.loops.network import Layers, output
from hicarn_jax.contacts.band import Band
from hicarn_jax.inference.guiding import NearPeaks

_SIMULATED_WEIGHT = 20.0  # a true rate has no noise, but counts as this many real reads


def correction_rows(
    examples: Iterable[Example], enhancer: Enhancer, rng: np.random.Generator
) -> list[np.ndarray]:
    """Features; the unseen reads over the estimate; and that ratio's counting variance."""
    parts = []
    for example in examples:
        if not example.unseen or example.unseen.unit > 1:
            continue
        rates = enhanced(example, 1, enhancer)
        reads = Band(example.band.counts[:, : example.width], rates.resolution)
        near = NearPeaks(reads, rates, some_pairs(example, rng))
        at = near.pixels[:, 0], np.diff(near.pixels)[:, 0]
        ratios, noise = (
            np.float32(one) / rates.counts[at]
            for one in (example.unseen.counts[at], example.unseen.unit)
        )
        parts.append((near.features(near.pixels).astype(np.float16), ratios, noise))
    return [np.concatenate(one) for one in zip(*parts, strict=True)]


def train_correction(
    inputs: np.ndarray, ratios: np.ndarray, noise: np.ndarray
) -> tuple[Layers, Layers]:
    """The logarithms of the gain, and of the corrected pixel's relative error."""

    def deviance(logs: jax.Array, ratios: jax.Array, noise: jax.Array) -> jax.Array:
        weights = jnp.where(noise > 0, 1 / (noise + 0.01), _SIMULATED_WEIGHT)
        return ((jnp.exp(logs) - ratios * logs) * weights).mean()

    def misfit(logs: jax.Array, squares: jax.Array, noise: jax.Array) -> jax.Array:
        variance = jnp.exp(2 * logs) + noise
        return (jnp.minimum(squares / variance, 50) + jnp.log(variance)).mean()

    gain = fit_rows(inputs, deviance, ratios, noise)
    gains = np.exp(np.concatenate([output(gain, one) for one in np.array_split(inputs, 50)]))
    return gain, fit_rows(inputs, misfit, (ratios / gains - 1) ** 2, noise / gains, steps=3000)

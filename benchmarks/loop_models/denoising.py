"""Training maps as our enhancer, its first release and other programs would leave them."""

import numpy as np

from benchmarks.loop_models.maps import Example
from hicarn_jax import Enhancer
from hicarn_jax.callers.loops.field import LoopField
from hicarn_jax.common.arrays import ratio
from hicarn_jax.contacts.band import Band
from hicarn_jax.contacts.expected import Expected
from hicarn_jax.contacts.windows import blurred
from hicarn_jax.evaluation.smoother import smooth


def denoised_field(
    example: Example, scatter: float, enhancer: Enhancer, rng: np.random.Generator
) -> LoopField:
    band, width = example.band, example.width
    if rng.random() < 0.25:
        rates = smooth(band, [rng.uniform(0.6, 1.5) * rng.uniform(1, 1.5) ** n for n in range(3)])
        return LoopField(rates, band.width, scatter=scatter)
    counts = enhanced(example, scatter, enhancer).counts
    if rng.random() < 0.5:
        # Some programs, and our first release, sharpen peaks.
        expected = Expected.of(Band(counts, band.resolution)).pixels()
        around = expected * ratio(blurred(counts, 1), blurred(expected, 1))
        counts = counts * np.clip(ratio(counts, around, 1) ** rng.uniform(0, 3), 1, 1.45)
    # As in a file, raw counts follow the enhanced diagonals.
    counts = np.hstack([counts, band.counts[:, width:]], dtype=np.float32)
    return LoopField(Band(counts, band.resolution), width, scatter=scatter)


def enhanced(example: Example, scatter: float, enhancer: Enhancer) -> Band:
    band = example.band
    padding = (0, 0), (0, max(enhancer.context_width(example.width) - band.width, 0))
    return enhancer(Band(np.pad(band.counts, padding), band.resolution), example.width, scatter)

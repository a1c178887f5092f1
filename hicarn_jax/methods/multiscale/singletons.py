"""Makes training data of maps that were filtered to pixels of two reads or more.

The halves of such a map do not have independent noise: where one has a lone read, so has
the other. A model trained on them would learn to keep lone reads as peaks.
"""

import numpy as np
from scipy.ndimage import gaussian_filter

from hicarn_jax.contacts.band import Band, outer
from hicarn_jax.contacts.decay import coverage, distance_decay, smooth_ratio

_TELLING_PAIRS = 100  # pixels of two reads, with none of one, are no accident
_SMOOTHING_BINS = 3


def with_singletons(band: Band, rng: np.random.Generator) -> Band:
    """Draws the missing single reads from the local rate. Other maps come back as they are."""
    counts = band.counts
    if (counts == 1).any() or np.count_nonzero(counts == 2) < _TELLING_PAIRS:
        return band
    decay = distance_decay(band)
    rates = outer(coverage(band, decay), band.width) * decay
    # What survives the filter goes with the square of a low rate: hence the half steps.
    for _ in range(8):
        gain = smooth_ratio(counts.sum(axis=0), _surviving(rates).sum(axis=0), stiffness=300.0)
        rates *= np.sqrt(gain)
    for _ in range(4):
        seen, fitted = (gaussian_filter(x, _SMOOTHING_BINS) for x in (counts, _surviving(rates)))
        rates *= np.sqrt((seen + 0.05) / (fitted + 0.05))
    lone = (counts == 0) & (rng.random(counts.shape) < rates / (1 + rates))
    return Band(counts + lone, band.resolution)


def _surviving(rates: np.ndarray) -> np.ndarray:
    """The mean of a Poisson count, once ones are set to zero."""
    return -rates * np.expm1(-rates)

"""How well the libraries of a study agree, and which one does not belong."""

import itertools
from collections.abc import Sequence

import numpy as np

from hicarn_jax.contacts.band import Band
from hicarn_jax.contacts.coarsening import coarser_band
from hicarn_jax.contacts.thin import thin
from hicarn_jax.evaluation.reproducibility import SCC_SMOOTHING, scc

SCC_BINS = 50_000  # at most: SCC smooths over far more, so finer ones only cost time

# A distance is one less the SCC. Libraries of different people are typically under twice as far
# apart as two of one person (Gorkin et al. 2019).
_FARTHER_THAN_USUAL, _NEARER_THE_OTHERS, _LEAST_GAP = 3.0, 2.0, 0.02


def coarse(band: Band, width: int, share: float, rng: np.random.Generator) -> Band:
    """For `correlations`: with `share` of the reads, since SCC falls in a shallower library."""
    factor = max(min(SCC_BINS // band.resolution, width // 4), 1)
    small = coarser_band(Band(band.counts[:, : width + factor], band.resolution), factor)
    return Band(thin(small.counts, share, rng), small.resolution)


def correlations(bands: Sequence[Band]) -> np.ndarray:
    """The SCC of each pair."""
    matrix, radius = np.eye(len(bands)), round(SCC_SMOOTHING / bands[0].resolution)
    for one, other in itertools.combinations(range(len(bands)), 2):
        matrix[one, other] = matrix[other, one] = scc(bands[one], bands[other], radius)
    return matrix


def outliers(matrix: np.ndarray, sides: np.ndarray) -> np.ndarray:
    """Libraries that are far from all their replicates, or much nearer the other condition."""
    distance, count = 1 - matrix, len(sides)
    pairs = ~np.eye(count, dtype=bool)
    replicates = pairs & (sides[:, None] == sides)
    far, swapped = np.zeros((2, count), bool)
    for library in np.flatnonzero(replicates.any(axis=1)):
        without = np.outer(*[np.arange(count) != library] * 2)
        usual = np.median(
            distance[without & (replicates if (replicates & without).any() else pairs)]
        )
        own = distance[library, replicates[library]].min()
        others = distance[library, sides != sides[library]].mean()
        far[library] = own > max(_FARTHER_THAN_USUAL * usual, usual + _LEAST_GAP)
        swapped[library] = own > max(_NEARER_THE_OTHERS * others, others + _LEAST_GAP)
    found = far | swapped
    # Two replicates are equally far from each other. Blame the one that is with the other
    # condition, or else the one that is further from everything.
    for side in (0, 1):
        both = np.flatnonzero(sides == side)
        if len(both) == 2 and found[both].all():
            found[both] = both == max(both, key=lambda one: (swapped[one], distance[one].sum()))
    return found

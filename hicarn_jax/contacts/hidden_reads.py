"""Hides some of a map's reads, and scores a prediction of them."""

import numpy as np

from hicarn_jax.contacts.band import Band, outer
from hicarn_jax.contacts.expected import Expected
from hicarn_jax.contacts.thin import thin

FIRST_DIAGONAL = 2  # those before it are mostly unligated ends
RATE_FLOOR = 1e-2
HIDDEN_RATE_FLOOR = 1e-4  # a share of a shallow map has far lower rates than a deep map

_BLOCK_BINS = 25


def split_reads(
    band: Band, share: float, rng: np.random.Generator, scatter: float = 1.0
) -> tuple[Band, Band]:
    """A random `share` of the reads, and the rest. Their noise is uncorrelated.

    Duplicates have to stay together for that. With a `scatter` over 1, each pixel's own share
    is drawn from the beta distribution that leaves both parts with that scatter.
    """
    shares: float | np.ndarray = share
    if scatter > 1 and share < 1:
        present = band.counts > 0
        clumps = np.maximum(Expected.of(band).pixels()[present], 1e-2) / (scatter - 1)
        shares = np.zeros_like(band.counts)
        shares[present] = rng.beta(share * clumps, (1 - share) * clumps)
    part = thin(band.counts, shares, rng)
    return Band(part, band.resolution), Band(band.counts - part, band.resolution)


def scored_pixels(mask: np.ndarray, width: int) -> np.ndarray:
    return outer(mask, width) & (np.arange(width) >= FIRST_DIAGONAL)


def poisson_deviance(unseen: np.ndarray, rate: np.ndarray, floor: float = RATE_FLOOR) -> np.ndarray:
    """For each pixel. Rates are raised to `floor`, or one read at a zero would cost infinitely."""
    rate = np.maximum(rate, floor)
    return 2 * (unseen * np.log(np.maximum(unseen, 1) / rate) - unseen + rate)


def hidden_deviance(hidden: np.ndarray, rates: np.ndarray, share: float) -> np.ndarray:
    """For each pixel, of the `share` that was hidden, against `rates` fitted to the other reads."""
    return poisson_deviance(hidden, rates * (share / (1 - share)), HIDDEN_RATE_FLOOR)


def block_sums(values: np.ndarray) -> np.ndarray:
    """Over blocks of rows, which are nearly independent of each other."""
    return np.add.reduceat(values, np.arange(0, len(values), _BLOCK_BINS), dtype=np.float64)

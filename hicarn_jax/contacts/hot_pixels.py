"""Finds pixels far too high to be contacts, which would drag every fit toward them."""

import itertools

import numpy as np

from hicarn_jax.contacts.band import Band

# A hot pixel is this many times the high values at its separation, and either its own row and
# column or, as in a larger block of them, the closest contacts of both its bins.
_OVER_SEPARATION, _OVER_NEIGHBOURS, _OVER_CLOSEST = 8, 20, 5
_HIGH_SHARE = 0.02
_NEIGHBOURS = np.array([-3, -2, -1, 1, 2, 3])  # their median outvotes a hot block of 3 by 3
_CLOSEST, _PAST_A_BLOCK = np.arange(-3, 4), 10 * _NEIGHBOURS
_SAMPLE_ROWS = 1500


def hot_pixels(band: Band) -> tuple[tuple[np.ndarray, np.ndarray], np.ndarray]:
    """Their rows and diagonals, and the level around each. The unit of the values is free."""
    counts = band.counts
    row, separation = np.divmod(np.flatnonzero(counts > _ceilings(counts)), band.width)
    first, second = row[:, None], (row + separation)[:, None]
    lines = _at(counts, first, second + _NEIGHBOURS), _at(counts, first + _NEIGHBOURS, second)
    level = np.maximum(*map(_median, lines))
    closest = np.hstack([_at(counts, end, end + _CLOSEST) for end in (first, second)]).max(axis=1)
    alone = counts[row, separation] > _OVER_NEIGHBOURS * level
    hot = alone | (counts[row, separation] > _OVER_CLOSEST * closest)
    along = _median(_at(counts, first + _PAST_A_BLOCK, second + _PAST_A_BLOCK))
    return (row[hot], separation[hot]), np.where(alone, level, along)[hot]


def tamed(band: Band) -> Band:
    """With each hot pixel at the level around it."""
    places, levels = hot_pixels(band)
    if not len(levels):
        return band
    counts = band.counts.copy()
    counts[places] = levels
    return Band(counts, band.resolution)


def _ceilings(counts: np.ndarray) -> np.ndarray:
    """By diagonal, from values that are not zero: in a sparse map, a read or a clump of them."""
    rows = np.flatnonzero(counts[:, :8].any(axis=1))
    sample = counts[rows[:: 1 + len(rows) // _SAMPLE_ROWS]]
    width = counts.shape[1]
    edges = np.unique(np.geomspace(1, width + 1, 2 + int(3 * np.log(width + 1))).round() - 1)
    ceilings, high = np.empty(width, counts.dtype), np.inf
    for start, stop in itertools.pairwise(edges.astype(int)):
        values = sample[:, start:stop]
        values = values[values > 0]
        rank = len(values) - 1 - max(9, int(_HIGH_SHARE * len(values)))
        if rank >= 0:
            high = np.partition(values, rank)[rank]
        ceilings[start:stop] = _OVER_SEPARATION * high
    return ceilings


def _median(rows: np.ndarray) -> np.ndarray:
    return np.sort(rows)[:, rows.shape[1] // 2]


def _at(counts: np.ndarray, first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """The symmetric matrix's values. Past the band's far edge, their mirror image."""
    row = np.clip(np.minimum(first, second), 0, len(counts) - 1)
    last = counts.shape[1] - 1
    return counts[row, np.maximum(last - abs(last - abs(second - first)), 0)]

"""A map's scatter: the variance of a pixel's counting noise over its mean.

It is 1 for independent reads, more with duplicates or clumps, and the value of one read in a
rescaled map. So values over the scatter are as noisy as reads, which is how all else uses it.
"""

import weakref
from collections.abc import Iterable

import numpy as np

from hicarn_jax.common.arrays import ratio
from hicarn_jax.contacts.band import Band
from hicarn_jax.contacts.contact_map import ContactMap
from hicarn_jax.contacts.expected import (
    BALANCING_WIDTH,
    SAMPLE_BINS,
    Expected,
    densest,
    holds_counts,
)
from hicarn_jax.contacts.hot_pixels import tamed

_MOST_CHROMS = 40
_FIRST_DIAGONAL = 4
_LAG = 2  # rows between the two pixels of a pair; a clump of reads spills into the next
_MOST_UNEQUAL = 3
_CLASS_STEP = 2.5
_STRETCHES = 9
_FEWEST_PAIRS = 25  # with reads, in a class
_ROUGHNESS_DOUBT = 0.003  # of the variance that structure adds, in units of the squared mean
_TOLERANCE, _STANDARD_ERRORS = 0.1, 3

_measured: weakref.WeakKeyDictionary[ContactMap, float] = weakref.WeakKeyDictionary()


def map_scatter(contacts: ContactMap) -> float:
    """In the units of the map's values, and measured once. An enhanced map has its input's."""
    if record := contacts.enhancement:
        return record.scatter * record.depth_factor
    if contacts not in _measured:
        _measured[contacts] = measure_scatter(sample_bands(contacts))
    return _measured[contacts]


def measure_scatter(bands: Iterable[Band]) -> float:
    """Of bands without hot pixels. Whole counts give exactly 1, unless they clearly differ.

    Two nearby pixels of a diagonal differ by counting noise, which grows with their mean, and
    by structure, which grows with its square. A line through classes of mean parts the two.
    """
    samples = [densest(band) for band in bands if len(band) > _LAG and band.mask.any()]
    if not samples:
        return 1.0
    means, ratios, errors = _classes(*np.hstack([_pairs(band) for band in samples]))
    if not len(means):
        return 1.0
    # Structure is only roughly a line, so the classes that have much of it count little.
    errors = np.hypot(errors, np.maximum(_ROUGHNESS_DOUBT * means, (ratios - ratios.min()) / 2))
    design = np.column_stack([np.ones_like(means), means]) / errors[:, None]
    covariance = np.linalg.pinv(design.T @ design)
    scatter, slope = covariance @ design.T @ (ratios / errors)
    doubt = np.sqrt(covariance[0, 0])
    if slope < 0 or len(means) == 1:
        scatter, doubt = np.average(ratios, weights=errors**-2), np.sum(errors**-2) ** -0.5
    more = scatter - _STANDARD_ERRORS * doubt > 1 + _TOLERANCE
    less = (ratios + _STANDARD_ERRORS * errors).min() < 1 - _TOLERANCE
    if more or less or not all(map(holds_counts, samples)):
        return float(max(scatter, ratios.min() / 2))
    return 1.0


def sample_bands(contacts: ContactMap) -> list[Band]:
    """The first rows with contacts of the longest chromosomes, without hot pixels."""
    spans, bands, bins = contacts.bins.spans, [], 0
    for chrom in sorted(spans, key=lambda chrom: -len(spans[chrom]))[:_MOST_CHROMS]:
        if bins < SAMPLE_BINS and (band := _first_rows(contacts, chrom)):
            bands.append(tamed(band))
            bins += int(band.mask.sum())
    return bands


def _first_rows(contacts: ContactMap, chrom: str) -> Band | None:
    span = contacts.bins.spans[chrom]
    chunk = next(contacts.pixels(chrom, width=BALANCING_WIDTH), None)
    if chunk is None:
        return None
    first = int(chunk.row[0]) - span.start
    rows = range(first, min(first + 2 * SAMPLE_BINS, len(span)))
    return contacts.band(chrom, BALANCING_WIDTH, rows=rows)


def _pairs(band: Band) -> np.ndarray:
    """For each pair of pixels, in the order of their rows: their mean, sum and squared misfit."""
    if not band.mask.any():
        return np.zeros((3, 0))
    # Coverage comes from the other diagonals, or in a sparse map it would absorb some noise.
    fit = Expected.of(band, fitted=np.arange(band.width) % 2 == 1)
    own = np.s_[:, _FIRST_DIAGONAL::2]
    observed, expected = band.counts[own], fit.pixels(fit.well_covered)[own].astype(np.float64)
    first, second = expected[:-_LAG], expected[_LAG:]
    both = (first < _MOST_UNEQUAL * second) & (second < _MOST_UNEQUAL * first)
    a, b, mean_a, mean_b = (
        part[both] for one in (observed, expected) for part in (one[:-_LAG], one[_LAG:])
    )
    # The two share their reads binomially, whatever the structure around them.
    return np.stack([mean_a + mean_b, a + b, (a * mean_b - b * mean_a) ** 2 / (mean_a * mean_b)])


def _classes(means: np.ndarray, sums: np.ndarray, misfits: np.ndarray) -> np.ndarray:
    """For each class of pairs: its mean, its variance over its mean, and that ratio's error."""
    classes = np.floor(np.log(means) / np.log(_CLASS_STEP))
    rows = []
    for level in np.unique(classes):
        own = np.flatnonzero((classes == level) & (sums > 0))
        if len(own) < _FEWEST_PAIRS:
            continue
        # The median of stretches, as repeats and rearrangements are rough in a few places.
        stretches = np.array_split(own, min(_STRETCHES, 1 + len(own) // (8 * _FEWEST_PAIRS)))
        typical = np.median([ratio(misfits[one].sum(), sums[one].sum()) for one in stretches])
        if typical > 0:
            rows.append([means[own].mean(), typical, typical * np.sqrt(3 / len(own) + 0.02**2)])
    return np.reshape(rows, (-1, 3)).T

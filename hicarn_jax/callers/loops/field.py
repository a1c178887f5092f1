"""Finds loops in a band, raw or denoised.

A loop is a peak that stands above the highest of the four local backgrounds of Rao et al.
2014. Its z is the excess, measured against the counting noise of the reads that the map was
made from, however smooth the map itself is.
"""

import dataclasses
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.spatial import KDTree
from scipy.special import ndtr

from hicarn_jax.common.arrays import ratio
from hicarn_jax.common.errors import InputError
from hicarn_jax.contacts.band import Band
from hicarn_jax.contacts.coarsening import coarser_band
from hicarn_jax.contacts.expected import Expected, holds_counts
from hicarn_jax.contacts.hidden_reads import FIRST_DIAGONAL
from hicarn_jax.contacts.scatter import measure_scatter
from hicarn_jax.contacts.windows import blur_radius, blurred, box_sums, row_blocks

MATCH_BINS = 2
MARGIN = 14  # diagonals past the farthest loop, for its backgrounds
FALSE_DISCOVERY_RATE = 0.1

_PEAK_RADIUS = 20_000
_BACKGROUND_RADIUS = 70_000
_SIGMA = 7500
_PRIOR_READS = 1.0
_CLUMP_BINS = 3
_TYPICAL_SPAN = 150_000
_LEAST_Z = 2.0
_NEWTON_STEPS = 5
_PATCH_PIXELS = 1 << 20


class Rule(NamedTuple):
    """A loop is `enrichment + short_range / separation in bins` times its background, or more.

    Its z counts `credit` times in the test.
    """

    enrichment: float
    short_range: float
    credit: float


# A model sharpens the corners of small domains, so it needs more enrichment. It also shrinks
# peaks and noise alike toward the background, so a z says more. Tuned on simulated maps and on
# training data alone.
RAW = Rule(enrichment=1.15, short_range=0.5, credit=1.0)
DENOISED = Rule(enrichment=1.3, short_range=3.0, credit=1.5)


@dataclasses.dataclass(frozen=True)
class Shape:
    """The caller's lengths, in bins."""

    sigma: float
    peak: int
    reach: int
    shortest: int

    @classmethod
    def at(cls, resolution: int) -> "Shape":
        resolution = max(resolution, 10_000)  # the dots that finer bins add are smaller too
        peak, sigma = max(round(_PEAK_RADIUS / resolution), 1), max(_SIGMA / resolution, 0.5)
        reach = max(round(_BACKGROUND_RADIUS / resolution), peak + 2)
        return cls(sigma, peak, reach, peak + 2)

    @property
    def margin(self) -> int:
        """The diagonals that the backgrounds need past the farthest loop."""
        return MARGIN

    @property
    def fewest_bins(self) -> int:
        return self.shortest + 2 * self.reach

    def kernels(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Row and column offsets, and for each its weight in the peak and the four backgrounds."""
        rows, columns = np.mgrid[-self.reach : self.reach + 1, -self.reach : self.reach + 1]
        outside = np.maximum(abs(rows), abs(columns)) > self.peak
        half = max(self.peak // 2, 1)
        on_edge = (rows <= half) | (columns >= -half)
        weights = [
            np.exp(-(rows**2 + columns**2) / (2 * self.sigma**2)) * ~outside,
            outside & (rows != 0) & (columns != 0),  # the donut
            # Lower left is inside a domain, whose edges are richer than its middle.
            (outside & (rows >= 0) & (columns <= 0)) * np.where(on_edge, 1, 0.3),
            outside & (abs(rows) <= half),
            outside & (abs(columns) <= half),
        ]
        return rows.ravel(), columns.ravel(), np.stack(weights, -1).reshape(rows.size, -1)


class LoopField:
    """A band in units of reads, ready to be searched or to be measured at given pixels.

    Its first `denoised` diagonals hold expected counts. Only the `good` bins are used.
    """

    def __init__(
        self, band: Band, denoised: int = 0, good: np.ndarray | None = None, scatter: float = 1.0
    ) -> None:
        self.resolution, self.denoised = band.resolution, denoised
        self.clumping = 1.0
        if scatter > 1 and not denoised and holds_counts(band):
            # A clump of reads spills into the pixels beside it, so a dot's sum is noisier still.
            self.clumping = scatter = max(
                scatter, measure_scatter([coarser_band(band, _CLUMP_BINS)])
            )
        self.background = Expected.of(band)
        self.shape = Shape.at(band.resolution)
        self.good = self.background.well_covered if good is None else good
        self.expected = self.background.pixels(self.good)
        self.expected[:, :FIRST_DIAGONAL] = 0
        self.observed = band.counts * (self.expected > 0)
        if scatter != 1:
            self.observed /= scatter
            self.expected /= scatter
        separation = np.arange(band.width)
        self._rules = np.where((separation < denoised)[:, None], DENOISED, RAW)
        # Long loops are rare among their many pixels, so they need more evidence.
        self._prior = (separation + _TYPICAL_SPAN / band.resolution) ** -2.0

    def separations(self, width: int) -> range:
        """Those that are searched."""
        return range(self.shape.shortest, min(width, self.observed.shape[1]))

    def coarsened(self, factor: int) -> "LoopField":
        if factor == 1:
            return self
        band = coarser_band(Band(self.observed * self.clumping, self.resolution), factor)
        return LoopField(band, self.denoised // factor, scatter=self.clumping)

    def find(self, width: int, fdr: float = FALSE_DISCOVERY_RATE) -> pd.DataFrame:
        """The loops whose anchors are under `width` bins apart: as from `measure`, and q."""
        halo = self.shape.reach + blur_radius(self.shape.sigma)
        blocks = row_blocks(len(self.observed), self.observed.shape[1], halo)
        found = self.measure(np.concatenate([self._peaks(*block, width) for block in blocks]))
        separation = (found.bin2 - found.bin1).to_numpy()
        floor, short_range, credit = self._rules[separation].T
        searched = slice(self.shape.shortest, width)
        tests = np.count_nonzero(self.expected[:, searched], axis=0) @ self._prior[searched]
        # The number of peaks as good as this one that chance alone would give.
        found["q"] = ndtr(-found.z * credit) * tests / self._prior[separation]
        strong = found.enrichment >= floor + short_range / separation
        found = found[strong & (found.z * credit > _LEAST_Z)]
        found = found.sort_values(["q", "z"], ascending=[True, False])
        found = found[strongest(anchors(found), self.shape.peak)]
        found = found.assign(q=q_values(found.q.to_numpy()))
        return found[found.q <= fdr].sort_values(["bin1", "bin2"], ignore_index=True)

    def measure(self, pixels: np.ndarray) -> pd.DataFrame:
        """For rows of two anchors: bin1, bin2, reads, background, enrichment and z.

        `reads` and `background` are sums over the peak, in which its centre counts in full.
        """
        size = (2 * self.shape.reach + 1) ** 2
        pieces = np.array_split(pixels, 1 + len(pixels) * size // _PATCH_PIXELS)
        reads, background, z = np.concatenate([self._measure(one) for one in pieces], axis=1)
        return pd.DataFrame(pixels, columns=["bin1", "bin2"]).assign(
            reads=reads, background=background, enrichment=ratio(reads, background, 1), z=z
        )

    def _measure(self, pixels: np.ndarray) -> np.ndarray:
        rows, columns, kernels = self.shape.kernels()
        patches = self._patches(pixels, rows, columns)
        observed, expected = (patches @ kernels.astype(np.float32)).astype(np.float64)
        levels = (observed + _PRIOR_READS) / (expected + _PRIOR_READS) * (expected > 0)
        highest = np.arange(len(pixels)), 1 + levels[:, 1:].argmax(axis=1)
        inner = kernels[:, 0] > 0
        rates, weights = patches[1][:, inner] * levels[highest][:, None], kernels[inner, 0]
        reads, background = observed[:, 0], rates @ weights
        # The background is itself a count, whose noise adds to the peak's.
        peak_count = ratio(background**2, rates @ weights**2)
        noise = 1 + peak_count / (observed[highest] + _PRIOR_READS)
        return np.stack([reads, background, _poisson_z(reads, rates, weights) / np.sqrt(noise)])

    def _patches(self, pixels: np.ndarray, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
        length, width = self.observed.shape
        row = pixels[:, :1] + rows
        separation = pixels[:, 1:] + columns - row
        # The first pixel is on the main diagonal, which is empty: it stands for all outside.
        places = (row * width + separation) * (
            (row >= 0) & (row < length) & (separation >= 0) & (separation < width)
        )
        return np.stack([self.observed.take(places), self.expected.take(places)])

    def _peaks(self, rows: slice, own: slice, width: int) -> np.ndarray:
        """Local maxima of blurred observed over expected, less those that plainly fall short."""
        observed, expected, shape = self.observed[rows], self.expected[rows], self.shape
        if not observed[own].any():
            return np.zeros((0, 2), int)
        smooth_expected = blurred(expected, shape.sigma)
        height = ratio(blurred(observed, shape.sigma), smooth_expected)
        around = ratio(box_sums(observed, shape.reach), box_sums(expected, shape.reach))
        peak_reads = 4 * np.pi * shape.sigma**2 * smooth_expected
        rough_z = 2 * np.sqrt(peak_reads) * (np.sqrt(height) - np.sqrt(np.abs(around)))
        hopeful = (rough_z * self._rules[:, -1] > 0.9 * _LEAST_Z) & (expected > 0)
        row, separation = np.nonzero(hopeful[own, shape.shortest : width])
        row, separation = row + own.start, separation + shape.shortest
        padded, top = np.pad(height, 2), np.ones(len(row), bool)
        for down, right in np.ndindex(3, 3):
            top &= height[row, separation] >= padded[row + down + 1, separation + right - down + 2]
        return np.column_stack([row, row + separation])[top] + rows.start


def _poisson_z(totals: np.ndarray, rates: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """The z of weighted sums of Poisson counts, by the saddle point, which holds for few reads."""
    tilt, totals = np.zeros(len(totals)), np.maximum(totals, 1e-3 * (rates @ weights))
    for _ in range(_NEWTON_STEPS):
        tilted = rates * np.exp(tilt[:, None] * weights)
        mean, variance = tilted @ weights, tilted @ weights**2
        tilt += np.clip(np.log(ratio(totals, mean, 1)) * ratio(mean, variance), -4, 4)
    surprise = tilt * totals - (rates * np.expm1(tilt[:, None] * weights)).sum(axis=1)
    return np.sign(tilt) * np.sqrt(2 * np.maximum(surprise, 0))


def check_fdr(fdr: float) -> None:
    if not 0 < fdr <= 0.5:
        raise InputError(f"--fdr is above 0 and at most 0.5, not {fdr:g}.")


def q_values(by_chance: np.ndarray) -> np.ndarray:
    """Benjamini and Hochberg's, from the best find on: each has the number that chance gives."""
    rates = by_chance / np.arange(1, len(by_chance) + 1)
    return np.minimum(np.minimum.accumulate(rates[::-1])[::-1], 1)


def anchors(loops: pd.DataFrame) -> np.ndarray:
    return loops[["bin1", "bin2"]].to_numpy(np.int64)


def strongest(points: np.ndarray, radius: int) -> np.ndarray:
    """Of points in order of merit, those with no better one that is kept within `radius`."""
    kept = np.ones(len(points), bool)
    for better, worse in sorted(KDTree(points).query_pairs(radius, p=np.inf)):
        kept[worse] &= not kept[better]
    return kept


def near(points: np.ndarray, others: np.ndarray, radius: float = MATCH_BINS) -> np.ndarray:
    """Which `points` have one of `others` within `radius` in every coordinate."""
    return KDTree(others).query(points, p=np.inf)[0] <= radius

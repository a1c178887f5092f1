"""A band as the loop caller sees it, and the measures that each call reports.

Enrichment is over the highest of the four local backgrounds of Rao et al. 2014. z is that excess
against the counting noise of the reads that the map was made from, however smooth the map is.
"""

import dataclasses

import numpy as np
import pandas as pd
from scipy.spatial import KDTree

from hicarn_jax.common.arrays import ratio
from hicarn_jax.contacts.band import Band
from hicarn_jax.contacts.coarsening import coarser_band
from hicarn_jax.contacts.expected import Expected, holds_counts
from hicarn_jax.contacts.hidden_reads import FIRST_DIAGONAL
from hicarn_jax.contacts.scatter import measure_scatter

MATCH_BINS = 2
MARGIN = 14  # diagonals past the farthest loop, for its backgrounds

_PEAK_RADIUS = 20_000
_BACKGROUND_RADIUS = 70_000
_SIGMA = 7500
_PRIOR_READS = 1.0
_CLUMP_BINS = 3
_BLOTCHY = 1.5  # times as many reads beside a read as a little further from it
_NEWTON_STEPS = 5
_PATCH_PIXELS = 1 << 20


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
    """A band in independent reads, ready to be searched or to be measured at given pixels.

    Its first `denoised` diagonals hold expected counts. Only the `good` bins are used. `scatter`
    is the map's, in the band's units. In a `blotchy` map, the noise itself has the shape of dots.
    """

    def __init__(
        self, band: Band, denoised: int = 0, good: np.ndarray | None = None, scatter: float = 1.0
    ) -> None:
        self.resolution, self.denoised = band.resolution, denoised
        self.clumping, self.blotchy = 1.0, False
        if scatter > 1 and not denoised and holds_counts(band):
            # A clump of reads may spill into the pixels beside it, so that a sum is noisier still.
            of_blocks = measure_scatter([coarser_band(band, _CLUMP_BINS)])
            self.clumping = scatter = max(scatter, of_blocks)
            self.blotchy = _is_blotchy(band)
        self.background = Expected.of(band)
        self.shape = Shape.at(band.resolution)
        self.good = self.background.well_covered if good is None else good
        self.expected = self.background.pixels(self.good)
        self.expected[:, :FIRST_DIAGONAL] = 0
        self.observed = band.counts * (self.expected > 0)
        if scatter != 1:
            self.observed /= scatter
            self.expected /= scatter

    def separations(self, width: int) -> range:
        """Those that are searched."""
        return range(self.shape.shortest, min(width, self.observed.shape[1]))

    def coarsened(self, factor: int) -> "LoopField":
        if factor == 1:
            return self
        band = coarser_band(Band(self.observed * self.clumping, self.resolution), factor)
        return LoopField(band, self.denoised // factor, scatter=self.clumping)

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


def _is_blotchy(band: Band) -> bool:
    """Judged away from the diagonal. A deep map, whose blotches average out, is not."""
    present = band.counts[:, band.width // 8 :] > 0
    beside, further = (np.count_nonzero(present[:, lag:] & present[:, :-lag]) for lag in (1, 6))
    return beside > _BLOTCHY * further + 3 * np.sqrt(further + 1)


def _poisson_z(totals: np.ndarray, rates: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """The z of weighted sums of Poisson counts, by the saddle point, which holds for few reads."""
    tilt, totals = np.zeros(len(totals)), np.maximum(totals, 1e-3 * (rates @ weights))
    for _ in range(_NEWTON_STEPS):
        tilted = rates * np.exp(tilt[:, None] * weights)
        mean, variance = tilted @ weights, tilted @ weights**2
        tilt += np.clip(np.log(ratio(totals, mean, 1)) * ratio(mean, variance), -4, 4)
    surprise = tilt * totals - (rates * np.expm1(tilt[:, None] * weights)).sum(axis=1)
    return np.sign(tilt) * np.sqrt(2 * np.maximum(surprise, 0))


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

"""What a band would hold with no structure: distance decay times each bin's coverage."""

import dataclasses

import numpy as np

from hicarn_jax.common.arrays import moving_sums, ratio
from hicarn_jax.contacts.band import Band, outer, pixel_weights
from hicarn_jax.contacts.decay import coverage, distance_decay
from hicarn_jax.contacts.pull_down import PullDown

BALANCING_WIDTH = 200  # diagonals that are enough to estimate coverage from
SAMPLE_BINS = 4000  # enough to tell how a map was made

_POOR_COVERAGE = 0.2  # of the median
_PRIOR_READS = 8.0
_NOMINAL_BIN_TOTAL = 5000.0


@dataclasses.dataclass(frozen=True)
class Expected:
    decay: np.ndarray
    coverage: np.ndarray  # about 1, and 0 in a bin with no contacts
    pull_down: PullDown | None = None
    within: np.ndarray | None = None  # in a pull-down, the coverage that its classes leave

    @classmethod
    def of(cls, band: Band, fitted: np.ndarray | bool = True) -> "Expected":
        """The same, up to scale, for any multiple of a band that does not hold counts.

        The band has no hot pixels. Coverage comes from the `fitted` diagonals.
        """
        # Both fits shrink by the number of reads. Other values are taken for a deep map's.
        scale = 1.0
        if not holds_counts(band):
            total = float(band.counts.sum(dtype=np.float64))
            scale = _NOMINAL_BIN_TOTAL * int(np.count_nonzero(band.mask)) / total
            band = Band(band.counts * scale, band.resolution)
        decay = distance_decay(band)
        # As in cooler, the first two diagonals are left out: they are mostly unligated ends.
        trust = ((np.arange(band.width) >= 2) & fitted).astype(np.float32)
        factors = coverage(band, decay, prior_reads=_PRIOR_READS, trust=trust)
        if pull_down := PullDown.of(band, decay, factors):
            affinity = pull_down.pixels(band.width)
            decay = distance_decay(band, affinity)
            within = coverage(band, decay, prior_reads=_PRIOR_READS, trust=trust, affinity=affinity)
            return cls(decay / scale, factors, pull_down, within)
        return cls(decay / scale, factors)

    @property
    def well_covered(self) -> np.ndarray:
        present = self.coverage[self.coverage > 0]
        return self.coverage > _POOR_COVERAGE * (np.median(present) if len(present) else 1)

    def pixels(self, good: np.ndarray | bool = True) -> np.ndarray:
        """The band of expected values, zero outside the `good` bins."""
        return self._factors(good) * self.decay

    def balanced(self, band: Band, good: np.ndarray | None = None) -> Band:
        """`band` with this coverage evened out. By default the well covered bins are `good`."""
        factors = self._factors(self.well_covered if good is None else good)[:, : band.width]
        return Band(ratio(band.counts, factors), band.resolution)

    def weights(self, good: np.ndarray) -> np.ndarray:
        """Balancing weights, zero outside the `good` bins."""
        return ratio(good.astype(np.float32), self.coverage)

    def _factors(self, good: np.ndarray | bool) -> np.ndarray:
        width = len(self.decay)
        if self.pull_down is None or self.within is None:
            return outer(self.coverage * good, width)
        return outer(self.within * good, width) * self.pull_down.pixels(width)


def balanced(band: Band, weights: np.ndarray | None = None) -> Band:
    """Times the given weights, or else those that even out the band's own coverage.

    Bad bins come out empty.
    """
    if weights is None:
        return Expected.of(band).balanced(band)
    return Band(band.counts * pixel_weights(weights, band.width), band.resolution)


def pull_down_of(band: Band) -> PullDown | None:
    """None for an ordinary map, which one short stretch is enough to tell."""
    return Expected.of(band).pull_down if Expected.of(densest(band)).pull_down else None


def densest(band: Band) -> Band:
    """The first diagonals of the few thousand bins that have the fewest gaps."""
    start = int(moving_sums(band.mask, 0, SAMPLE_BINS - 1).argmax())
    near = Band(band.counts[start : start + SAMPLE_BINS, :BALANCING_WIDTH], band.resolution)
    return near.crop(0, SAMPLE_BINS)


def holds_counts(band: Band) -> bool:
    return np.array_equal(band.counts, np.rint(band.counts))

"""What a band would hold with no structure: distance decay times each bin's coverage."""

import dataclasses

import numpy as np

from hicarn_jax.common.arrays import ratio
from hicarn_jax.contacts.band import Band, outer, pixel_weights
from hicarn_jax.contacts.decay import coverage, distance_decay

BALANCING_WIDTH = 200  # diagonals that are enough to estimate coverage from

_POOR_COVERAGE = 0.2  # of the median
_PRIOR_READS = 8.0
_NOMINAL_BIN_TOTAL = 5000.0


@dataclasses.dataclass(frozen=True)
class Expected:
    decay: np.ndarray
    coverage: np.ndarray  # about 1, and 0 in a bin with no contacts

    @classmethod
    def of(cls, band: Band) -> "Expected":
        """The same, up to scale, for any multiple of a band that does not hold counts."""
        # Both fits shrink by the number of reads. Other values are taken for a deep map's.
        scale = 1.0
        if not holds_counts(band):
            total = float(band.counts.sum(dtype=np.float64))
            scale = _NOMINAL_BIN_TOTAL * int(np.count_nonzero(band.mask)) / total
            band = Band(band.counts * scale, band.resolution)
        decay = distance_decay(band)
        # As in cooler, the first two diagonals are left out: they are mostly unligated ends.
        trust = (np.arange(band.width) >= 2).astype(np.float32)
        factors = coverage(band, decay, prior_reads=_PRIOR_READS, trust=trust)
        return cls(decay / scale, factors)

    @property
    def well_covered(self) -> np.ndarray:
        present = self.coverage[self.coverage > 0]
        return self.coverage > _POOR_COVERAGE * (np.median(present) if len(present) else 1)

    def pixels(self, good: np.ndarray | bool = True) -> np.ndarray:
        """The band of expected values, zero outside the `good` bins."""
        return outer(self.coverage * good, len(self.decay)) * self.decay

    def weights(self, good: np.ndarray) -> np.ndarray:
        """Balancing weights, zero outside the `good` bins."""
        return ratio(good.astype(np.float32), self.coverage)


def balanced(band: Band, weights: np.ndarray | None = None) -> Band:
    """Times the given weights, or else those that even out the band's own coverage.

    Bad bins come out empty.
    """
    if weights is None:
        background = Expected.of(band)
        weights = background.weights(background.well_covered)
    return Band(band.counts * pixel_weights(weights, band.width), band.resolution)


def holds_counts(band: Band) -> bool:
    return np.array_equal(band.counts, np.rint(band.counts))

"""Maps whose coverage does not multiply: capture Hi-C, HiChIP and their kin.

A read is pulled down if either of its ends is, so two baits meet far less often than the product
of their coverages says. Bins are put in classes by coverage, and each pair of classes gets a
factor of its own.
"""

import dataclasses

import numpy as np

from hicarn_jax.contacts.band import Band, outer, partners
from hicarn_jax.contacts.decay import coverage, distance_decay

PROTOCOLS = "a pull-down protocol, such as capture Hi-C, HiChIP or PLAC-seq"

_FIRST_DIAGONAL = 2
# Bins by their coverage over the median, and the share of the product under which they tell of a
# pull-down. Baits come first: in ordinary maps, well covered bins meet more often than it says.
_GROUPS = {
    (1.3, np.inf): 0.93,
    (3, np.inf): 0.85,
    (6, np.inf): 0.85,
    (0, 1.5): 0.85,
    (0, 0.15): 0.85,
}
_STANDARD_ERRORS = 6
_TESTED_ROWS = 1000
_CLASS_STEP = 1.6
_PRIOR_READS = 5.0
_ROUNDS = 6


@dataclasses.dataclass(frozen=True)
class PullDown:
    """A pixel's rate is decay, times both bins' coverage, times `table` at their two classes."""

    classes: np.ndarray
    table: np.ndarray

    @classmethod
    def of(cls, band: Band, decay: np.ndarray, factors: np.ndarray) -> "PullDown | None":
        """None for an ordinary map. `decay` and `factors` are a multiplicative fit."""
        relative = factors / np.median(factors[factors > 0]) if factors.any() else factors
        if not any(
            _falls_short(band, decay, factors, (low < relative) & (relative < high), share)
            for (low, high), share in _GROUPS.items()
        ):
            return None
        steps = np.rint(np.log(np.maximum(relative, 0.01)) / np.log(_CLASS_STEP))
        classes = np.unique(steps, return_inverse=True)[1]
        means = np.bincount(classes, factors) / np.maximum(np.bincount(classes, factors > 0), 1)
        fit = cls(classes, np.outer(means, means).astype(np.float32))
        trust = (np.arange(band.width) >= _FIRST_DIAGONAL).astype(np.float32)
        within = (factors > 0).astype(np.float32)
        for _ in range(_ROUNDS):
            rates = outer(within, band.width) * fit.pixels(band.width) * (decay * trust)
            fit = cls(classes, fit.table * fit.gains(rates, band.counts * trust))
            affinity = fit.pixels(band.width)
            decay = distance_decay(band, affinity * outer(within, band.width))
            within = coverage(band, decay, prior_reads=30, trust=trust, affinity=affinity)
        # The average pixel has a factor of 1, so that the decay is still a mean count.
        mean = affinity[outer(band.mask, band.width)].mean()
        return cls(classes, fit.table / mean)

    def pixels(self, width: int) -> np.ndarray:
        """Each pixel's factor."""
        return self.table[self.classes[:, None], partners(self.classes, width)]

    def gains(self, predicted: np.ndarray, observed: np.ndarray) -> np.ndarray:
        """For each pair of classes, what gives the predicted band the observed one's sum."""
        size = len(self.table)
        pairs = (self.classes[:, None] * size + partners(self.classes, predicted.shape[1])).ravel()
        sums = [np.bincount(pairs, band.ravel(), size**2) for band in (observed, predicted)]
        top, bottom = (one.reshape(size, size) + _PRIOR_READS / 2 for one in sums)
        return ((top + top.T) / (bottom + bottom.T)).astype(np.float32)

    def calibrated(self, predicted: np.ndarray, observed: np.ndarray) -> np.ndarray:
        """A predicted band with the observed one's sums in each pair of classes."""
        far = np.arange(predicted.shape[1]) >= _FIRST_DIAGONAL
        gains = PullDown(self.classes, self.gains(predicted * far, observed * far))
        return predicted * np.where(far, gains.pixels(len(far)), np.float32(1))


def _falls_short(
    band: Band, decay: np.ndarray, factors: np.ndarray, group: np.ndarray, share: float
) -> bool:
    """Whether the bins of a group meet each other clearly less often than their coverages say."""
    rows = np.flatnonzero(group)
    rows = rows[:: 1 + len(rows) // _TESTED_ROWS]
    far = np.s_[rows, _FIRST_DIAGONAL:]
    expected = factors[rows, None] * partners(factors * group, band.width)[far]
    expected = expected * decay[_FIRST_DIAGONAL:]
    observed = band.counts[far] * (expected > 0)
    reads = expected.sum(dtype=np.float64)
    # Most rows must fall short, or one odd stretch of a genome would pass for a protocol.
    short, tested = observed.sum(axis=1) < expected.sum(axis=1), expected.any(axis=1)
    return bool(
        observed.sum() < share * reads - _STANDARD_ERRORS * np.sqrt(reads)
        and short.sum() >= 0.6 * tested.sum()
    )

"""How contacts fall with distance, and how well each bin is covered."""

import functools

import numpy as np

from hicarn_jax.common.arrays import ratio
from hicarn_jax.contacts.band import Band, bin_totals, outer

_KNOT_RATIO = 1.35
_DECAY_STIFFNESS = 300.0
_CALIBRATION_STIFFNESS = 3000.0
_RIDGE = 1e-3
_MISSED_READS = 20


def distance_decay(band: Band, affinity: np.ndarray | None = None) -> np.ndarray:
    """The smoothed mean count at each separation, between mappable bins.

    Empty diagonals before the first contact were removed by some pipeline, and get zero. So do
    those after the last, if they should have many reads.
    `affinity` is a factor of each pixel's that is known already.
    """
    observed = band.counts.sum(axis=0, dtype=np.float64)
    kept = np.cumsum(observed) > 0
    # A first guess that fills in where there are no pairs.
    guess = kept / np.maximum(np.arange(band.width), 0.3)
    mappable = outer(band.mask, band.width)
    pairs = np.count_nonzero(mappable, 0) if affinity is None else (mappable * affinity).sum(0)
    guess[_cut_off(observed, guess * pairs) :] = 0
    return (guess * smooth_ratio(observed, guess * pairs, stiffness=_DECAY_STIFFNESS)).astype(
        np.float32
    )


def _cut_off(observed: np.ndarray, expected: np.ndarray) -> int:
    """The number of diagonals that were stored, going by reads that stop all at once."""
    end = len(np.trim_zeros(observed, "b"))
    span = min(len(observed) - end, 1 + end // 10)
    before, after = slice(max(end - span, 0), end), slice(end, end + span)
    missing = observed[before].sum() * expected[after].sum() / max(expected[before].sum(), 1e-30)
    return end if missing > _MISSED_READS else len(observed)


def smooth_ratio(observed: np.ndarray, expected: np.ndarray, *, stiffness: float) -> np.ndarray:
    """`observed / expected` by diagonal, as a penalised Poisson spline in log separation.

    It follows the data where reads are many, and a power law where they are few.
    """
    if not (observed.sum() > 0 and expected.sum() > 0):
        return np.zeros(len(observed))
    basis, penalty = _spline(len(observed), stiffness)
    level = observed.sum() / expected.sum()
    expected = expected * level
    knots = np.zeros(basis.shape[1])
    for _ in range(30):
        fitted = expected * np.exp(basis @ knots)
        slope = basis.T @ (observed - fitted) - penalty @ knots
        step = np.linalg.solve(basis.T * fitted @ basis + penalty, slope)
        largest = np.abs(step).max()
        knots += step / max(largest, 1)
        if largest < 1e-3:
            break
    return level * np.exp(basis @ knots)


def coverage(
    band: Band,
    decay: np.ndarray,
    *,
    prior_reads: float = 1.0,
    trust: np.ndarray | None = None,
    affinity: np.ndarray | None = None,
) -> np.ndarray:
    """The factor of each bin, such that a pixel is about its decay times both bins' factors.

    Each bin gets `prior_reads` made-up reads at the average rate, which shrinks it toward 1.
    `trust` weights the diagonals, and `affinity` is as for the decay.
    """
    weights = np.ones(band.width, np.float32) if trust is None else trust
    observed = bin_totals(band.counts * weights)
    kernel = np.concatenate([(decay * weights)[:0:-1], decay * weights])
    factors = band.mask.astype(np.float64)
    for _ in range(8):
        if affinity is None:
            neighbours = np.convolve(factors, kernel)[band.width - 1 :][: len(band)]
        else:
            rates = outer(factors.astype(np.float32), band.width) * affinity * (decay * weights)
            neighbours = ratio(bin_totals(rates), factors)
        fitted = (observed + prior_reads) / (neighbours + prior_reads + 1e-12)
        # Half a step, because each bin's neighbours move too.
        factors = np.sqrt(factors * fitted)
    return factors.astype(np.float32)


def calibrated(predicted: np.ndarray, observed: np.ndarray) -> np.ndarray:
    """Scales a predicted band, in place, to the observed one's total and smoothed decay."""
    totals, reference = (band.sum(axis=0, dtype=np.float64) for band in (predicted, observed))
    gain = smooth_ratio(reference, totals, stiffness=_CALIBRATION_STIFFNESS)
    predicted *= (gain * reference.sum() / max(gain @ totals, 1e-30)).astype(np.float32)
    return predicted


@functools.cache
def _spline(width: int, stiffness: float) -> tuple[np.ndarray, np.ndarray]:
    """Hat functions and their roughness. Diagonals 0 and 1 depend on the protocol, so are free."""
    count = max(2, int(np.log(max(width, 3) / 2) / np.log(_KNOT_RATIO)) + 2)
    place = np.log(np.maximum(np.arange(width), 2) / 2) / np.log(_KNOT_RATIO)
    hats = np.maximum(0, 1 - np.abs(place[:, None] - np.arange(count)))
    bends = np.diff(np.eye(count), 2, axis=0)
    penalty = _RIDGE * np.eye(count + 2)
    penalty[2:, 2:] += stiffness * bends.T @ bends
    penalty[[0, 1], [0, 1]] = 1.0
    return np.hstack([np.eye(width, 2), hats]), penalty

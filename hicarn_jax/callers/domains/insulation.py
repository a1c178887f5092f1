"""The insulation score of Crane et al. 2015, and the boundaries that it marks."""

import numpy as np

from hicarn_jax.common.arrays import moving_sums, ratio
from hicarn_jax.contacts.band import Band
from hicarn_jax.contacts.windows import diamond_sums

DEFAULT_WINDOW = 500_000
DEFAULT_DELTA_SPAN = 200_000
DEFAULT_MIN_STRENGTH = 0.1

_NOISE_SWING = (
    5.0  # in relative errors of the score; maps with no domains pass it in 1 valley of 20
)


def insulation_score(band: Band, window: int) -> np.ndarray:
    """The log2 of the mean contact across each bin, over the chromosome's mean of that.

    Pixels of empty bins are missing, not zero. The score is NaN within `window` bins of an
    end, where over half of the square is missing, and where the square has no contact.
    """
    cells = moving_sums(band.mask, -window, -1) * moving_sums(band.mask, 1, window)
    means = ratio(diamond_sums(band.counts, window, own_row=False), cells)
    scored = (2 * cells >= window**2) & (means > 0)
    scored[:window] = scored[-window:] = False
    score = np.full(len(band), np.nan)
    if scored.any():
        score[scored] = np.log2(means[scored] / means[scored].mean())
    return score


def noise_strength(reads: np.ndarray, even: np.ndarray, window: int) -> np.ndarray:
    """For each bin, the strength that counting noise seldom passes. `even` is `reads` balanced."""
    variances = ratio(even[:, : 2 * window + 1] ** 2, reads[:, : 2 * window + 1])
    signal, noise = (
        moving_sums(diamond_sums(one, window, own_row=False), -window, window) / (2 * window + 1)
        for one in (even, variances)
    )
    return _NOISE_SWING * ratio(np.sqrt(noise), signal, np.inf)


def boundaries(
    score: np.ndarray, reach: int, min_strength: float | np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The bins at the score's valleys, and their strengths. `reach` is half the delta span."""
    known = np.isfinite(score)

    def side(first: int, last: int) -> np.ndarray:
        sums = moving_sums(np.nan_to_num(score), first, last)
        return ratio(sums, moving_sums(known, first, last), np.nan)

    delta = np.where(known, side(-reach, -1) - side(1, reach), np.nan)
    signed = np.flatnonzero(delta != 0)
    bins = signed[1:][(delta[signed[:-1]] > 0) & (delta[signed[1:]] < 0)]
    # Each walk goes on for as long as delta slopes down to the right.
    breaks = np.flatnonzero(~(np.diff(delta) <= 0))
    starts, ends = np.append(0, breaks + 1), np.append(breaks, len(delta) - 1)
    after = np.where(np.isfinite(np.append(delta, np.nan)[bins + 1]), bins + 1, bins)
    peaks, troughs = starts[breaks.searchsorted(bins - 1)], ends[breaks.searchsorted(after)]
    strengths = delta[peaks] - delta[troughs]
    strong = strengths >= np.broadcast_to(min_strength, score.shape)[bins]
    return bins[strong], strengths[strong]

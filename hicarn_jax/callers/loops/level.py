"""How common loops are in one map, against the maps that the networks learned from.

In a shallow map, no one candidate shows whether a domain's corner has a dot. All together do.
"""

import numpy as np
from scipy.special import expit

FEW_LOOPS = 0.4  # of the usual level

_LEVELS = np.linspace(0, 1.2, 49)
# Maps have about the usual number of loops, or none, or rarely anything between.
_USUAL, _NONE, _BETWEEN = 0.75, 0.2, 0.05
_USUAL_SPREAD = 0.12
_DOUBT = 0.16  # of a vote's mean, however many candidates there are
_SHIFTS = np.linspace(-5, 1, 61)  # the least leaves only dots that are beyond doubt


def fit_level(odds: np.ndarray, votes: np.ndarray) -> float:
    """The true loops for each that the log `odds` promise: about 1, or 0 in a loop-free map.

    A network gives the `votes`, whose weighted mean is a noisy measure of it.
    """
    if not len(odds):
        return 1.0
    weights = expit(odds) / expit(odds).sum()
    mean = weights @ votes
    error = np.hypot(np.linalg.norm(weights * (votes - mean)), _DOUBT)
    usual = np.exp(-0.5 * ((_LEVELS - 1) / _USUAL_SPREAD) ** 2)
    prior = _USUAL * usual / usual.sum() + _NONE * (_LEVELS == 0) + _BETWEEN / len(_LEVELS)
    fits = np.exp(-0.5 * ((np.clip(mean, -1, 2) - _LEVELS) / error) ** 2)
    # The median, since the mean of none and many would be wrong for both.
    share = np.cumsum(prior * fits)
    return float(_LEVELS[share.searchsorted(share[-1] / 2)])


def shift_to(level: float, odds: np.ndarray) -> float:
    """What to add to the log odds, for their probabilities to sum to `level` times as much."""
    sums = [expit(odds + shift).sum() for shift in _SHIFTS]
    return float(np.interp(level * expit(odds).sum(), sums, _SHIFTS))

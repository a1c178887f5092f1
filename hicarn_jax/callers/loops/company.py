"""What its neighbours say of a candidate: loops share anchors, and two close dots are often one."""

import numpy as np
from scipy.spatial import KDTree
from scipy.special import expit

from hicarn_jax.callers.loops.field import strongest
from hicarn_jax.common.arrays import moving_sums

LEAST_LOG_ODDS = -4.0
_RIVALS = (3, 4, 6, 9)  # bins away
_SHARED = (0, 1, 2, 5)  # bins between two anchors


def contenders(pixels: np.ndarray, odds: np.ndarray, radius: int) -> np.ndarray:
    """The indices of the candidates that have a chance, and no better one within `radius` bins."""
    order = np.flatnonzero(odds > LEAST_LOG_ODDS)
    order = order[np.argsort(-odds[order], kind="stable")]
    return order[strongest(pixels[order], radius)]


def company(pixels: np.ndarray, odds: np.ndarray, whole_map: np.ndarray) -> np.ndarray:
    """Features of contenders, best first. `whole_map` has further columns to pass on."""
    chance, length = expit(odds), pixels.max(initial=0) + 1
    masses = [np.bincount(end, chance, length) for end in pixels.T]
    columns = [
        moving_sums(mass, -radius, radius)[end] - chance * (side == other)
        for side, mass in enumerate(masses)
        for other, end in enumerate(pixels.T)
        for radius in _SHARED
    ]
    passing = np.cumsum(masses[0] - masses[1])
    columns += [passing.take(end + step, mode="clip") for end in pixels.T for step in (-4, 3)]
    better, worse = KDTree(pixels).query_pairs(_RIVALS[-1], p=np.inf, output_type="ndarray").T
    distance = np.abs(pixels[better] - pixels[worse]).max(axis=1)
    for radius in _RIVALS:
        for own, rival in ((better, worse), (worse, better)):
            columns.append(np.bincount(own, chance[rival] * (distance <= radius), len(odds)))
    roots = np.sqrt(np.maximum(columns, 0)).T
    return np.column_stack([odds, chance, roots, whole_map]).astype(np.float32)

"""Small operations that NumPy lacks."""

import numpy as np
from numpy.typing import ArrayLike


def ratio(top: ArrayLike, bottom: ArrayLike, otherwise: float = 0.0) -> np.ndarray:
    """`top / bottom` where `bottom` is positive."""
    top, bottom = np.asarray(top), np.asarray(bottom)
    shape, kind = np.broadcast(top, bottom).shape, np.result_type(top, bottom, np.float32)
    return np.divide(top, bottom, out=np.full(shape, otherwise, kind), where=bottom > 0)


def moving_sums(values: np.ndarray, first: int, last: int) -> np.ndarray:
    """For each `i`, the sum of `values[i + first]` to `values[i + last]`, clipped at the ends."""
    running = np.concatenate([[0], np.cumsum(values, dtype=np.float64)])
    places = np.arange(len(values))
    return running.take(places + last + 1, mode="clip") - running.take(places + first, mode="clip")


def runs(flags: np.ndarray) -> np.ndarray:
    """The start and stop of each stretch of true values, as rows."""
    return np.flatnonzero(np.diff(flags, prepend=False, append=False)).reshape(-1, 2)

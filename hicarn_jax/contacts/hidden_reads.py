"""How well a map predicts reads that it has not seen."""

import numpy as np

from hicarn_jax.contacts.band import outer

FIRST_DIAGONAL = 2  # those before it are mostly unligated ends
RATE_FLOOR = 1e-2


def scored_pixels(mask: np.ndarray, width: int) -> np.ndarray:
    return outer(mask, width) & (np.arange(width) >= FIRST_DIAGONAL)


def poisson_deviance(unseen: np.ndarray, rate: np.ndarray, floor: float = RATE_FLOOR) -> np.ndarray:
    """For each pixel. Rates are raised to `floor`, or one read at a zero would cost infinitely."""
    rate = np.maximum(rate, floor)
    return 2 * (unseen * np.log(np.maximum(unseen, 1) / rate) - unseen + rate)

"""Turns expected counts into whole ones without bias."""

import numpy as np

from hicarn_jax.contacts.bins import Pixels

_BITS = 30  # of a fraction; in whole numbers, so that sums do not depend on where chunks start


def row_offsets(rows: int, rng: np.random.Generator) -> np.ndarray:
    return rng.integers(1 << _BITS, size=rows)


def rounded(pixels: Pixels, offsets: np.ndarray) -> Pixels:
    """Systematic sampling along each row, from its random offset, which each pixel is given.

    A value goes up with the probability of its fraction, and a row's total moves by under 1.
    Rounding to the nearest would empty the far diagonals, where every value is small.
    """
    whole = np.floor(pixels.value)
    fractions = np.rint((pixels.value - whole).astype(float) * (1 << _BITS)).astype(np.int64)
    before = np.cumsum(fractions) - fractions
    before += offsets - before[np.searchsorted(pixels.row, pixels.row)]
    counts = whole.astype(np.int64) + ((before + fractions) >> _BITS) - (before >> _BITS)
    return pixels._replace(value=counts).where(counts > 0)

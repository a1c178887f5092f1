"""How much true rates differ from one pixel to the next, which no smoothing can follow.

It varies between maps and sets a floor under every pixel's error, but takes a whole chromosome
to see.
"""

import numpy as np

from hicarn_jax.contacts.band import Band
from hicarn_jax.contacts.expected import holds_counts

_DIAGONALS = (4, 64)
_MOST_ROWS = 4000
_UNIT = 0.006  # of squared relative roughness; real maps at 10 kb have well under one


def grain(band: Band, decay: np.ndarray) -> np.ndarray:
    """The roughness, shrunk toward none where reads are few; and how far it is trusted.

    In a square of four pixels, the two diagonal products are equal whatever the coverage, stripes
    and edges. Factorial moments give their squared difference without the counting noise.
    """
    if not holds_counts(Band(band.counts[:, : _DIAGONALS[1]], band.resolution)):
        return np.zeros(2, np.float32)  # over an estimated scatter, whose error would pass for it
    first, stop = _DIAGONALS
    step = -(-len(band) // _MOST_ROWS)
    upper, lower = (rows[::step].astype(np.float64) for rows in (band.counts[:-1], band.counts[1:]))
    a, d = upper[:, first:stop], lower[:, first:stop]
    b, c = upper[:, first + 1 : stop + 1], lower[:, first - 1 : stop - 1]
    level = decay.astype(np.float64) + 1e-6
    mean = level[first:stop]
    bend = mean**2 / (level[first + 1 : stop + 1] * level[first - 1 : stop - 1])
    product = a * b * c * d * bend
    excess = a * (a - 1) * d * (d - 1) + bend**2 * b * (b - 1) * c * (c - 1) - 2 * product
    information = (mean / (1 + mean / 50)) ** 2
    # Pixels far above their diagonal's mean would otherwise outweigh all others.
    weights = information / (mean + (a + b + c + d) / 24) ** 4
    roughness = (excess * weights).sum() / max(4 * (product * weights).sum(), 1e-9)
    precision = band.mask[:-1:step].sum() * information.sum() * (_UNIT / 4) ** 2
    trust = precision / (1 + precision)
    return np.array([np.arcsinh(2 * trust * roughness / _UNIT), trust], np.float32)

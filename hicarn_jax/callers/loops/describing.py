"""Walks along a chromosome, and describes the pixels that may be loops."""

from collections.abc import Iterator

import numpy as np

from hicarn_jax.callers.loops.features import Setting, features
from hicarn_jax.callers.loops.field import LoopField
from hicarn_jax.callers.loops.summits import summits
from hicarn_jax.callers.loops.sums import REACH, RectangleSums

_BLOCK_ROWS = 3000
_DEPTH_DIAGONAL = 10


def described(
    field: LoopField, width: int, others: np.ndarray | None = None
) -> Iterator[tuple[np.ndarray, np.ndarray, np.ndarray]]:
    """Block by block: rows of two bins, which of them are summits, and their features.

    They are the summits under `width` bins apart, and the `others` that are in good bins.
    """
    length, band_width = field.observed.shape
    diagonal = field.expected[:, min(_DEPTH_DIAGONAL, band_width - 1)]
    depth = float(diagonal.sum() / max(np.count_nonzero(diagonal), 1))
    coverage = field.background.coverage * field.good
    coverage = coverage / np.median(coverage[field.good]) if field.good.any() else coverage
    separations = field.separations(width)
    for start in range(0, length, _BLOCK_ROWS):
        first = max(start - max(width, REACH), 0)
        rows = slice(first, start + _BLOCK_ROWS + width + REACH)
        sums = RectangleSums(field.observed[rows], field.expected[rows])
        found = summits(sums, separations, field.resolution, field.denoised) + first
        pixels = found if others is None else np.vstack([found, others])
        own = np.flatnonzero((pixels[:, 0] >= start) & (pixels[:, 0] < start + _BLOCK_ROWS))
        own = own[field.good[pixels[own]].all(axis=1)]
        own = own[np.unique(pixels[own] @ [length, 1], return_index=True)[1]]
        setting = Setting(field.resolution, depth, field.clumping, coverage[rows])
        yield pixels[own], own < len(found), features(sums, pixels[own] - first, setting)

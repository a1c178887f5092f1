"""What the networks see of a candidate: its dot, surroundings, domain and anchors."""

import functools
from typing import NamedTuple

import numpy as np

from hicarn_jax.callers.loops.sums import RectangleSums
from hicarn_jax.common.arrays import moving_sums

GENERAL = slice(5)

_PRIOR_READS = 3.0  # shrinks the ratio of a cell that has few reads
_DEEPEST = 200.0  # reads in a pixel 10 bins out: the networks met few deeper maps
_DOT_RADIUS = 4
_DOT_SIGMAS = (0.6, 1.0, 1.6)


def _edges(*radii: int) -> np.ndarray:
    """Of cells in rings that end at these distances from the centre."""
    return np.array([*(-radius for radius in radii[::-1]), *(radius + 1 for radius in radii)])


_NEAR = _edges(*range(_DOT_RADIUS + 1))
_WIDE = _edges(1, 2, 5, 11, 24)
_ANCHOR = _edges(1, 4, 12, 32)
_ANCHOR_CELLS = np.triu_indices(len(_ANCHOR) - 1)


class Setting(NamedTuple):
    """What is known of the map besides its pixels."""

    resolution: int
    depth: float  # independent reads in a pixel 10 bins from the diagonal
    scatter: float  # times Poisson's variance
    coverage: np.ndarray  # of each bin, about 1; 0 in bad ones


def features(sums: RectangleSums, pixels: np.ndarray, setting: Setting) -> np.ndarray:
    """A row for each of `pixels`. Its columns `GENERAL` describe the map and the separation."""
    wide = sums.around(pixels, _WIDE).reshape(2, len(pixels), (len(_WIDE) - 1) ** 2)
    outside, backgrounds = _wide_cells()
    observed, expected = wide @ backgrounds
    levels = (observed + 1) / (expected + 1)
    level = levels[:, :1]
    context = [
        _whole_map(pixels, setting),
        np.log(levels),
        np.log(expected[:, :1] + 0.1) / 2,
        _log_ratio(wide[0][:, outside], wide[1][:, outside] * level),
        _domain(sums, pixels),
        *_anchors(sums, pixels, setting.coverage),
    ]
    near = sums.around(pixels, _NEAR).reshape(2, len(pixels), (len(_NEAR) - 1) ** 2)
    return np.hstack([*context, *_dot(near, levels)], dtype=np.float32)


def _log_ratio(observed: np.ndarray, expected: np.ndarray) -> np.ndarray:
    return np.log((observed + _PRIOR_READS) / (expected + _PRIOR_READS))


def _z(observed: np.ndarray, expected: np.ndarray) -> np.ndarray:
    """Compressed, since a deep map's would swamp all else."""
    return np.arcsinh(np.sqrt(observed + 0.4) - np.sqrt(expected + 0.4))


def _dot(near: np.ndarray, levels: np.ndarray) -> list[np.ndarray]:
    """Single pixels, bells against each background, and the lines along which repeats lie."""
    inner, bells, lines = _near_cells()
    observed, expected = near[0], near[1] * levels[:, :1]
    in_bells, of_bells = observed @ bells, near[1] @ bells
    on_lines = observed @ lines, expected @ lines
    highest = (observed[:, inner] - expected[:, inner]).max(axis=1, keepdims=True).clip(0)
    return [
        _log_ratio(observed[:, inner], expected[:, inner]),
        *(_z(in_bells, of_bells * level[:, None]) for level in (*levels.T, levels.max(axis=1))),
        _log_ratio(in_bells, of_bells * levels[:, :1]),
        _log_ratio(*on_lines),
        _z(*on_lines),
        highest / (observed[:, inner].sum(axis=1, keepdims=True) + _PRIOR_READS),
        np.log1p((observed[:, inner] > 0).sum(axis=1, keepdims=True)),
    ]


def _domain(sums: RectangleSums, pixels: np.ndarray) -> np.ndarray:
    """A grid that grows with the loop: its inside, its two stripes, and what lies beyond them."""
    first, second = pixels.T
    span, middle = second - first, (first + second + 1) // 2
    rows = np.column_stack([first - span, first - span // 2, first - 1, first + 2, middle])
    columns = np.column_stack([middle, second - 1, second + 2, second + span // 2, second + span])
    cells = _log_ratio(*sums.between(rows, columns + np.array([0, 0, 0, 1, 1])))
    return cells.reshape(len(pixels), 16)


def _anchors(sums: RectangleSums, pixels: np.ndarray, coverage: np.ndarray) -> list[np.ndarray]:
    """For each anchor: the diagonal around it, which shows a boundary, and its coverage."""
    bins, which = np.unique(pixels, return_inverse=True)
    cells = sums.around(np.column_stack([bins, bins]), _ANCHOR)[:, :, *_ANCHOR_CELLS]
    logs = np.log(np.maximum(coverage, 0.1))
    means = [
        moving_sums(values, -radius, radius)[bins] / (2 * radius + 1)
        for values in (logs, coverage < 0.5)
        for radius in (0, 2, 8)
    ]
    table = np.column_stack([_log_ratio(*cells), *means]).astype(np.float32)
    return [table[end] for end in which.reshape(-1, 2).T]


def _whole_map(pixels: np.ndarray, setting: Setting) -> np.ndarray:
    # Finer bins are searched for dots that are as small, in bins, as those at 10 kb.
    coarseness = np.log(np.clip(setting.resolution, 10_000, 50_000) / 10_000)
    depth = np.log(np.clip(setting.depth, 0.05, _DEEPEST))
    span = np.diff(pixels).ravel()
    values = np.log(span), 10 / span, coarseness, depth, np.log(setting.scatter)
    return np.column_stack(np.broadcast_arrays(*values))


@functools.cache
def _wide_cells() -> tuple[np.ndarray, np.ndarray]:
    """The cells outside the dot; and those in the four backgrounds of Rao et al. 2014."""
    middles = (_WIDE[:-1] + _WIDE[1:] - 1) / 2
    rows, columns = (one.ravel() for one in np.meshgrid(middles, middles, indexing="ij"))
    distance = np.maximum(abs(rows), abs(columns))
    ring = (distance > 2) & (distance < 6)
    sides = (distance > 2) & (distance < 12)
    backgrounds = [
        ring,
        ring & (rows > 0) & (columns < 0),
        sides & (rows == 0),
        sides & (columns == 0),
    ]
    return distance > 2, np.column_stack(backgrounds).astype(np.float32)


@functools.cache
def _near_cells() -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The inner pixels; bells, scaled so that a sum's variance is its mean; and lines."""
    offsets = np.arange(-_DOT_RADIUS, _DOT_RADIUS + 1)
    rows, columns = (one.ravel() for one in np.meshgrid(offsets, offsets, indexing="ij"))
    distance = np.maximum(abs(rows), abs(columns))
    bells = np.exp(-(rows**2 + columns**2)[:, None] / (2 * np.square(_DOT_SIGMAS)))
    bells *= bells.sum(axis=0) / (bells**2).sum(axis=0)
    lines = [
        (abs(across) <= half) & (distance > half)
        for across in (rows - columns, rows + columns, rows, columns)
        for half in (0, 1)
    ]
    return distance <= 2, bells.astype(np.float32), np.column_stack(lines).astype(np.float32)

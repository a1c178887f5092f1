"""Filters and windows of the square matrix, computed on its band."""

from collections.abc import Callable, Iterator

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from hicarn_jax.contacts.band import with_lower

_BLOCK_PIXELS = 1 << 17  # so that a block and its copies stay in the cache
_BLURRED_AT_ONCE = 16  # rows or columns

AxisFilter = Callable[[np.ndarray, int], np.ndarray]


def filtered(values: np.ndarray, along: AxisFilter, radius: int) -> np.ndarray:
    """Applies `along(array, axis)` to the matrix's rows, and then to its columns.

    The filter reaches `radius` bins each way. All that is outside the band counts as zero.
    """
    length, width = values.shape
    stride = width + 2 * radius + 1
    # Read with one item fewer in each row, the band's columns are the matrix's.
    rows = -(-length * stride // (stride - 1))
    flat = np.zeros(rows * (stride - 1), values.dtype)
    band = flat[: length * stride].reshape(length, stride)
    band[:, radius : radius + width] = values
    band[:] = along(band, 1)
    flat = along(flat.reshape(rows, stride - 1), 0).ravel()
    return flat[: length * stride].reshape(length, stride)[:, radius : radius + width]


def box_sums(values: np.ndarray, radius: int) -> np.ndarray:
    """The sum of the square around each pixel. An empty square gives exactly zero."""

    def along(array: np.ndarray, axis: int) -> np.ndarray:
        running = np.moveaxis(np.cumsum(array, axis), axis, 0)
        sums, inner = np.empty_like(running), max(len(running) - radius, 0)
        sums[:inner], sums[inner:] = running[radius:], running[-1]
        sums[radius + 1 :] -= running[: max(inner - 1, 0)]
        return np.moveaxis(sums, 0, axis)

    return filtered(values.astype(np.float64, copy=False), along, radius)


def blur_radius(sigma: float) -> int:
    return int(3 * sigma + 0.5)


def blurred(values: np.ndarray, sigma: float) -> np.ndarray:
    """A Gaussian blur of the symmetric matrix."""
    radius = blur_radius(sigma)
    below = min(2 * radius, values.shape[1] - 1)
    step, span = _BLURRED_AT_ONCE, _BLURRED_AT_ONCE + 2 * radius
    offsets = np.arange(span) - np.arange(step)[:, None] - radius
    bells = np.exp(-0.5 * (offsets / sigma) ** 2) * (abs(offsets) <= radius)
    bells = (bells / bells[0].sum()).astype(values.dtype)

    def along(array: np.ndarray, axis: int) -> np.ndarray:
        """As matrix products, which are several times as fast as SciPy's filter."""
        lines = array.swapaxes(0, axis)
        length = -(-len(lines) // step) * step
        padded = np.zeros_like(lines, shape=(length + 2 * radius, lines.shape[1]))
        padded[radius : radius + len(lines)] = lines
        sums = bells @ sliding_window_view(padded, span, axis=0)[::step].swapaxes(1, 2)
        return sums.reshape(length, -1)[: len(lines)].swapaxes(0, axis)

    return filtered(with_lower(values, below), along, radius)[:, below:]


def row_blocks(length: int, width: int, halo: int) -> Iterator[tuple[slice, slice]]:
    """Cuts a band into blocks: the rows to read, with a halo, and the block's own among them."""
    step = max(_BLOCK_PIXELS // width, 8 * halo, 1)
    for start in range(0, length, step):
        first, stop = max(start - halo, 0), min(start + step, length)
        yield slice(first, min(stop + halo, length)), slice(start - first, stop - first)


def diamond_sums(values: np.ndarray, window: int, *, own_row: bool) -> np.ndarray:
    """For each bin, the sum of the `window` rows before it by the `window` columns after it.

    With `own_row`, the rows end at the bin itself.
    """
    running = np.cumsum(values[:, : 2 * window + 1], axis=1, dtype=np.float64)
    sums = np.zeros(len(values))
    for back in range(not own_row, min(window + (not own_row), len(values))):
        rows = running[: len(values) - back]
        sums[back:] += rows[:, back + window] - rows[:, back]
    return sums

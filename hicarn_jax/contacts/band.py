"""One chromosome's diagonals as a dense array."""

import dataclasses
import functools
from collections.abc import Iterable, Iterator

import numpy as np
from numpy.lib.stride_tricks import as_strided, sliding_window_view

from hicarn_jax.contacts.bins import Pixels

DEPTH_SEPARATION = 100_000

_CHUNK_PIXELS = 1 << 19


@dataclasses.dataclass(frozen=True)
class Band:
    """`counts[i, d]` is the contact of bins `i` and `i + d`; past the end it is zero."""

    counts: np.ndarray
    resolution: int

    def __post_init__(self) -> None:
        if self.counts.ndim != 2 or self.resolution <= 0:
            raise ValueError("a Band is a (bins, diagonals) array with a positive resolution")

    def __len__(self) -> int:
        return len(self.counts)

    @property
    def width(self) -> int:
        return self.counts.shape[1]

    @functools.cached_property
    def mask(self) -> np.ndarray:
        """The bins that have a contact. The others are gaps, or unmappable."""
        return bin_totals(self.counts) > 0

    @property
    def covered(self) -> tuple[int, int]:
        """The first bin with a contact, and the bin after the last."""
        first, last = np.flatnonzero(self.mask)[[0, -1]]
        return int(first), int(last) + 1

    @functools.cached_property
    def depth(self) -> float:
        """The mean count between mappable bins 100 kb apart."""
        nearest = max(1, round(DEPTH_SEPARATION / self.resolution))
        separation = min(nearest, self.width - 1, len(self) - 1)
        pairs = np.count_nonzero(self.mask[: len(self) - separation] & self.mask[separation:])
        return float(self.counts[:, separation].sum(dtype=np.float64) / max(pairs, 1))

    def crop(self, start: int, stop: int) -> "Band":
        """The contacts that lie wholly within bins `start` to `stop`."""
        rows = self.counts[start:stop]
        inside = partners(np.ones(len(rows), bool), self.width)
        return Band(rows * inside, self.resolution)

    def mirrored(self) -> "Band":
        """The same chromosome, read from its other end."""
        return Band(np.ascontiguousarray(upstream(self.counts)[::-1]), self.resolution)

    def square(self) -> np.ndarray:
        """The symmetric matrix. For regions only: it grows with the square of the length."""
        pixels = to_pixels(self.counts)
        matrix = np.zeros((len(self), len(self)), self.counts.dtype)
        matrix[pixels.row, pixels.column] = matrix[pixels.column, pixels.row] = pixels.value
        return matrix

    @classmethod
    def from_square(cls, matrix: np.ndarray, resolution: int, width: int) -> "Band":
        counts = np.zeros((len(matrix), width), np.float32)
        for separation in range(min(width, len(matrix))):
            counts[: len(matrix) - separation, separation] = np.diagonal(matrix, separation)
        return cls(counts, resolution)


def partners(values: np.ndarray, width: int) -> np.ndarray:
    """A view of one value for each bin, such that `[i, d]` is bin `i + d`'s, or zero."""
    return sliding_window_view(np.concatenate([values, np.zeros(width - 1, values.dtype)]), width)


def outer(values: np.ndarray, width: int) -> np.ndarray:
    """The band of the outer product of `values` with itself."""
    return values[:, None] * partners(values, width)


def pixel_weights(weights: np.ndarray, width: int) -> np.ndarray:
    """What balancing multiplies each pixel by. A bad bin, whose weight is NaN, comes out empty."""
    return outer(np.nan_to_num(weights).astype(np.float32), width)


def upstream(counts: np.ndarray) -> np.ndarray:
    """A band seen from its columns: `[j, d]` is the contact of bins `j - d` and `j`."""
    length, width = counts.shape
    padded = np.zeros((length + width - 1, width), counts.dtype)
    padded[width - 1 :] = counts
    row, item = padded.strides
    return as_strided(padded[width - 1 :], counts.shape, (row, item - row), writeable=False)


def with_lower(counts: np.ndarray, diagonals: int) -> np.ndarray:
    """A band that starts `diagonals` below the main one, filled in by symmetry."""
    return np.hstack([upstream(counts[:, : diagonals + 1])[:, :0:-1], counts])


def bin_totals(counts: np.ndarray) -> np.ndarray:
    """The row sums of the symmetric matrix that a band stands for."""
    return counts.sum(axis=1) + upstream(counts)[:, 1:].sum(axis=1)


def to_pixels(counts: np.ndarray, first_bin: int = 0) -> Pixels:
    """The pixels of a band that are not zero. Its first row is bin `first_bin`."""
    length, width = counts.shape
    present = counts != 0
    ids = np.arange(first_bin, first_bin + length + width - 1, dtype=np.int32)
    rows = np.repeat(ids[:length], np.count_nonzero(present, axis=1))
    return Pixels(rows, sliding_window_view(ids, width)[present], counts[present])


def with_band(chunks: Iterable[Pixels], band: Band, span: range) -> Iterator[Pixels]:
    """A chromosome's pixels, with `band` in place of those that it covers."""
    step, done = max(_CHUNK_PIXELS // band.width, 1), span.start

    def rows_until(stop: int, outside: Pixels) -> Iterator[Pixels]:
        for start in range(done, stop, step):
            end = min(start + step, stop)
            inside = to_pixels(band.counts[start - span.start : end - span.start], start)
            bounds = outside.row.searchsorted(np.array([start, end], outside.row.dtype))
            yield _interleaved(inside, outside.where(slice(*bounds)))

    for chunk in (chunk for chunk in chunks if len(chunk.row)):
        outside = (chunk.column - chunk.row >= band.width) | (chunk.column >= span.stop)
        yield from rows_until(chunk.row[-1] + 1, chunk.where(outside))
        done = int(chunk.row[-1]) + 1
    yield from rows_until(span.stop, to_pixels(np.zeros((1, 1), np.float32)))


def _interleaved(near: Pixels, far: Pixels) -> Pixels:
    """Within a row, every far pixel follows every near one; so no sort is needed."""
    if not len(far.row):
        return near
    rows = np.arange(far.row[0], far.row[-1] + 1, dtype=near.row.dtype)
    places = near.row.searchsorted(rows, "right")[far.row - rows[0]] + np.arange(len(far.row))
    is_near = np.ones(len(near.row) + len(far.row), bool)
    is_near[places] = False
    merged = Pixels(*(np.empty(len(is_near), field.dtype) for field in near))
    for both, nears, fars in zip(merged, near, far, strict=True):
        both[is_near], both[places] = nears, fars
    return merged

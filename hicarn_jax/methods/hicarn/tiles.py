"""The paper's 40x40 tiles, cut from a band and put back."""

import dataclasses
from collections.abc import Iterable, Iterator

import numpy as np
from numpy.lib.stride_tricks import as_strided

from hicarn_jax.contacts.band import Band, partners, with_lower

TILE = 40
OVERLAPPING_STRIDE = 28


@dataclasses.dataclass(frozen=True)
class Compaction:
    """Takes unmappable bins out of a band, and puts them back."""

    kept: np.ndarray  # the bins that stay
    length: int

    def apply(self, counts: np.ndarray) -> np.ndarray:
        separation, inside = self._separations(counts.shape[1])
        return np.take_along_axis(counts[self.kept], separation * inside, axis=1) * inside

    def undo(self, compact: np.ndarray) -> np.ndarray:
        separation, inside = self._separations(compact.shape[1])
        counts = np.zeros((self.length, compact.shape[1]), compact.dtype)
        counts[self.kept.repeat(inside.sum(axis=1)), separation[inside]] = compact[inside]
        return counts

    def _separations(self, width: int) -> tuple[np.ndarray, np.ndarray]:
        """Each compact pixel's true separation, and whether the band holds it."""
        separation = partners(self.kept + 1, width) - (self.kept[:, None] + 1)
        return separation, (separation >= 0) & (separation < width)

    @classmethod
    def of(cls, band: Band) -> "Compaction":
        return cls(np.flatnonzero(band.mask).astype(np.int32), len(band))


def cut(counts: np.ndarray, corners: Iterable[tuple[int, int]], reach: int) -> Iterator[np.ndarray]:
    """The tile at each corner (row, column). No column is over `reach` past its row."""
    missing = max(reach + TILE - counts.shape[1], 0)
    matrix = _as_matrix(np.pad(with_lower(counts, TILE), ((0, 0), (0, missing))))
    return (matrix[row : row + TILE, column : column + TILE] for row, column in corners)


class Tiling:
    """Covers the upper triangle of a band; symmetry gives the rest.

    Tiles at a stride under 40 fade into each other. At 40 they are the paper's, and a last
    tile, flush with the end, fills in the bins that the paper drops.
    """

    def __init__(self, length: int, width: int, stride: int) -> None:
        self._length, self._width = length, width
        starts = [*range(0, length - TILE, stride), length - TILE]
        fade = np.sin(np.pi * (np.arange(TILE) + 0.5) / TILE) ** 2 if stride < TILE else 1
        self._windows = {start: np.ones(TILE, np.float32) * fade for start in starts}
        if stride == TILE and len(starts) > 1:
            self._windows[starts[-1]][: starts[-2] + TILE - starts[-1]] = 0
        self.reach = width + TILE - 2
        self.corners = [
            (row, column)
            for index, row in enumerate(starts)
            for column in starts[index : index + self.reach // stride + 2]
            if column - row <= self.reach
        ]

    def paste(self, tiles: Iterable[np.ndarray]) -> np.ndarray:
        """The band that the tiles at `corners` make."""
        sums, weights = np.zeros((2, self._length, self.reach + 2 * TILE), np.float32)
        sum_matrix, weight_matrix = _as_matrix(sums), _as_matrix(weights)
        for (row, column), tile in zip(self.corners, tiles, strict=True):
            window = np.outer(self._windows[row], self._windows[column])
            sum_matrix[row : row + TILE, column : column + TILE] += tile * window
            weight_matrix[row : row + TILE, column : column + TILE] += window
        band = np.s_[:, TILE : TILE + self._width]
        return sums[band] / np.maximum(weights[band], 1e-12)


def _as_matrix(band: np.ndarray) -> np.ndarray:
    """An (n, n) view of a band that starts `TILE` diagonals below the main one.

    It takes no memory, and is only meaningful inside the band.
    """
    row, item = band.strides
    return as_strided(band[:, TILE:], (len(band), len(band)), (row - item, item))

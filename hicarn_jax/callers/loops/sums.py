"""Observed and expected reads in any rectangle of a band, each from four look-ups."""

import numpy as np

REACH = 33  # bins: how far a grid's edge may lie from its pixel

_MARGIN = 2 * REACH


class RectangleSums:
    """A summed-area table, stored by diagonal. All below the main diagonal counts as zero.

    `pixels[d, i]` has the observed and the expected reads of bins `i` and `i + d`.
    """

    def __init__(self, observed: np.ndarray, expected: np.ndarray) -> None:
        self.length, self.width = observed.shape
        self.pixels = np.stack([observed.T, expected.T], axis=-1, dtype=np.float32)
        # An entry sums all that lies above and to the right of its pixel.
        table = np.zeros((self.width + 2 * _MARGIN, self.length + 2 * REACH, 2), np.float32)
        rows = np.zeros_like(table[0])
        for separation in range(self.width - 1, -_MARGIN - 1, -1):
            if separation >= 0:
                rows[REACH:-REACH] += self.pixels[separation]
            at = separation + _MARGIN
            np.add(rows[1:], table[at + 1, :-1], out=table[at, 1:])
        self._table = table
        # As one number, the two are fetched in one look-up.
        self._flat = table.view(np.complex64).ravel()

    def squares(self, radius: int) -> np.ndarray:
        """The sums of the square around each of `pixels`."""

        def corner(down: int, right: int) -> np.ndarray:
            diagonal, row = _MARGIN + right - down, REACH + down
            return self._table[diagonal : diagonal + self.width, row : row + self.length]

        sums = corner(radius, -radius) - corner(-radius - 1, -radius)
        sums -= corner(radius, radius + 1)
        sums += corner(-radius - 1, radius + 1)
        return sums

    def around(self, pixels: np.ndarray, edges: np.ndarray) -> np.ndarray:
        """Observed and expected in a grid around each pixel, as (2, pixels, rows, columns).

        Each cell starts at one of `edges`, an offset in bins, and stops before the next.
        """
        offsets = self._place(edges[:, None] - 1, edges) - self._place(0, 0)
        return self._cells(self._place(*pixels.T)[:, None, None] + offsets)

    def between(self, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
        """As `around`, for grids that each have their own edges, in bins of the band."""
        rows = np.maximum(rows[:, :, None], 0) - 1
        return self._cells(self._place(rows, np.minimum(columns[:, None], rows + self.width)))

    def _place(self, row: np.ndarray | int, column: np.ndarray | int) -> np.ndarray:
        return np.asarray((column - row + _MARGIN) * self._table.shape[1] + row + REACH)

    def _cells(self, places: np.ndarray) -> np.ndarray:
        corners = self._flat.take(places)
        strips = corners[:, 1:] - corners[:, :-1]
        cells = strips[:, :, :-1] - strips[:, :, 1:]
        return np.maximum(np.stack([cells.real, cells.imag]), 0)

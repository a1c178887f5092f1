"""Weights that give every good bin the same total."""

import dataclasses
import logging
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
from scipy import sparse

from hicarn_jax.contacts.contact_map import ContactMap, Weights

_TOLERANCE = 1e-3  # the root mean square departure of the totals from 1
_MAX_ITERATIONS = 200
# cooler's defaults for calling a bin bad.
_MIN_PARTNERS = 10
_MAX_DEVIATIONS = 5

_log = logging.getLogger(__name__)


def balance(
    contacts: ContactMap, like: Weights | None = None, scratch: Path | None = None
) -> Weights:
    """Balances a map in bounded memory, by way of a temporary file in `scratch`.

    `like` gives the bad bins, the conventions and a first guess. Without it, the whole
    genome is balanced less two diagonals, and bins of poor coverage are bad.
    """
    recipe = like or Weights(np.ones(len(contacts.bins)))
    with tempfile.TemporaryDirectory(dir=scratch) as folder:
        matrix = _SpooledMatrix(contacts, recipe, Path(folder) / "matrix")
        start = np.nan_to_num(recipe.values) if like else _well_covered(matrix, contacts)
        if like and like.cis_only:
            _fill_missing_chromosomes(start, matrix, contacts)
        values, error = equalise(matrix.times, start)
    if error > _TOLERANCE:
        _log.warning(
            f"The {contacts.bins.resolution} bp map is too sparse to balance exactly: its bins' "
            f"totals still differ by {error:.1%}."
        )
    return dataclasses.replace(recipe, values=np.where(values > 0, values, np.nan))


def equalise(
    times: Callable[[np.ndarray], np.ndarray], start: np.ndarray
) -> tuple[np.ndarray, float]:
    """Solves `w * times(w) = 1` where `start` is not zero. Also gives the error that is left."""
    weights, error = start.astype(np.float64), 0.0
    for _ in range(_MAX_ITERATIONS):
        totals = weights * times(weights)
        live = totals > 0
        weights[~live] = 0
        error = float(np.sqrt(np.mean((totals[live] - 1) ** 2))) if live.any() else 0.0
        if error < _TOLERANCE:
            break
        # Dividing by the total itself, as ICE does, overshoots: it takes ten times the passes.
        weights[live] /= np.sqrt(totals[live])
    return weights, error


class _SpooledMatrix:
    """The pixels that count towards balancing, uncompressed on disk for quick passes."""

    def __init__(self, contacts: ContactMap, recipe: Weights, path: Path) -> None:
        self._path, self._size = path, len(contacts.bins)
        self._rows: list[slice] = []
        chrom_of_bin = contacts.bins.chrom_of_bin
        with path.open("wb") as file:
            for chunk in contacts.all_pixels():
                keep = (chunk.column - chunk.row >= recipe.ignore_diags) & (chunk.value > 0)
                if recipe.cis_only:
                    keep &= chrom_of_bin[chunk.row] == chrom_of_bin[chunk.column]
                row, column, value = chunk.where(keep)
                if len(row):
                    self._rows.append(slice(row[0], row[-1] + 1))
                    starts = np.searchsorted(row, np.arange(row[0], row[-1] + 2, dtype=row.dtype))
                    # Each block is used twice, once for each triangle.
                    value = value.astype(np.float32)
                    value[row == column] /= 2
                    for array in (value, column.astype(np.int32), starts.astype(np.int32)):
                        np.save(file, array)

    def times(self, vector: np.ndarray, *, as_ones: bool = False) -> np.ndarray:
        product, vector = np.zeros(self._size), vector.astype(np.float32)
        for rows, block in self._blocks():
            if as_ones:
                block.data[:] = 1
            product[rows] += block @ vector
            product += block.T @ vector[rows]
        return product

    def _blocks(self) -> Iterator[tuple[slice, sparse.csr_array]]:
        with self._path.open("rb") as file:
            for rows in self._rows:
                arrays = (np.load(file), np.load(file), np.load(file))
                yield rows, sparse.csr_array(arrays, shape=(rows.stop - rows.start, self._size))


def _well_covered(matrix: _SpooledMatrix, contacts: ContactMap) -> np.ndarray:
    ones = np.ones(len(contacts.bins))
    good = matrix.times(ones, as_ones=True) >= _MIN_PARTNERS
    if not good.any():
        return good * 1.0
    level = np.log(np.where(good, matrix.times(ones), 1))
    for span in contacts.bins.spans.values():
        bins = slice(span.start, span.stop)
        if good[bins].any():
            level[bins] -= np.median(level[bins][good[bins]])
    spread = np.median(np.abs(level[good]))
    return (good & (level >= -_MAX_DEVIATIONS * spread)) * 1.0


def _fill_missing_chromosomes(
    start: np.ndarray, matrix: _SpooledMatrix, contacts: ContactMap
) -> None:
    """Juicer has no vector for a chromosome whose balancing failed. Its bins are not all bad."""
    chrom_of_bin = contacts.bins.chrom_of_bin
    missing = (np.bincount(chrom_of_bin, start) == 0)[chrom_of_bin]
    if missing.any():
        start[missing] = _well_covered(matrix, contacts)[missing]

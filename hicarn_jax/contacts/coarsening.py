"""Sums bins into larger ones: those of a map, of a band, and of balancing weights."""

import dataclasses
from collections.abc import Iterator

import numpy as np

from hicarn_jax.contacts.band import Band, to_pixels
from hicarn_jax.contacts.bins import BinColumn, Bins, Pixels
from hicarn_jax.contacts.contact_map import ContactMap, Weights


class CoarsenedMap(ContactMap):
    """Another map, summed into bins of a multiple of its size."""

    def __init__(self, fine: ContactMap, resolution: int) -> None:
        self._fine, self._parents = fine, _parents(fine.bins, resolution)
        self.path, self.metadata = fine.path, fine.metadata
        self.bins = dataclasses.replace(fine.bins, resolution=resolution)

    def weights(self) -> Weights | None:
        weights = self._fine.weights()
        return weights and coarser_weights(weights, self._fine.bins, self.bins.resolution)

    def column(self, name: str) -> ContactMap | None:
        fine = self._fine.column(name)
        return fine and CoarsenedMap(fine, self.bins.resolution)

    def bin_columns(self) -> dict[str, BinColumn | None]:
        return dict.fromkeys(self._fine.bin_columns())

    def all_pixels(self) -> Iterator[Pixels]:
        return (chunk for chunk in self._summed(self._fine.all_pixels()) if len(chunk.row))

    def _read(self, chrom: str, rows: range, width: int | None) -> Iterator[Pixels]:
        factor = self.bins.resolution // self._fine.bins.resolution
        parts = range(rows.start * factor, rows.stop * factor)
        return self._summed(self._fine.pixels(chrom, rows=parts, width=width and width * factor))

    def _summed(self, chunks: Iterator[Pixels]) -> Iterator[Pixels]:
        unfinished: list[Pixels] = []
        for row, column, value in chunks:
            chunk = Pixels(self._parents[row], self._parents[column], value)
            summed = Pixels.merged([*unfinished, chunk])
            # The next chunk may add to the last row.
            last = np.searchsorted(summed.row, summed.row[-1])
            unfinished = [summed.where(slice(last, None))]
            yield summed.where(slice(last))
        yield from unfinished


def coarser_band(band: Band, factor: int) -> Band:
    """In bins `factor` times the size. Only diagonals that are complete are kept."""
    length, width = -(-len(band) // factor), band.width // factor
    row, column, value = to_pixels(band.counts)
    row, separation = row // factor, column // factor - row // factor
    inside = separation < width
    sums = np.bincount((row * width + separation)[inside], value[inside], length * width)
    return Band(sums.reshape(length, width).astype(np.float32), band.resolution * factor)


def coarser_weights(weights: Weights, fine: Bins, resolution: int) -> Weights:
    """A bin's coverage is the sum of its parts'. It is bad if over half of them are."""
    parents, good = _parents(fine, resolution), np.isfinite(weights.values)
    good_parts = np.bincount(parents, good)
    coverage = np.bincount(parents[good], 1 / weights.values[good], len(good_parts))
    coverage[2 * good_parts < np.bincount(parents)] = np.nan
    return dataclasses.replace(weights, values=1 / coverage)


def _parents(fine: Bins, resolution: int) -> np.ndarray:
    """The larger bin that each bin falls in."""
    coarse = dataclasses.replace(fine, resolution=resolution)
    return coarse.firsts[fine.chrom_of_bin] + fine.places // (resolution // fine.resolution)

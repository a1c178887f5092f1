"""What every reader gives, whatever the file's format."""

import abc
import dataclasses
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from hicarn_jax.common.chroms import chrom_names, match_chrom, plain_name
from hicarn_jax.common.errors import InputError
from hicarn_jax.contacts.band import Band
from hicarn_jax.contacts.bins import Bins, Pixels
from hicarn_jax.contacts.provenance import Enhancement

# Metadata of a map whose file gave no sizes: its chromosomes may go on past their last bins.
SIZES_INFERRED = {"sizes_inferred": True}


@dataclasses.dataclass(frozen=True)
class Weights:
    """A pixel times the `values` of its two bins is balanced. Bad bins are NaN."""

    values: np.ndarray
    cis_only: bool = False
    ignore_diags: int = 2

    def coarsened(self, parents: np.ndarray) -> "Weights":
        """A first guess for coarser bins. One is bad if over half of its parts are."""
        good = np.isfinite(self.values)
        good_parts = np.bincount(parents, good)
        coverage = np.bincount(parents[good], 1 / self.values[good], len(good_parts))
        coverage[2 * good_parts < np.bincount(parents)] = np.nan
        return dataclasses.replace(self, values=1 / coverage)


class ContactMap(abc.ABC):
    """One resolution of a file, read a few rows at a time."""

    path: Path
    bins: Bins
    metadata: dict[str, Any]

    @abc.abstractmethod
    def _read(self, chrom: str, width: int | None) -> Iterator[Pixels]:
        """As `pixels`, unchecked."""

    @abc.abstractmethod
    def weights(self) -> Weights | None:
        """The file's own balancing, if it has any."""

    @property
    def enhancement(self) -> Enhancement | None:
        return Enhancement.from_metadata(self.metadata)

    def select(self, chroms: Iterable[str] | str | None) -> list[str]:
        """The named chromosomes, spelled and ordered as in the file; all if none is named."""
        requested = {match_chrom(name, self.bins.sizes, self.path) for name in chrom_names(chroms)}
        return [chrom for chrom in self.bins.sizes if chrom in requested or not requested]

    def pixels(
        self, chrom: str, *, raw: bool = False, width: int | None = None
    ) -> Iterator[Pixels]:
        """The rows of `chrom`, contacts with later chromosomes included, in genome bins.

        With `raw`, anything but counts of reads is refused. `width` lets the reader skip
        contacts that are that many bins apart or more, or between chromosomes.
        """
        return (self._checked(chunk, chrom, raw) for chunk in self._read(chrom, width))

    def band(self, chrom: str, width: int, *, raw: bool = False) -> Band:
        """The first `width` diagonals."""
        span = self.bins.spans[chrom]
        counts = np.zeros((len(span), width), np.float32)
        for chunk in self._read(chrom, width):
            near = (chunk.column - chunk.row < width) & (chunk.column < span.stop)
            row, column, value = self._checked(chunk.where(near), chrom, raw)
            counts[row - span.start, column - row] = value
        return Band(counts, self.bins.resolution)

    def refuse_enhanced(self) -> None:
        if self.enhancement:
            raise InputError(
                f"{self.path} is already enhanced (by {self.enhancement.model}), so its values "
                "are not reads. Use the raw map that it was made from."
            )

    def _checked(self, pixels: Pixels, chrom: str, raw: bool) -> Pixels:
        check_values(pixels.value, f"{self.path}, {chrom},", raw=raw)
        return pixels


def check_values(values: np.ndarray, where: str, *, raw: bool) -> None:
    if not values.size:
        return
    if not (values.min() >= 0 and np.isfinite(values.max())):
        raise InputError(f"{where} has negative, infinite or NaN values, which are not contacts.")
    if raw and values.dtype.kind == "f" and (fractions := values[values != np.rint(values)]).size:
        raise InputError(
            f"{where} holds values such as {fractions[0]:.6g}, which are not raw counts. Use the "
            "map from before balancing or normalising (`observed NONE` in Juicer, `raw` in "
            "HiC-Pro)."
        )


class CoarsenedMap(ContactMap):
    """Another map, summed into bins of a multiple of its size."""

    def __init__(self, fine: ContactMap, resolution: int) -> None:
        self._fine = fine
        self.path, self.metadata = fine.path, fine.metadata
        self.bins, self._parents = fine.bins.coarsened(resolution)

    def weights(self) -> Weights | None:
        weights = self._fine.weights()
        return weights and weights.coarsened(self._parents)

    def _read(self, chrom: str, width: int | None) -> Iterator[Pixels]:
        factor = self.bins.resolution // self._fine.bins.resolution
        unfinished: list[Pixels] = []
        for row, column, value in self._fine.pixels(chrom, width=width and width * factor):
            if not len(row):
                continue
            chunk = Pixels(self._parents[row], self._parents[column], value)
            summed = Pixels.merged([*unfinished, chunk])
            # The next chunk may add to the last row.
            last = np.searchsorted(summed.row, summed.row[-1])
            unfinished = [summed.where(slice(last, None))]
            yield summed.where(slice(last))
        yield from unfinished


class ResizedMap(ContactMap):
    """Some chromosomes of another map, in its order, each as long as it was or longer."""

    def __init__(self, whole: ContactMap, sizes: Mapping[str, int]) -> None:
        self._whole = whole
        self.path, self.metadata = whole.path, whole.metadata
        self.bins = dataclasses.replace(whole.bins, sizes=dict(sizes))
        self._moved = np.full(len(whole.bins), -1, np.int32)
        for chrom, span in self.bins.spans.items():
            old = whole.bins.spans[chrom]
            self._moved[old.start : old.stop] = np.arange(len(old)) + span.start

    def weights(self) -> Weights | None:
        if not (weights := self._whole.weights()):
            return None
        values, kept = np.full(len(self.bins), np.nan), self._moved >= 0
        values[self._moved[kept]] = weights.values[kept]
        return dataclasses.replace(weights, values=values) if np.isfinite(values).any() else None

    def _read(self, chrom: str, width: int | None) -> Iterator[Pixels]:
        for row, column, value in self._whole._read(chrom, width):
            moved = Pixels(self._moved[row], self._moved[column], value)
            yield moved.where(moved.column >= 0)


def only_chroms(contacts: ContactMap, chroms: Iterable[str] | str | None) -> ContactMap:
    """The map without the chromosomes that are not named. With none named, it is unchanged."""
    sizes = {chrom: contacts.bins.sizes[chrom] for chrom in contacts.select(chroms)}
    return contacts if sizes == contacts.bins.sizes else ResizedMap(contacts, sizes)


def lengthened(contacts: ContactMap, others: Iterable[ContactMap]) -> ContactMap:
    """A map that does not know its chromosomes' ends takes the longest among `others`."""
    if not SIZES_INFERRED.keys() & contacts.metadata.keys():
        return contacts
    known = [{plain_name(c): size for c, size in one.bins.sizes.items()} for one in others]
    sizes = {
        chrom: max([size, *(one.get(plain_name(chrom), 0) for one in known)])
        for chrom, size in contacts.bins.sizes.items()
    }
    return contacts if sizes == contacts.bins.sizes else ResizedMap(contacts, sizes)

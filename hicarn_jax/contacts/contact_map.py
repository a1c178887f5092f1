"""What every reader gives, whatever the file's format."""

import abc
import dataclasses
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import numpy as np

from hicarn_jax.common.chroms import match_chrom
from hicarn_jax.common.errors import InputError
from hicarn_jax.contacts.band import Band, outer
from hicarn_jax.contacts.bins import Bins, Pixels
from hicarn_jax.contacts.provenance import Enhancement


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
        names = chroms.split(",") if isinstance(chroms, str) else list(chroms or ())
        wanted = {match_chrom(str(name), self.bins.sizes, self.path) for name in names if name}
        return [chrom for chrom in self.bins.sizes if chrom in wanted or not wanted]

    def pixels(
        self, chrom: str, *, raw: bool = False, width: int | None = None
    ) -> Iterator[Pixels]:
        """The rows of `chrom`, contacts with later chromosomes included, in genome bins.

        With `raw`, anything but counts of reads is refused. `width` lets the reader skip
        contacts that are that many bins apart or more, or between chromosomes.
        """
        return (self._checked(chunk, chrom, raw) for chunk in self._read(chrom, width))

    def band(self, chrom: str, width: int, *, raw: bool = False, balanced: bool = False) -> Band:
        """The first `width` diagonals. `balanced` applies the weights; bad bins become empty."""
        span = self.bins.spans[chrom]
        counts = np.zeros((len(span), width), np.float32)
        for chunk in self._read(chrom, width):
            near = (chunk.column - chunk.row < width) & (chunk.column < span.stop)
            row, column, value = self._checked(chunk.where(near), chrom, raw)
            counts[row - span.start, column - row] = value
        if balanced:
            weights = self.weights()
            if weights is None:
                raise InputError(f"{self.path} has no weights. Add them with `cooler balance`.")
            counts *= outer(np.nan_to_num(weights.values[span.start : span.stop]), width)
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

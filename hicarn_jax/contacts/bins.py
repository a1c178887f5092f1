"""A genome cut into bins of one size, and sparse counts on those bins."""

import dataclasses
import functools
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from hicarn_jax.common.errors import InputError


@dataclasses.dataclass(frozen=True)
class Bins:
    """Bins are numbered along the genome, in the order of `sizes`."""

    sizes: Mapping[str, int]
    resolution: int
    assembly: str = "unknown"

    @functools.cached_property
    def spans(self) -> dict[str, range]:
        """The bin numbers of each chromosome."""
        spans, start = {}, 0
        for chrom, size in self.sizes.items():
            spans[chrom] = range(start, start + -(-size // self.resolution))
            start = spans[chrom].stop
        return spans

    @functools.cached_property
    def chrom_of_bin(self) -> np.ndarray:
        """For each bin, the index of its chromosome."""
        lengths = [len(span) for span in self.spans.values()]
        return np.repeat(np.arange(len(lengths), dtype=np.int32), lengths)

    @functools.cached_property
    def firsts(self) -> np.ndarray:
        """For each chromosome, the number of its first bin."""
        return np.array([span.start for span in self.spans.values()], np.int32)

    @functools.cached_property
    def places(self) -> np.ndarray:
        """For each bin, its number within its chromosome."""
        return np.arange(len(self), dtype=np.int32) - self.firsts[self.chrom_of_bin]

    def __len__(self) -> int:
        return next(reversed(self.spans.values()), range(0)).stop

    def locus(self, number: int) -> str:
        """Where a bin starts, for a message."""
        chrom, span = next(item for item in self.spans.items() if number in item[1])
        return f"{chrom}:{(number - span.start) * self.resolution}"


class BinColumn(NamedTuple):
    """A value for each bin that a cooler holds beside its weights, such as GC content."""

    values: np.ndarray
    attributes: Mapping[str, Any]


def varying_bins(path: Path) -> InputError:
    return InputError(
        f"{path} has bins of varying size, such as restriction fragments. Rebin the pairs at one "
        "size with `cooler cload`, or give the .pairs file itself."
    )


class Pixels(NamedTuple):
    """Whole rows of a map's upper triangle, sorted by row and then by column."""

    row: np.ndarray
    column: np.ndarray
    value: np.ndarray

    def where(self, keep: np.ndarray | slice) -> "Pixels":
        return Pixels(self.row[keep], self.column[keep], self.value[keep])

    @classmethod
    def merged(cls, parts: Iterable["Pixels"]) -> "Pixels":
        """All of `parts` in order, with the values of one pixel added up."""
        pixels = cls(*(np.concatenate(field) for field in zip(*parts, strict=True)))
        key = pixels.row.astype(np.int64) << 32 | pixels.column
        # A stable sort merges runs that are already in order, in linear time.
        order = np.argsort(key, kind="stable")
        pixels = pixels.where(order)
        first = np.diff(key[order], prepend=-1) > 0
        if first.all():
            return pixels
        starts = np.flatnonzero(first)
        wide = np.result_type(pixels.value, np.int64)
        sums = np.add.reduceat(pixels.value, starts, dtype=wide)
        return cls(pixels.row[starts], pixels.column[starts], sums)

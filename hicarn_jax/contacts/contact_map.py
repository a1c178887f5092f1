"""What every reader gives, whatever the file's format."""

import abc
import dataclasses
import functools
import json
import logging
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any, ClassVar

import numpy as np

from hicarn_jax.common.chroms import chrom_names, match_chrom, plain_name
from hicarn_jax.common.errors import InputError
from hicarn_jax.contacts.band import Band
from hicarn_jax.contacts.bins import BinColumn, Bins, Pixels
from hicarn_jax.contacts.flatness import are_inverted
from hicarn_jax.contacts.provenance import Enhancement

# Metadata of a map whose file gave no sizes: its chromosomes may go on past their last bins.
SIZES_INFERRED = {"sizes_inferred": True}

_LARGEST_VALUE = 2.0**53  # past which a float no longer counts

_log = logging.getLogger(__name__)


@dataclasses.dataclass(frozen=True)
class Weights:
    """A pixel times the `values` of its two bins is balanced. Bad bins are NaN."""

    # In order of preference. As a rule they divide.
    JUICER_NAMES: ClassVar = ("SCALE", "KR", "ICE", "GW_SCALE", "GW_KR", "GW_ICE", "VC_SQRT", "VC")

    values: np.ndarray
    cis_only: bool = False
    ignore_diags: int = 2
    name: str = "weight"

    @classmethod
    def named(cls, name: str, stored: np.ndarray, divisive: bool = True) -> "Weights":
        """A file's column or vector, by the conventions of the program that uses its name."""
        values = np.where(np.isfinite(stored) & (stored > 0), stored, np.nan).astype(np.float64)
        juicers = name in cls.JUICER_NAMES
        cis_only = juicers and not name.startswith("GW")
        return cls(1 / values if divisive else values, cis_only, 0 if juicers else 2, name)


class ContactMap(abc.ABC):
    """One resolution of a file, read a few rows at a time.

    Attributes:
        path: Its file.
        bins: Its chromosomes' `sizes`, and its `resolution`.
        metadata: What the file says about itself.
    """

    path: Path
    bins: Bins
    metadata: dict[str, Any]

    @abc.abstractmethod
    def _read(self, chrom: str, rows: range, width: int | None) -> Iterator[Pixels]:
        """As `pixels`, unchecked, and perhaps with other rows too."""

    def _stored_weights(self) -> Iterable[Weights]:
        """In order of preference, and in the direction that the file claims."""
        return ()

    def weights(self) -> Weights | None:
        """The file's own balancing, if it has any, in the direction that flattens its rows."""
        return self._weights

    def column(self, name: str) -> "ContactMap | None":
        """The same map with another column of a cooler's pixels as its values, if it has one."""
        return None

    def bin_columns(self) -> dict[str, BinColumn | None]:
        """A cooler's further columns. None stands for one of pixels, or of other bins."""
        return {}

    @functools.cached_property
    def _weights(self) -> Weights | None:
        for stored in self._stored_weights():
            if np.isnan(stored.values).all():
                _log.warning(f"{self.path}: its `{stored.name}` masks every bin, and is not used.")
            elif are_inverted(stored.values, stored.ignore_diags, self.bins, self.band):
                _log.info(f"{self.path}: its `{stored.name}` is stored inverted, and is turned.")
                return dataclasses.replace(stored, values=1 / stored.values)
            else:
                return stored
        return None

    @property
    def enhancement(self) -> Enhancement | None:
        return Enhancement.from_metadata(self.metadata)

    def select(self, chroms: Iterable[str] | str | None) -> list[str]:
        """The named chromosomes, spelled and ordered as in the file; all if none is named."""
        requested = {match_chrom(name, self.bins.sizes, self.path) for name in chrom_names(chroms)}
        return [chrom for chrom in self.bins.sizes if chrom in requested or not requested]

    def pixels(
        self, chrom: str, *, raw: bool = False, width: int | None = None, rows: range | None = None
    ) -> Iterator[Pixels]:
        """The rows of `chrom`, contacts with later chromosomes included, in genome bins.

        With `raw`, anything but counts of reads is refused. `width` lets the reader skip
        contacts that are that many bins apart or more, or between chromosomes. `rows` are
        counted from the chromosome's start. No chunk is empty, and none may be changed.
        """
        return (self._checked(chunk, chrom, raw) for chunk in self._chunks(chrom, rows, width))

    def all_pixels(self) -> Iterator[Pixels]:
        """The whole genome. A chunk may span chromosomes, so many contigs cost no more."""
        return (chunk for chrom in self.bins.sizes for chunk in self.pixels(chrom))

    def band(self, chrom: str, width: int, *, raw: bool = False, rows: range | None = None) -> Band:
        """The first `width` diagonals of a chromosome, or of the square of its bins `rows`."""
        span = self._span(chrom, rows)
        counts = np.zeros((len(span), width), np.float32)
        for chunk in self._chunks(chrom, rows, width):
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

    def _span(self, chrom: str, rows: range | None) -> range:
        span = self.bins.spans[chrom]
        return span if rows is None else span[rows.start : rows.stop]

    def _chunks(self, chrom: str, rows: range | None, width: int | None) -> Iterator[Pixels]:
        span, first = self._span(chrom, rows), self.bins.spans[chrom].start
        own = range(span.start - first, span.stop - first)
        for chunk in self._read(chrom, own, width) if span else ():
            # Bounds of another type would have all the rows converted.
            start, stop = chunk.row.searchsorted(np.array([span.start, span.stop], chunk.row.dtype))
            if start < stop:
                yield chunk.where(slice(start, stop))

    def _checked(self, pixels: Pixels, chrom: str, raw: bool) -> Pixels:
        check_values(pixels.value, f"{self.path}, {chrom},", raw=raw)
        return pixels


def check_values(values: np.ndarray, where: str, *, raw: bool) -> None:
    if not values.size:
        return
    if not (values.min() >= 0 and np.isfinite(values.max())):
        raise InputError(f"{where} has negative, infinite or NaN values, which are not contacts.")
    if values.max() > _LARGEST_VALUE:
        raise InputError(f"{where} holds {values.max():.3g}, which is too large to be a contact.")
    if raw and values.dtype.kind == "f" and (fractions := values[values != np.rint(values)]).size:
        raise InputError(
            f"{where} holds values such as {fractions[0]:.6g}, which are not raw counts. Use the "
            "map from before balancing or normalising (`observed NONE` in Juicer, `raw` in "
            "HiC-Pro)."
        )


def parse_metadata(text: Any) -> dict[str, Any]:
    """Ours is a JSON object. Other programs may leave anything in its place."""
    try:
        metadata = json.loads(text)
    except (TypeError, ValueError):
        return {}
    return metadata if isinstance(metadata, dict) else {}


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
        values = np.full(len(self.bins), np.nan)
        values[self._moved[self._moved >= 0]] = weights.values[self._moved >= 0]
        return dataclasses.replace(weights, values=values) if np.isfinite(values).any() else None

    def column(self, name: str) -> ContactMap | None:
        whole = self._whole.column(name)
        return whole and ResizedMap(whole, self.bins.sizes)

    def bin_columns(self) -> dict[str, BinColumn | None]:
        kept = self._moved >= 0
        return {
            name: one._replace(values=one.values[kept])
            if one and kept.sum() == len(self.bins)
            else None
            for name, one in self._whole.bin_columns().items()
        }

    def _read(self, chrom: str, rows: range, width: int | None) -> Iterator[Pixels]:
        for row, column, value in self._whole._chunks(chrom, rows, width):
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

"""Pixels that arrive in any order, sorted on disk so that memory stays bounded.

Ours, because it bins pairs over twice as fast as `cooler cload`, and faster than by way of
hictkpy's writer (python -m benchmarks.files). Both also need the chromosomes' sizes first, which
dumps do not give, and add up a pixel that is listed in both triangles.
"""

import collections
import logging
import tempfile
import threading
import weakref
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, NoReturn

import numpy as np

from hicarn_jax.common.errors import InputError
from hicarn_jax.contacts.bins import Bins, Pixels
from hicarn_jax.contacts.contact_map import ContactMap, Weights, check_values
from hicarn_jax.contacts.limits import check_bins

BLOCK_ROWS = 1024

_RECORD = np.dtype([("row", "i8"), ("column", "i8"), ("value", "f8"), ("mirrored", "?")])
_BIN_BITS = 32

_log = logging.getLogger(__name__)


def places(chrom: np.ndarray | int, bins: np.ndarray) -> np.ndarray:
    """A chromosome's index and a bin of it in one number, for when sizes are not yet known."""
    return (np.asarray(chrom, np.int64) << _BIN_BITS) + bins.astype(np.int64)


def _parted(place: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    return place >> _BIN_BITS, place & ((1 << _BIN_BITS) - 1)


class Spool:
    """A temporary file of pixels, grouped by blocks of rows of the upper triangle."""

    def __init__(self, source: Path) -> None:
        self.source, self.missing = source, 0
        self.lengths: dict[int, int] = collections.defaultdict(int)  # bins seen, by chromosome
        self._runs: dict[int, dict[int, list[tuple[int, int]]]] = collections.defaultdict(dict)
        self._file = tempfile.TemporaryFile()  # noqa: SIM115
        weakref.finalize(self, self._file.close)
        self._reading = threading.Lock()

    def __bool__(self) -> bool:
        return bool(self._runs)

    def add(self, first: np.ndarray, second: np.ndarray, values: np.ndarray) -> None:
        """Takes `places` in either order. NaN, which balancing leaves in bad bins, is empty."""
        self._note_lengths(np.concatenate([first, second]))
        self.missing += int(np.isnan(values).sum())
        kept = np.flatnonzero((values != 0) & ~np.isnan(values))
        order = kept[np.argsort(np.minimum(first, second)[kept])]
        first, second, values = first[order], second[order], values[order]
        check_values(values, str(self.source), raw=False)
        records = np.empty(len(values), _RECORD)
        records["row"], records["column"] = np.minimum(first, second), np.maximum(first, second)
        records["value"], records["mirrored"] = values, first > second
        blocks = records["row"] // BLOCK_ROWS
        starts = np.flatnonzero(np.diff(blocks, prepend=-1))
        for block, run in zip(blocks[starts].tolist(), np.split(records, starts)[1:], strict=True):
            runs = self._runs[block * BLOCK_ROWS >> _BIN_BITS].setdefault(block, [])
            runs.append((self._file.tell(), run.nbytes))
            try:
                self._file.write(run.view(np.uint8).data)
                self._file.flush()
            except OSError as error:
                raise InputError(
                    f"cannot sort {self.source} in {tempfile.gettempdir()}: {error.strerror}. Set "
                    "TMPDIR to a folder with more room."
                ) from error

    def blocks(self, chrom: int) -> Iterator[np.ndarray]:
        """One chromosome's records, a block of rows at a time."""
        for _, runs in sorted(self._runs.get(chrom, {}).items()):
            with self._reading:
                data = b"".join(self._run(*run) for run in runs)
            yield np.frombuffer(data, _RECORD)

    def _run(self, position: int, size: int) -> bytes:
        self._file.seek(position)
        return self._file.read(size)

    def _note_lengths(self, seen: np.ndarray) -> None:
        chroms, bins = _parted(seen)
        lengths = np.zeros(chroms.max(initial=0) + 1, np.int64)
        np.maximum.at(lengths, chroms, bins + 1)
        for chrom in np.flatnonzero(lengths).tolist():
            self.lengths[chrom] = max(self.lengths[chrom], int(lengths[chrom]))


class SpooledMap(ContactMap):
    """A map from a format with no index. The spool numbers chromosomes as `bins` orders them.

    A pixel may be listed in either triangle, or in both. With `summed`, repeats add up.
    """

    def __init__(
        self,
        spool: Spool,
        bins: Bins,
        *,
        metadata: Mapping[str, Any] | None = None,
        weights: Weights | None = None,
        summed: bool = False,
    ) -> None:
        if not spool:
            raise InputError(f"{spool.source} has no contacts.")
        if spool.missing:
            _log.warning(f"{spool.source}: taking {spool.missing:,} missing values to be empty.")
        check_bins(len(bins), bins.resolution)
        self.path, self.bins, self.metadata = spool.source, bins, dict(metadata or {})
        self._spool, self._given, self._summed = spool, weights, summed
        self._numbers = {chrom: number for number, chrom in enumerate(bins.sizes)}

    def _stored_weights(self) -> list[Weights]:
        return [self._given] if self._given else []

    def _read(self, chrom: str, rows: range, width: int | None) -> Iterator[Pixels]:
        for records in self._spool.blocks(self._numbers[chrom]):
            row, column = (self._genome_bins(records[end]) for end in ("row", "column"))
            pixels = Pixels(row, column, records["value"])
            if self._summed:
                yield Pixels.merged([pixels])
            else:
                yield self._each_once(pixels, records["mirrored"])

    def _genome_bins(self, place: np.ndarray) -> np.ndarray:
        chroms, bins = _parted(place)
        return self.bins.firsts[chroms] + bins.astype(np.int32)

    def _each_once(self, pixels: Pixels, mirrored: np.ndarray) -> Pixels:
        key = pixels.row.astype(np.int64) << 33 | pixels.column.astype(np.int64) << 1 | mirrored
        order = np.argsort(key, kind="stable")
        key, pixels = key[order], pixels.where(order)
        if (repeated := np.diff(key, prepend=-1) == 0).any():
            self._refuse(pixels.where(repeated), "twice. Keep one chromosome of one map in a file")
        echo = np.diff(key >> 1, prepend=-1) == 0
        # Balanced values are often rounded differently on the two sides.
        unequal = echo & ~np.isclose(pixels.value, np.roll(pixels.value, 1), rtol=1e-4)
        if unequal.any():
            reason = "with one value above the diagonal and another below it. It must be symmetric"
            self._refuse(pixels.where(unequal), reason)
        return pixels.where(~echo)

    def _refuse(self, pixels: Pixels, reason: str) -> NoReturn:
        first, second = (self.bins.locus(int(ends[0])) for ends in (pixels.row, pixels.column))
        raise InputError(f"{self.path} lists the contact of {first} and {second} {reason}.")

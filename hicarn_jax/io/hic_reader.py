"""Reads Juicer's .hic files."""

import contextlib
import struct
import threading
from collections.abc import Iterator
from pathlib import Path

import hictkpy
import numpy as np

from hicarn_jax.common.errors import InputError, damaged, listing
from hicarn_jax.contacts.bins import Bins, Pixels
from hicarn_jax.contacts.contact_map import ContactMap, Weights, parse_metadata
from hicarn_jax.contacts.limits import check_bins
from hicarn_jax.io.hic_layout import stored_pairs

METADATA_ATTRIBUTE = "metadata"

_CHUNK_ROWS = 2000


def hic_resolutions(path: Path, part: str = "") -> list[int]:
    """All of them, or the one that `part` names as it would in an .mcool."""
    with _reading(path):
        sizes = [int(resolution) for resolution in hictkpy.MultiResFile(path).resolutions()]
    named = [size for size in sizes if part.strip("/") in ("", f"resolutions/{size}")]
    if not named:
        raise InputError(f"{path} has no map at {part}. Its resolutions are {listing(sizes, 12)}.")
    return named


class HicMap(ContactMap):
    def __init__(self, path: Path, resolution: int) -> None:
        self.path = path
        # hictkpy frees the GIL while it reads, yet all its readers of a file share one position.
        self._lock = threading.Lock()
        with _reading(path):
            self._file = hictkpy.File(path, resolution)
            attributes = hictkpy.MultiResFile(path).attributes()
            names = list(self._file.chromosomes(include_ALL=True))
            # Asking for every pair would take time in the square of the number of scaffolds.
            self._partners: dict[str, list[str]] = {name: [] for name in names}
            for first, second in sorted(stored_pairs(path)):
                self._partners[names[first]].append(names[second])
        self.bins = Bins(self._file.chromosomes(), resolution, attributes["assembly"])
        check_bins(len(self.bins), resolution)
        if not any(self._partners[chrom] for chrom in self.bins.sizes):
            raise InputError(f"{path} has no contacts.")
        self.metadata = parse_metadata(attributes.get(METADATA_ATTRIBUTE))

    def _stored_weights(self) -> Iterator[Weights]:
        with self._lock, _reading(self.path):
            available = self._file.avail_normalizations()
        for name in (name for name in Weights.JUICER_NAMES if name in available):
            with self._lock, _reading(self.path):
                divisors = np.asarray(self._file.weights(name, divisive=True))
            yield Weights.named(name, divisors)

    def _read(self, chrom: str, rows: range, width: int | None) -> Iterator[Pixels]:
        others = [other for other in self._partners[chrom] if other == chrom or not width]
        size = self.bins.resolution
        for first in rows[::_CHUNK_ROWS] if others else ():
            start, end = first * size, min(first + _CHUNK_ROWS, rows.stop) * size
            reach = end + width * size if width else None
            own = self._interval(chrom, start, end)
            columns = [self._interval(o, start if o == chrom else 0, reach) for o in others]
            yield Pixels.merged([self._fetch(own, interval) for interval in columns])

    def _interval(self, chrom: str, start: int, end: int | None) -> str:
        size = self.bins.sizes[chrom]
        return f"{chrom}\t{start}\t{min(end or size, size)}"

    def _fetch(self, rows: str, columns: str) -> Pixels:
        with self._lock, _reading(self.path):
            table = self._file.fetch(
                rows, columns, count_type="float32", query_type="BED"
            ).to_arrow()
        row, column, value = (table[name].to_numpy() for name in ("bin1_id", "bin2_id", "count"))
        return Pixels(row.astype(np.int32), column.astype(np.int32), value)


@contextlib.contextmanager
def _reading(path: Path) -> Iterator[None]:
    try:
        yield
    except (RuntimeError, struct.error) as error:
        raise damaged(path, error) from error

"""Reads .cool and .mcool files, with h5py alone: importing cooler also loads pandas and SciPy."""

import contextlib
import functools
import posixpath
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import h5py
import numpy as np
from isal import isal_zlib

from hicarn_jax.common.errors import InputError, damaged, listing
from hicarn_jax.contacts.bins import BinColumn, Bins, Pixels, varying_bins
from hicarn_jax.contacts.coarsening import CoarsenedMap
from hicarn_jax.contacts.contact_map import ContactMap, Weights, check_values, parse_metadata
from hicarn_jax.contacts.limits import check_bins
from hicarn_jax.io.hdf5_columns import read_column
from hicarn_jax.io.spool import Spool, SpooledMap, places

CHUNK_PIXELS = 1 << 19

_TABLES = ("chroms", "bins", "pixels", "indexes")
_OWN_COLUMNS = ("chrom", "start", "end", "weight", "bin1_id", "bin2_id", "count")


def cool_groups(path: Path, group: str = "") -> dict[int, str]:
    """The HDF5 group of each resolution in a file, or of `group` alone."""
    with _opened(path, "/") as root:
        found = dict(_bin_sizes(root, "/"))
    if not found:
        raise InputError(
            f"{path} is an HDF5 file with no cooler in it. If it is HiCExplorer's .h5, convert "
            "it with `hicConvertFormat --outputFormat cool`."
        )
    names = [name for name in found if not group or name.strip("/") == group.strip("/")]
    if not names:
        raise InputError(f"{path} has no map at {group}. It has {listing(found)}.")
    if not (fixed := [name for name in names if found[name]]):
        raise varying_bins(path)
    groups = {found[name]: name for name in fixed}
    if len(groups) < len(fixed):
        raise InputError(f"{path} holds several samples. Name one, as in {path}::{fixed[0]}.")
    return groups


def _bin_sizes(group: h5py.Group, name: str) -> Iterator[tuple[str, int]]:
    """Each cooler's name and bin size, which is 0 if it varies."""
    # By the links' names: `group.name` is the name in the file that a link leads to.
    if all(table in group for table in _TABLES):
        size = _text(group.attrs.get("bin-size"))
        yield name, int(size) if size.isdecimal() else 0
    for key in (key for key in group if key not in _TABLES):
        if isinstance(child := group.get(key), h5py.Group):
            yield from _bin_sizes(child, posixpath.join(name, key))
        elif child is None and isinstance(link := group.get(key, getlink=True), h5py.ExternalLink):
            raise InputError(
                f"{group.file.filename} links to {link.filename}, which is missing. Put that "
                "file beside it."
            )


def _text(attribute: Any) -> str:
    """HiCMatrix 8 to 12 wrote bytes."""
    return attribute.decode(errors="replace") if isinstance(attribute, bytes) else str(attribute)


@contextlib.contextmanager
def _opened(path: Path, group: str) -> Iterator[h5py.Group]:
    try:
        with h5py.File(path) as file:
            yield file[group]
    except (OSError, KeyError, RuntimeError, isal_zlib.error) as error:  # type: ignore[misc]
        raise damaged(path, error) from error


class CoolMap(ContactMap):
    def __init__(self, path: Path, group: str, resolution: int, values: str = "count") -> None:
        self.path, self._group, self._values = path, group, values
        with _opened(path, group) as file:
            names, lengths = file["chroms/name"].asstr("utf-8")[:], file["chroms/length"][:]
            assembly = _text(file.attrs.get("genome-assembly") or "unknown")
            self.bins = Bins(dict(zip(names, lengths.tolist(), strict=True)), resolution, assembly)
            check_bins(len(self.bins), resolution)
            self.metadata = parse_metadata(file.attrs.get("metadata"))
            self._square = _text(file.attrs.get("storage-mode")) == "square"
            self._row_starts = file["indexes/bin1_offset"][:].astype(np.int64)
            if values not in file["pixels"]:
                raise InputError(f"{path} has no `{values}` column of pixels.")
        if len(self._row_starts) != len(self.bins) + 1:
            raise varying_bins(path)
        if not self._row_starts[-1]:
            raise InputError(f"{path} has no contacts.")
        # Blocks of whole rows. The last one read is kept: thousands of contigs may share it.
        marks = np.arange(0, self._row_starts[-1], CHUNK_PIXELS)
        self._edges = np.union1d(self._row_starts.searchsorted(marks, "right") - 1, len(self.bins))
        self._last: dict[int, Pixels] = {}

    def column(self, name: str) -> ContactMap | None:
        folder, own = posixpath.dirname(self._group), self.bins.resolution
        top = folder if folder.endswith("/resolutions") else self._group
        with _opened(self.path, "/") as root:
            levels = {
                size: group
                for group, size in _bin_sizes(root[top], top)
                if size and own % size == 0 and name in root[group]["pixels"]
            }
        if not levels:
            return None
        found = CoolMap(self.path, levels[max(levels)], max(levels), name)
        return found if own in levels else CoarsenedMap(found, own)

    def bin_columns(self) -> dict[str, BinColumn | None]:
        with _opened(self.path, self._group) as file:
            columns = dict.fromkeys(file["pixels"]) | dict(file["bins"])
            return {
                name: None if one is None else BinColumn(one[:], dict(one.attrs))
                for name, one in columns.items()
                if name not in _OWN_COLUMNS
            }

    def _stored_weights(self) -> Iterator[Weights]:
        for name in ("weight", *Weights.JUICER_NAMES):
            with _opened(self.path, self._group) as file:
                if name not in file["bins"]:
                    continue
                values, about = file["bins"][name][:], dict(file["bins"][name].attrs)
            usual = Weights.named(name, values, about.get("divisive_weights", name != "weight"))
            cis_only = bool(about.get("cis_only", usual.cis_only))
            ignore_diags = int(about.get("ignore_diags", usual.ignore_diags))
            yield Weights(usual.values, cis_only, ignore_diags, name)

    def all_pixels(self) -> Iterator[Pixels]:
        if self._square:
            yield from self._folded.all_pixels()
            return
        for block in map(self._block, range(len(self._edges) - 1)):
            check_values(block.value, str(self.path), raw=False)
            yield block

    def _read(self, chrom: str, rows: range, width: int | None) -> Iterator[Pixels]:
        if self._square:
            return self._folded.pixels(chrom, rows=rows)
        start = self.bins.spans[chrom].start
        first, last = self._edges.searchsorted([start + rows.start, start + rows[-1]], "right") - 1
        return map(self._block, range(max(first, 0), last + 1))

    def _block(self, number: int) -> Pixels:
        if (block := self._last.get(number)) is not None:
            return block
        first, stop = self._edges[number : number + 2]
        starts = self._row_starts[first : stop + 1]
        with _opened(self.path, self._group) as file:
            column, value = (
                read_column(file["pixels"][name], starts[0], starts[-1])
                for name in ("bin2_id", self._values)
            )
        if len(value) < starts[-1] - starts[0] or column.max() >= len(self.bins):
            raise damaged(self.path, ValueError("its pixels do not match its index"))
        # The index gives the rows, which saves inflating a third of the file.
        row = np.arange(first, stop, dtype=np.int32).repeat(np.diff(starts))
        block = Pixels(row, column.astype(np.int32, copy=False), value)
        # cooler does not always check that a row is sorted, with each pixel once.
        if ((column[1:] <= column[:-1]) & (row[1:] == row[:-1])).any():
            block = Pixels.merged([block])
        if not self._square and (column < row).any():
            raise InputError(f"{self.path} claims an upper triangle, but has pixels below it.")
        for field in block:
            field.flags.writeable = False
        self._last = {number: block}
        return block

    @functools.cached_property
    def _folded(self) -> ContactMap:
        """A map stored as a square may fill either triangle, or both."""
        spool, located = Spool(self.path), places(self.bins.chrom_of_bin, self.bins.places)
        for row, column, value in map(self._block, range(len(self._edges) - 1)):
            spool.add(located[row], located[column], value)
        return SpooledMap(spool, self.bins)

"""Reads .cool and .mcool files, with h5py alone: importing cooler also loads pandas and SciPy."""

import contextlib
import json
from collections.abc import Iterator
from pathlib import Path

import h5py
import numpy as np
from isal import isal_zlib

from hicarn_jax.common.errors import InputError, damaged, listing
from hicarn_jax.contacts.bins import Bins, Pixels, varying_bins
from hicarn_jax.contacts.contact_map import ContactMap, Weights
from hicarn_jax.contacts.limits import check_bins
from hicarn_jax.io.hdf5_columns import read_column

CHUNK_PIXELS = 1 << 19

# In order of preference. All but the first come from .hic files, and divide.
_WEIGHT_COLUMNS = ("weight", "SCALE", "KR", "ICE", "VC_SQRT", "VC")


def cool_groups(path: Path, group: str = "") -> dict[int, str]:
    """The HDF5 group of each resolution in a file, or of `group` alone."""
    with _opened(path, "/") as root:
        found = dict(_bin_sizes(root))
    if not found:
        raise InputError(
            f"{path} is an HDF5 file with no cooler in it. If it is HiCExplorer's .h5, convert "
            "it with `hicConvertFormat --outputFormat cool`."
        )
    names = [name for name in found if not group or name.strip("/") == group.strip("/")]
    if not names:
        raise InputError(f"{path} has no map at {group}. It has {listing(found)}.")
    groups = {found[name]: name for name in names}
    if 0 in groups:
        raise varying_bins(path)
    if len(groups) < len(names):
        raise InputError(f"{path} holds several samples. Name one, as in {path}::{names[0]}.")
    return groups


def _bin_sizes(group: h5py.Group) -> Iterator[tuple[str, int]]:
    """Each cooler's name and bin size, which is 0 if it varies."""
    if group.attrs.get("format") == "HDF5::Cooler":
        size = str(group.attrs.get("bin-size"))
        yield group.name, int(size) if size.isdecimal() else 0
    for child in group.values():
        if isinstance(child, h5py.Group):
            yield from _bin_sizes(child)


@contextlib.contextmanager
def _opened(path: Path, group: str) -> Iterator[h5py.Group]:
    try:
        with h5py.File(path) as file:
            yield file[group]
    except (OSError, KeyError, isal_zlib.error) as error:  # type: ignore[misc]
        raise damaged(path, error) from error


def _metadata(group: h5py.Group) -> dict:
    """Other programs may leave any text there."""
    try:
        metadata = json.loads(group.attrs.get("metadata", "{}"))
    except (TypeError, ValueError):
        return {}
    return metadata if isinstance(metadata, dict) else {}


class CoolMap(ContactMap):
    def __init__(self, path: Path, group: str, resolution: int) -> None:
        self.path, self._group = path, group
        with _opened(path, group) as file:
            names, lengths = (
                file["chroms/name"].asstr("utf-8")[:],
                file["chroms/length"][:].tolist(),
            )
            assembly = str(file.attrs.get("genome-assembly") or "unknown")
            self.bins = Bins(dict(zip(names, lengths, strict=True)), resolution, assembly)
            check_bins(len(self.bins), resolution)
            self.metadata = _metadata(file)
            self._square = file.attrs.get("storage-mode") == "square"
            self._row_starts = file["indexes/bin1_offset"][:]
            if "count" not in file["pixels"]:
                raise InputError(f"{path} has no `count` column of pixels.")
        if len(self._row_starts) != len(self.bins) + 1:
            raise varying_bins(path)
        if not self._row_starts[-1]:
            raise InputError(f"{path} has no contacts.")

    def weights(self) -> Weights | None:
        with _opened(self.path, self._group) as file:
            for name in (name for name in _WEIGHT_COLUMNS if name in file["bins"]):
                column = file["bins"][name]
                values = column[:].astype(np.float64)
                good = np.isfinite(values) & (values > 0)
                if not good.any():
                    continue
                values[~good] = np.nan
                from_hic = name != "weight"
                return Weights(
                    1 / values if column.attrs.get("divisive_weights", from_hic) else values,
                    cis_only=bool(column.attrs.get("cis_only", from_hic)),
                    ignore_diags=int(column.attrs.get("ignore_diags", 0 if from_hic else 2)),
                )
        return None

    def _read(self, chrom: str, width: int | None) -> Iterator[Pixels]:
        span, starts = self.bins.spans[chrom], self._row_starts
        first = span.start
        while starts[first] < starts[span.stop]:
            fits = int(np.searchsorted(starts, starts[first] + CHUNK_PIXELS, "right")) - 1
            stop = min(max(fits, first + 1), span.stop)
            # The index gives the rows, which saves inflating a third of the file.
            rows = np.arange(first, stop, dtype=np.int32).repeat(np.diff(starts[first : stop + 1]))
            with _opened(self.path, self._group) as file:
                columns, values = (
                    read_column(file["pixels"][name], starts[first], starts[stop])
                    for name in ("bin2_id", "count")
                )
            chunk = Pixels(rows, columns.astype(np.int32, copy=False), values)
            below = columns < rows
            if below.any() and not self._square:
                raise InputError(f"{self.path} claims an upper triangle, but has pixels below it.")
            yield chunk.where(~below) if below.any() else chunk
            first = stop

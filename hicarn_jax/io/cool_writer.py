"""Writes one resolution of a .cool or .mcool file."""

import datetime
import json
import tempfile
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import h5py
import numpy as np

from hicarn_jax.common.version import __version__
from hicarn_jax.contacts.bins import BinColumn, Bins, Pixels
from hicarn_jax.contacts.contact_map import Weights
from hicarn_jax.io.hdf5_columns import CHUNK, GZIP, GrowingColumn

_ENUM_BYTES = 60_000


def write_cool(
    path: Path,
    group: str,
    bins: Bins,
    chunks: Iterable[tuple[np.ndarray, ...]],
    dtype: type,
    extra: Sequence[str] = (),
) -> None:
    """Each chunk is `Pixels`, and then an array for each `extra` column of floats.

    cooler's own writer is several times slower, and importing it is a fifth of a small job.
    """
    _try_for_room(path, len(bins))
    with h5py.File(path, "a") as file:
        root = file.require_group(group)
        _lay_out(root, bins)
        kinds = {"bin1_id": np.int32, "bin2_id": np.int32, "count": dtype}
        kinds |= dict.fromkeys(extra, np.float32)
        columns = [GrowingColumn(root["pixels"], name, kind) for name, kind in kinds.items()]
        row_starts, total = np.zeros(len(bins) + 1, np.int64), 0.0
        for arrays in (arrays for arrays in chunks if len(arrays[0])):
            for column, values in zip(columns, arrays, strict=True):
                column.append(values)
            chunk = Pixels(*arrays[:3])
            rows = np.arange(chunk.row[0], chunk.row[-1] + 2, dtype=chunk.row.dtype)
            row_starts[rows[1:]] += np.diff(np.searchsorted(chunk.row, rows))
            total += float(chunk.value.sum(dtype=np.float64))
        _try_for_room(path, len(bins))
        for column in columns:
            column.close()
        root.create_dataset("indexes/bin1_offset", data=row_starts.cumsum(), **GZIP)
        root.attrs["nnz"] = row_starts.sum()
        root.attrs["sum"] = round(total) if np.issubdtype(dtype, np.integer) else total


def _lay_out(root: h5py.Group, bins: Bins) -> None:
    """All but the pixels, by version 3 of cooler's schema."""
    lengths = np.array(list(bins.sizes.values()), np.int64)
    offsets = np.array([*bins.firsts, len(bins)], np.int64)
    starts = bins.places.astype(np.int64) * bins.resolution
    position = np.int32 if lengths.max() <= np.iinfo(np.int32).max else np.int64
    numbers = {name: number for number, name in enumerate(bins.sizes)}
    names = np.char.encode(list(bins.sizes))
    # HDF5 has no room for the names of thousands of scaffolds in a type.
    named = len(names) * (names.itemsize + 12) < _ENUM_BYTES
    chrom = h5py.enum_dtype(numbers, np.int32) if named else np.int32
    for name, values, dtype in (
        ("chroms/name", names, None),
        ("chroms/length", lengths, position),
        ("bins/chrom", bins.chrom_of_bin, chrom),
        ("bins/start", starts, position),
        ("bins/end", np.minimum(starts + bins.resolution, lengths[bins.chrom_of_bin]), position),
        ("indexes/chrom_offset", offsets, None),
    ):
        root.create_dataset(name, data=values, dtype=dtype, **GZIP)
    if not named:
        root["bins/chrom"].attrs["enum_path"] = "/chroms/name"
    root.create_group("pixels")
    root.attrs.update(
        {
            "format": "HDF5::Cooler",
            "format-version": 3,
            "format-url": "https://github.com/open2c/cooler",
            "generated-by": f"hicarn-jax-{__version__}",
            "creation-date": datetime.datetime.now().isoformat(),
            "storage-mode": "symmetric-upper",
            "bin-type": "fixed",
            "bin-size": bins.resolution,
            "genome-assembly": bins.assembly,
            "nchroms": len(lengths),
            "nbins": len(bins),
            "metadata": "{}",
        }
    )


def annotate_cool(
    path: Path,
    group: str,
    metadata: Mapping[str, Any],
    weights: Weights | None,
    columns: Mapping[str, BinColumn],
) -> None:
    _try_for_room(path, sum(len(one.values) for one in (weights, *columns.values()) if one))
    with h5py.File(path, "r+") as file:
        file[group].attrs["metadata"] = json.dumps(metadata)
        if group != "/":
            file.attrs.update(
                {"format": "HDF5::MCOOL", "format-version": 2, "metadata": json.dumps(metadata)}
            )
        for name, (values, attributes) in columns.items():
            file[group].create_dataset(f"bins/{name}", data=values, **GZIP).attrs.update(attributes)
        if weights:
            column = file[group].create_dataset("bins/weight", data=weights.values, compression=6)
            column.attrs.update(
                cis_only=weights.cis_only, ignore_diags=weights.ignore_diags, divisive_weights=False
            )


def _try_for_room(path: Path, bins: int) -> None:
    """HDF5 crashes if the disk fills while it empties its caches, so a plain write goes first."""
    with tempfile.TemporaryFile(dir=path.parent) as trial:
        trial.write(bytes(16 * (CHUNK + bins)))

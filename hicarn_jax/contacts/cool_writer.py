"""Writes one resolution of a .cool or .mcool file."""

import json
import tempfile
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import cooler
import h5py
import numpy as np
import pandas as pd
from isal import isal_zlib

from hicarn_jax.common.errors import InputError
from hicarn_jax.contacts.bins import Bins, Pixels
from hicarn_jax.contacts.contact_map import Weights

_CHUNK = 1 << 15


def write_cool(path: Path, group: str, bins: Bins, chunks: Iterable[Pixels], dtype: type) -> None:
    """cooler lays out the file. Its own loop over pixels is several times slower than this."""
    _try_for_room(path, len(bins))
    table = cooler.binnify(pd.Series(bins.sizes), bins.resolution)
    nothing = pd.DataFrame({name: np.zeros(0, int) for name in ("bin1_id", "bin2_id", "count")})
    cooler.create_cooler(f"{path}::{group}", table, nothing, assembly=bins.assembly, mode="a")
    with h5py.File(path, "r+") as file:
        root = file[group]
        kinds = {"bin1_id": np.int32, "bin2_id": np.int32, "count": dtype}
        columns = [_Column(root["pixels"], name, kind) for name, kind in kinds.items()]
        row_starts, total = np.zeros(len(bins) + 1, np.int64), 0.0
        for chunk in (chunk for chunk in chunks if len(chunk.row)):
            for column, values in zip(columns, chunk, strict=True):
                column.append(values)
            rows = np.arange(chunk.row[0], chunk.row[-1] + 2, dtype=chunk.row.dtype)
            row_starts[rows[1:]] += np.diff(np.searchsorted(chunk.row, rows))
            total += float(chunk.value.sum(dtype=np.float64))
        _try_for_room(path, len(bins))
        for column in columns:
            column.close()
        root["indexes/bin1_offset"][:] = row_starts.cumsum()
        root.attrs.update(
            {
                "nnz": row_starts.sum(),
                "sum": round(total) if np.issubdtype(dtype, np.integer) else total,
                # cooler cannot infer these when no chromosome is longer than a bin.
                "bin-size": bins.resolution,
                "bin-type": "fixed",
            }
        )


def annotate_cool(
    path: Path, group: str, metadata: Mapping[str, Any], weights: Weights | None
) -> None:
    _try_for_room(path, len(weights.values) if weights else 0)
    with h5py.File(path, "r+") as file:
        file[group].attrs["metadata"] = json.dumps(metadata)
        if group != "/":
            file.attrs.update(
                {"format": "HDF5::MCOOL", "format-version": 2, "metadata": json.dumps(metadata)}
            )
        if weights:
            column = file[group].create_dataset("bins/weight", data=weights.values, compression=6)
            column.attrs.update(
                cis_only=weights.cis_only, ignore_diags=weights.ignore_diags, divisive_weights=False
            )


def _try_for_room(path: Path, bins: int) -> None:
    """HDF5 crashes if the disk fills while it empties its caches, so a plain write goes first."""
    with tempfile.TemporaryFile(dir=path.parent) as trial:
        trial.write(bytes(16 * (_CHUNK + bins)))


class _Column:
    """A shuffled, gzipped dataset. ISA-L deflates much faster than HDF5, and frees the GIL."""

    def __init__(self, pixels: h5py.Group, name: str, dtype: type) -> None:
        del pixels[name]
        self._dataset = pixels.create_dataset(
            name, (0,), dtype, maxshape=(None,), chunks=(_CHUNK,), shuffle=True, compression=1
        )
        self._waiting: np.ndarray = np.zeros(0, dtype)
        self._written = 0

    def append(self, values: np.ndarray) -> None:
        if self._waiting.dtype == np.int32 and values.max() > np.iinfo(np.int32).max:
            raise InputError(f"a count of {values.max():.0f} is too large for a 32-bit integer.")
        waiting = np.concatenate(
            [self._waiting, values], dtype=self._waiting.dtype, casting="unsafe"
        )
        whole = len(waiting) // _CHUNK * _CHUNK
        self._dataset.resize((self._written + whole,))
        for chunk in waiting[:whole].view(np.uint8).reshape(-1, _CHUNK, waiting.itemsize):
            deflated = isal_zlib.compress(chunk.T.tobytes(), 1)
            self._dataset.id.write_direct_chunk((self._written,), deflated)
            self._written += _CHUNK
        self._waiting = waiting[whole:]

    def close(self) -> None:
        self._dataset.resize((self._written + len(self._waiting),))
        self._dataset[self._written :] = self._waiting

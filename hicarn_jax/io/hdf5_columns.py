"""Long columns of an HDF5 file, gzipped by ISA-L: several times as fast as HDF5 itself."""

from collections.abc import Callable
from typing import TypeVar

import h5py
import numpy as np
from isal import isal_zlib

from hicarn_jax.common.errors import InputError

CHUNK = 1 << 15
GZIP = {"shuffle": True, "compression": 1}

Result = TypeVar("Result")


def read_column(dataset: h5py.Dataset, start: int, stop: int) -> np.ndarray:
    """`dataset[start:stop]`. Any but cooler's usual filters are left to HDF5."""
    usual = dataset.compression == "gzip" and dataset.shuffle and not dataset.fletcher32
    if not usual or dataset.scaleoffset is not None or stop > len(dataset):
        return dataset[start:stop]
    (size,), itemsize = dataset.chunks, dataset.dtype.itemsize
    firsts = range(start // size * size, stop, size)
    chunks = _locked(dataset.parent, lambda: [dataset.id.read_direct_chunk((at,)) for at in firsts])
    if any(skipped_filters for skipped_filters, _ in chunks):
        return dataset[start:stop]
    values = np.empty((len(chunks), size, itemsize), np.uint8)
    for own, (_, packed) in zip(values, chunks, strict=True):
        planes = np.frombuffer(isal_zlib.decompress(packed, bufsize=own.size), np.uint8)
        for byte, plane in enumerate(planes.reshape(itemsize, size)):
            own[:, byte] = plane
    return values.view(dataset.dtype).ravel()[start - firsts.start : stop - firsts.start]


class GrowingColumn:
    """A shuffled, gzipped dataset, which is whole once it is closed."""

    def __init__(self, group: h5py.Group, name: str, dtype: type) -> None:
        self._group = group
        self._dataset = group.create_dataset(
            name, (0,), dtype, maxshape=(None,), chunks=(CHUNK,), **GZIP
        )
        self._waiting: np.ndarray = np.zeros(0, dtype)

    def append(self, values: np.ndarray) -> None:
        if self._waiting.dtype == np.int32 and values.max() > np.iinfo(np.int32).max:
            raise InputError(f"a count of {values.max():.0f} is too large for a 32-bit integer.")
        waiting = np.concatenate(
            [self._waiting, values], dtype=self._waiting.dtype, casting="unsafe"
        )
        whole = len(waiting) // CHUNK * CHUNK
        self._waiting = waiting[whole:]
        if whole:
            chunks = waiting[:whole].view(np.uint8).reshape(-1, CHUNK, waiting.itemsize)
            self._write([isal_zlib.compress(chunk.T.tobytes(), 1) for chunk in chunks])

    def close(self) -> None:
        written = len(self._dataset)
        self._dataset.resize((written + len(self._waiting),))
        self._dataset[written:] = self._waiting

    def _write(self, chunks: list[bytes]) -> None:
        written = len(self._dataset)
        self._dataset.resize((written + CHUNK * len(chunks),))

        def write() -> None:
            for number, chunk in enumerate(chunks):
                self._dataset.id.write_direct_chunk((written + CHUNK * number,), chunk)

        _locked(self._group, write)


def _locked(group: h5py.Group, work: Callable[[], Result]) -> Result:
    """HDF5 crashes if two threads enter it, and before h5py 3.16 direct chunks skip the lock that
    keeps them apart. `visit` holds that lock while it calls back, here only once.
    """
    return group.visit(lambda _: [work()])[0]

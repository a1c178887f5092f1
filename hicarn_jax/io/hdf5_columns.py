"""Writes long columns of an HDF5 file, deflated by ISA-L: six times as fast as HDF5 itself."""

import h5py
import numpy as np
from isal import isal_zlib

from hicarn_jax.common.errors import InputError

CHUNK = 1 << 15
GZIP = {"shuffle": True, "compression": 1}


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

        def write(_: str) -> bool:
            for number, chunk in enumerate(chunks):
                self._dataset.id.write_direct_chunk((written + CHUNK * number,), chunk)
            return True

        # HDF5 crashes if two threads enter it, and before h5py 3.16 write_direct_chunk skips the
        # lock that keeps them apart. `visit` holds that lock while it calls back, here only once.
        self._group.visit(write)

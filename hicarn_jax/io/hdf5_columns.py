"""Reads and writes long columns of an HDF5 file.

ISA-L inflates and deflates their chunks, faster than HDF5 does and without the GIL. HDF5 is not
thread-safe, and before h5py 3.16 the calls for raw chunks skip h5py's lock, `phil`, so we take it.
"""

import h5py
import numpy as np
from h5py._objects import phil
from isal import isal_zlib

from hicarn_jax.common.errors import InputError

CHUNK = 1 << 15
GZIP = {"shuffle": True, "compression": 1}
# How cooler, hictk and this package store pixels.
_USUAL_FILTERS = [h5py.h5z.FILTER_SHUFFLE, h5py.h5z.FILTER_DEFLATE]


def read_column(column: h5py.Dataset, start: int, stop: int) -> np.ndarray:
    """`column[start:stop]`."""
    layout = column.id.get_create_plist()
    if [layout.get_filter(n)[0] for n in range(layout.get_nfilters())] != _USUAL_FILTERS:
        return column[start:stop]
    (size,), width = column.chunks, column.dtype.itemsize
    firsts = range(start // size * size, stop, size)
    chunks = np.empty((len(firsts), size, width), np.uint8)
    for chunk, first in zip(chunks, firsts, strict=True):
        with phil:
            skipped_filters, deflated = column.id.read_direct_chunk((first,))
        if skipped_filters:
            return column[start:stop]
        shuffled = np.frombuffer(isal_zlib.decompress(deflated, bufsize=chunk.size), np.uint8)
        # A byte at a time: NumPy is slow to transpose so short an axis.
        for place, plane in enumerate(shuffled.reshape(width, size)):
            chunk[:, place] = plane
    return chunks.view(column.dtype).ravel()[start - firsts.start : stop - firsts.start]


class GrowingColumn:
    """A shuffled, gzipped dataset, which is whole once it is closed."""

    def __init__(self, group: h5py.Group, name: str, dtype: type) -> None:
        self._dataset = group.create_dataset(
            name, (0,), dtype, maxshape=(None,), chunks=(CHUNK,), **GZIP
        )
        self._waiting: np.ndarray = np.zeros(0, dtype)
        self._written = 0

    def append(self, values: np.ndarray) -> None:
        if self._waiting.dtype == np.int32 and values.max() > np.iinfo(np.int32).max:
            raise InputError(f"a count of {values.max():.0f} is too large for a 32-bit integer.")
        waiting = np.concatenate(
            [self._waiting, values], dtype=self._waiting.dtype, casting="unsafe"
        )
        whole = len(waiting) // CHUNK * CHUNK
        self._dataset.resize((self._written + whole,))
        for chunk in waiting[:whole].view(np.uint8).reshape(-1, CHUNK, waiting.itemsize):
            deflated = isal_zlib.compress(chunk.T.tobytes(), 1)
            with phil:
                self._dataset.id.write_direct_chunk((self._written,), deflated)
            self._written += CHUNK
        self._waiting = waiting[whole:]

    def close(self) -> None:
        self._dataset.resize((self._written + len(self._waiting),))
        self._dataset[self._written :] = self._waiting

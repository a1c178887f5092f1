"""Reads long columns of an HDF5 file."""

import h5py
import numpy as np
from isal import isal_zlib

# How cooler, hictk and this package store pixels.
_USUAL_FILTERS = [h5py.h5z.FILTER_SHUFFLE, h5py.h5z.FILTER_DEFLATE]


def read_column(column: h5py.Dataset, start: int, stop: int) -> np.ndarray:
    """`column[start:stop]`. ISA-L inflates it faster than HDF5 does, and frees the GIL."""
    layout = column.id.get_create_plist()
    if [layout.get_filter(n)[0] for n in range(layout.get_nfilters())] != _USUAL_FILTERS:
        return column[start:stop]
    (size,), width = column.chunks, column.dtype.itemsize
    firsts = range(start // size * size, stop, size)
    chunks = np.empty((len(firsts), size, width), np.uint8)
    for chunk, first in zip(chunks, firsts, strict=True):
        skipped_filters, deflated = column.id.read_direct_chunk((first,))
        if skipped_filters:
            return column[start:stop]
        shuffled = np.frombuffer(isal_zlib.decompress(deflated, bufsize=chunk.size), np.uint8)
        # A byte at a time: NumPy is slow to transpose so short an axis.
        for place, plane in enumerate(shuffled.reshape(width, size)):
            chunk[:, place] = plane
    return chunks.view(column.dtype).ravel()[start - firsts.start : stop - firsts.start]

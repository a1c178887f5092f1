"""The bytes of Juicer's .hic format, as https://github.com/aidenlab/hic-format lays them out.

hictkpy reads these files. Its writer takes neither attributes nor norm vectors, and is several
times slower than enhancing, so version 9 is written here.
"""

import dataclasses
import itertools
import struct
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import BinaryIO, NamedTuple

import numpy as np
from isal import isal_zlib

from hicarn_jax.contacts.bins import Pixels

BLOCK_BINS = 1000

_UNIT = b"BP\0"


class Stored(NamedTuple):
    """A block's place in the file."""

    number: int
    position: int
    size: int


@dataclasses.dataclass
class Zoom:
    """Two chromosomes at one resolution."""

    resolution: int
    columns: int
    total: float = 0.0
    pixels: int = 0
    blocks: list[Stored] = dataclasses.field(default_factory=list)


class Expected(NamedTuple):
    """The mean value at each separation. Over a chromosome's scale, it is that chromosome's."""

    resolution: int
    values: np.ndarray
    scales: Mapping[int, float]


def stored_pairs(path: Path) -> set[tuple[int, int]]:
    """The pairs of chromosomes that have a matrix, numbered as in the file."""
    with path.open("rb") as file:
        file.seek(4)
        version, footer = _unpack(file, "<iq")
        file.seek(footer + (8 if version > 8 else 4))
        pairs = set()
        for _ in range(_unpack(file, "<i")[0]):
            first, second = _read_text(file).split("_")
            pairs.add((int(first), int(second)))
            _unpack(file, "<qi")
        return pairs


def header(
    assembly: str,
    attributes: Mapping[str, str],
    sizes: Sequence[tuple[str, int]],
    resolutions: Sequence[int],
    footer: tuple[int, int, int] = (0, 0, 0),
) -> bytes:
    """`footer` is what `write_footer` returns: the header is written again at the end."""
    return b"".join(
        [
            struct.pack("<4siq", b"HIC", 9, footer[0]),
            _text(assembly) + struct.pack("<qq", *footer[1:]),
            _counted(_text(key) + _text(value) for key, value in attributes.items()),
            _counted(_text(name) + struct.pack("<q", size) for name, size in sizes),
            _counted(struct.pack("<i", resolution) for resolution in resolutions),
            _counted([]),  # resolutions in fragments
        ]
    )


def block_places(row: np.ndarray, column: np.ndarray, cis: np.ndarray) -> tuple[np.ndarray, ...]:
    """Each pixel's row and column of blocks. Within a chromosome, blocks follow the diagonal."""
    depth = np.log2(1 + np.abs(column - row) / np.sqrt(2) / BLOCK_BINS).astype(np.int64)
    along = np.where(cis, (row + column) // 2, row).astype(np.int64) // BLOCK_BINS
    return np.where(cis, depth, column // BLOCK_BINS), along


def write_blocks(
    file: BinaryIO, pixels: Pixels, firsts: np.ndarray, homes: Iterable[tuple[Zoom, int]]
) -> None:
    """A block starts at each of `firsts`, and its home is a zoom and its number there.

    `pixels` count from their chromosomes' starts. In a block they are sorted by column, then row.
    """
    row, column, value = pixels
    is_new = np.diff(column, prepend=-1) != 0
    is_new[firsts] = True
    starts = np.flatnonzero(is_new)
    cells = np.column_stack([row.astype("<i4"), value.astype("<f4").view("<i4")])
    heads = np.column_stack([column[starts], np.diff(starts, append=len(row))])
    records = np.insert(cells, starts, heads, axis=0)
    edges = np.append(firsts, len(row))
    spans = itertools.pairwise(
        zip(edges.tolist(), starts.searchsorted(edges).tolist(), strict=True)
    )
    totals = np.add.reduceat(value, firsts, dtype=np.float64).tolist()
    for (zoom, number), total, (start, stop) in zip(homes, totals, spans, strict=True):
        count, columns = stop[0] - start[0], stop[1] - start[1]
        # No offsets; floats, at 32-bit positions, as lists.
        head = struct.pack("<iii4bi", count, 0, 0, 1, 1, 1, 1, columns)
        data = isal_zlib.compress(head + records[sum(start) : sum(stop)].tobytes(), 1)
        zoom.blocks.append(Stored(number, file.tell(), len(data)))
        zoom.total += total
        zoom.pixels += count
        file.write(data)


def write_footer(
    file: BinaryIO,
    matrices: Mapping[tuple[int, int], Sequence[Zoom]],
    expected: Sequence[Expected],
    norm_name: str,
    norm_expected: Sequence[Expected],
    divisors: Mapping[tuple[int, int], np.ndarray],
) -> tuple[int, int, int]:
    """`divisors` are by chromosome and resolution. Gives what the header must point to."""
    entries = []
    for pair, zooms in sorted(matrices.items()):
        record = struct.pack("<ii", *pair) + _counted(map(_zoom, range(len(zooms)), zooms))
        entries.append(_text("{}_{}".format(*pair)) + struct.pack("<qi", file.tell(), len(record)))
        file.write(record)
    footer, index = file.tell(), _counted(entries) + _counted(map(_expected, expected))
    file.write(struct.pack("<q", len(index)) + index)
    file.write(_counted(_text(norm_name) + _expected(one) for one in norm_expected))
    vectors = {
        _text(norm_name) + struct.pack("<i3si", chrom, _UNIT, resolution): _vector(values)
        for (chrom, resolution), values in divisors.items()
    }
    start, length = file.tell(), 4 + sum(len(key) + 16 for key in vectors)
    position = start + length
    file.write(struct.pack("<i", len(vectors)))
    for key, vector in vectors.items():
        file.write(key + struct.pack("<qq", position, len(vector)))
        position += len(vector)
    file.writelines(vectors.values())
    return footer, start, length


def _zoom(index: int, zoom: Zoom) -> bytes:
    # The zeros are percentiles, which no program fills in.
    figures = index, zoom.total, zoom.pixels, 0, 0, zoom.resolution, BLOCK_BINS, zoom.columns
    blocks = _counted(struct.pack("<iqi", *block) for block in sorted(zoom.blocks))
    return _UNIT + struct.pack("<iffffiii", *figures) + blocks


def _expected(one: Expected) -> bytes:
    scales = _counted(struct.pack("<if", *item) for item in one.scales.items())
    return _UNIT + struct.pack("<i", one.resolution) + _vector(one.values) + scales


def _counted(items: Iterable[bytes]) -> bytes:
    parts = list(items)
    return struct.pack("<i", len(parts)) + b"".join(parts)


def _vector(values: np.ndarray) -> bytes:
    return struct.pack("<q", len(values)) + values.astype("<f4").tobytes()


def _text(text: str) -> bytes:
    return text.encode() + b"\0"


def _read_text(file: BinaryIO) -> str:
    return b"".join(iter(lambda: _unpack(file, "c")[0], b"\0")).decode()


def _unpack(file: BinaryIO, layout: str) -> tuple:
    return struct.unpack(layout, file.read(struct.calcsize(layout)))

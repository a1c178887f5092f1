"""The parts of the .hic format that hictkpy does not reach: attributes and norm vectors.

The layout is at https://github.com/aidenlab/hic-format. Only version 9 is written.
"""

import dataclasses
import struct
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import BinaryIO

import numpy as np

_FOOTER_POINTER = 8  # after the magic string and the version


@dataclasses.dataclass(frozen=True)
class Norm:
    """One resolution's balancing. Chromosomes are in the file's order."""

    resolution: int
    divisors: Sequence[np.ndarray]
    expected: np.ndarray  # the mean balanced value at each separation
    scales: Sequence[float]  # `expected` over these is each chromosome's own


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


def add_attribute(path: Path, assembly: str, key: str, value: str) -> None:
    """Trades the padding of an over-long assembly name for an attribute. No offset moves."""
    with path.open("r+b") as file:
        file.seek(_FOOTER_POINTER + 8)
        _read_text(file)
        index_position, index_length, attributes = _unpack(file, "<qqi")
        room = file.tell() - _FOOTER_POINTER - 8
        head = _text(assembly) + struct.pack("<qqi", index_position, index_length, attributes + 1)
        entry = head + _text(key) + value.encode()
        if len(entry) >= room:
            raise ValueError("too little room was kept in the header")
        file.seek(_FOOTER_POINTER + 8)
        file.write(entry.ljust(room - 1) + b"\0")


def add_norms(path: Path, name: str, norms: Sequence[Norm], numbers: Sequence[int]) -> None:
    """Fills the empty norm sections that end a new file. `numbers` are the chromosomes'."""
    with path.open("r+b") as file:
        file.seek(_FOOTER_POINTER + 8)
        _read_text(file)
        index_pointer = file.tell()
        file.seek(_unpack(file, "<q")[0] - 4)
        if any(file.read(8)):
            raise ValueError("the file already has norm vectors")
        file.seek(-8, 1)
        file.write(struct.pack("<i", len(norms)))
        for norm in norms:
            file.write(_text(name) + _text("BP") + struct.pack("<i", norm.resolution))
            file.write(_vector(norm.expected) + struct.pack("<i", len(numbers)))
            for number, scale in zip(numbers, norm.scales, strict=True):
                file.write(struct.pack("<if", number, scale))
        vectors = {
            _text(name) + struct.pack("<i3si", number, b"BP", norm.resolution): _vector(divisors)
            for norm in norms
            for number, divisors in zip(numbers, norm.divisors, strict=True)
        }
        index_position, index_length = _write_indexed(file, vectors)
        file.truncate()
        file.seek(index_pointer)
        file.write(struct.pack("<qq", index_position, index_length))


def _write_indexed(file: BinaryIO, vectors: Mapping[bytes, bytes]) -> tuple[int, int]:
    start = file.tell()
    length = 4 + sum(len(key) + 16 for key in vectors)
    position = start + length
    file.write(struct.pack("<i", len(vectors)))
    for key, vector in vectors.items():
        file.write(key + struct.pack("<qq", position, len(vector)))
        position += len(vector)
    file.writelines(vectors.values())
    return start, length


def _vector(values: np.ndarray) -> bytes:
    return struct.pack("<q", len(values)) + values.astype("<f4").tobytes()


def _text(text: str) -> bytes:
    return text.encode() + b"\0"


def _read_text(file: BinaryIO) -> str:
    return b"".join(iter(lambda: _unpack(file, "c")[0], b"\0")).decode()


def _unpack(file: BinaryIO, layout: str) -> tuple:
    return struct.unpack(layout, file.read(struct.calcsize(layout)))

"""Bins the read pairs of a 4DN .pairs file, or of HiC-Pro's valid pairs."""

import dataclasses
import itertools
import logging
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
from xopen import xopen

from hicarn_jax.common.errors import InputError, damaged
from hicarn_jax.common.lines import read_lines
from hicarn_jax.contacts.bins import Bins
from hicarn_jax.contacts.contact_map import SIZES_INFERRED, ContactMap
from hicarn_jax.contacts.limits import check_bins
from hicarn_jax.io.spool import Spool, SpooledMap, places

BLOCK_BYTES = 1 << 24

_UNMAPPED = "!"
_DUPLICATE = "DD"
# The columns of each end's chromosome and position, which the formats fix.
PAIRS = (("f1", "f2"), ("f3", "f4"))
VALID_PAIRS = (("f1", "f2"), ("f4", "f5"))

Ends = tuple[tuple[str, str], ...]

_log = logging.getLogger(__name__)


@dataclasses.dataclass
class _Header:
    ends: Ends
    lines: int = 0
    sizes: dict[str, int] = dataclasses.field(default_factory=dict)
    assembly: str = "unknown"
    type_column: str | None = None


def open_pairs(path: Path, resolution: int, columns: Ends) -> ContactMap:
    header, spool = _read_header(path, columns), Spool(path)
    check_bins(len(Bins(header.sizes, resolution)), resolution)
    numbers = {chrom: number for number, chrom in enumerate(header.sizes)}
    total = kept = 0
    for batch in _batches(path, header):
        ends = [
            (_numbered(batch[chrom], numbers, grow=not header.sizes), batch[position].to_numpy())
            for chrom, position in header.ends
        ]
        good = (ends[0][0] >= 0) & (ends[1][0] >= 0)
        if header.type_column:
            good &= np.asarray(pc.not_equal(batch[header.type_column], _DUPLICATE))
        first, second = (_binned(c[good], at[good], resolution, header, path) for c, at in ends)
        spool.add(first, second, np.ones(len(first)))
        total, kept = total + len(good), kept + len(first)
    if kept < total:
        _log.warning(
            f"{path}: dropped {total - kept:,} of {total:,} pairs that are unmapped, marked as "
            "duplicates, or on chromosomes that the header does not list."
        )
    seen = {chrom: spool.lengths[number] or 1 for chrom, number in numbers.items()}
    sizes = header.sizes or {chrom: length * resolution for chrom, length in seen.items()}
    bins = Bins(sizes, resolution, header.assembly)
    return SpooledMap(spool, bins, metadata={} if header.sizes else SIZES_INFERRED, summed=True)


def _read_header(path: Path, ends: Ends) -> _Header:
    header, lines = _Header(ends), itertools.chain.from_iterable(read_lines(path))
    for line in lines:
        if line.strip() and not line.startswith("#"):
            return header
        header.lines += 1
        match line.split():
            case ["#chromsize:", chrom, size] if size.isdecimal():
                header.sizes[chrom] = int(size)
            case ["#genome_assembly:", assembly]:
                header.assembly = assembly
            case ["#columns:", *names] if "pair_type" in names:
                header.type_column = f"f{names.index('pair_type')}"
    raise InputError(f"{path} has no contacts.")


def _batches(path: Path, header: _Header) -> Iterator[pa.RecordBatch]:
    """Straight through Arrow: these files run to billions of rows, and nobody edits them."""
    kinds = {header.type_column: pa.string()} if header.type_column else {}
    for chrom, position in header.ends:
        kinds |= {chrom: pa.string(), position: pa.int64()}
    try:
        with xopen(path, "rb", threads=0) as stream:
            yield from pyarrow.csv.open_csv(
                stream,
                pyarrow.csv.ReadOptions(
                    skip_rows=header.lines,
                    autogenerate_column_names=True,
                    block_size=BLOCK_BYTES,
                    use_threads=False,
                ),
                pyarrow.csv.ParseOptions(
                    delimiter="\t",
                    quote_char=False,
                    invalid_row_handler=lambda row: "error" if row.text.strip() else "skip",
                ),
                pyarrow.csv.ConvertOptions(
                    column_types=kinds, include_columns=list(kinds), null_values=[]
                ),
            )
    except (pa.ArrowInvalid, pa.ArrowKeyError) as error:
        raise InputError(
            f"{path} is cut short, or its rows are not a read, a chromosome, a position, a "
            f"chromosome and a position between tabs ({' '.join(str(error).split())[:160]})."
        ) from error
    except Exception as error:  # Each compression library has exceptions of its own.
        raise damaged(path, error) from error


def _numbered(names: pa.Array, numbers: dict[str, int], *, grow: bool) -> np.ndarray:
    """Each chromosome's number, or -1. With `grow`, new names join `numbers`."""
    encoded = names.dictionary_encode()
    distinct = encoded.dictionary.to_pylist()
    for name in (name for name in distinct if grow and name != _UNMAPPED):
        numbers.setdefault(name, len(numbers))
    return np.array([numbers.get(name, -1) for name in distinct], int)[encoded.indices.to_numpy()]


def _binned(
    chroms: np.ndarray, positions: np.ndarray, resolution: int, header: _Header, path: Path
) -> np.ndarray:
    ends = np.array(list(header.sizes.values()))[chroms] if header.sizes else 1 << 32
    if (outside := (positions < 0) | (positions > ends)).any():
        raise InputError(
            f"{path} has a read at {positions[outside][0]:,}, off the end of its chromosome. Is "
            "its header from another assembly?"
        )
    # Positions count from 1.
    return places(chroms, np.maximum(positions - 1, 0) // resolution)

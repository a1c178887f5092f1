"""Reads a square matrix of text, with or without labels."""

import itertools
import logging
import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from hicarn_jax.common.cells import Table
from hicarn_jax.common.errors import InputError
from hicarn_jax.common.lines import read_lines
from hicarn_jax.common.table_layout import MISSING, NUMBER, holds_data, split_line
from hicarn_jax.contacts.bins import Bins
from hicarn_jax.contacts.contact_map import SIZES_INFERRED, ContactMap
from hicarn_jax.contacts.limits import check_dense
from hicarn_jax.io.hints import Hints
from hicarn_jax.io.labelled_bins import place_bins
from hicarn_jax.io.spool import Spool, SpooledMap, places

_MOST_LABELS = 4  # TopDom's: a number, the chromosome, the start and the end
_CHUNK_CELLS = 1 << 21
# chr1:0-10000, also after cworld's bin1|hg19|; chr1 0 10000; HOMER's chr1-0; chr1_0_10000.
_LOCI = [
    re.compile(pattern)
    for pattern in (
        r"(?:.*[| ])?([^| ]+)[: ](\d+)[- ](\d+)",
        r"(?:.*[| ])?([^| ]+):(\d+)()",
        r"(?:.* )?(chr\S+?)[-_.](\d+)(?:[-_.](\d+))?",
        r"([^- ]+)-(\d+)() \1-\2",
    )
]

_log = logging.getLogger(__name__)


def open_dense(hints: Hints, delimiter: str, width: int) -> ContactMap:
    """`width` is the number of cells in a row, labels included."""
    path = hints.path
    check_dense(width - _MOST_LABELS, path)
    header, top, starts = _survey(path, delimiter, width)
    length = len(starts)
    labels = width - length
    if not (0 <= labels <= _MOST_LABELS and _are_labels([row[:labels] for row in starts])):
        count = f"{length:,}" if length <= width else f"over {width:,}"
        raise InputError(
            f"{path} is cut short or is not a contact map: {count} rows of {width:,} cells are "
            "not a square matrix, triplets, 4DN's .pairs or HiC-Pro's valid pairs. Convert other "
            "lists with `cooler load` (bins and counts), `cooler cload pairs` (reads) or "
            "`juicer_tools pre` (merged_nodups.txt)."
        )
    names = [" ".join(row[:labels]) for row in starts] if labels else header[-length:]
    bins, located, metadata = _locate(names, hints, length)
    rows = (
        _values(cells, labels, width, path, line, delimiter)
        for line, cells in _rows(path, delimiter, width)
        if line >= top
    )
    spool = Spool(path)
    add_rows(spool, rows, located)
    return SpooledMap(spool, bins, metadata=metadata)


def add_rows(spool: Spool, rows: Iterable[np.ndarray], located: np.ndarray) -> None:
    """Spools a square matrix, whose rows and columns are at the places `located`."""
    remaining, step = iter(rows), max(_CHUNK_CELLS // len(located), 1)
    for start in range(0, len(located), step):
        block = np.stack(list(itertools.islice(remaining, step)))
        row, column = np.nonzero(block)
        spool.add(located[start + row], located[column], block[row, column].astype(float))


def unlabelled(hints: Hints, length: int) -> tuple[Bins, np.ndarray]:
    """The bins of a matrix that has no coordinates, and the places of its rows."""
    chrom, resolution = hints.complete()
    rows = hints.region_bins(resolution) or range(length)
    if len(rows) != length:
        raise InputError(
            f"{hints.path} has {length} bins, and {hints.part} has {len(rows)} of {resolution} bp. "
            "Mend the region or --resolution."
        )
    return Bins({chrom: rows.stop * resolution}, resolution), places(0, np.array(rows))


def _rows(path: Path, delimiter: str, width: int) -> Iterator[tuple[int, list[str]]]:
    for number, line in enumerate(itertools.chain.from_iterable(read_lines(path)), 1):
        if holds_data(line):
            cells = split_line(line, delimiter)
            yield number, cells if any(cells[width:]) else cells[:width]


def _survey(path: Path, delimiter: str, width: int) -> tuple[list[str], int, list[list[str]]]:
    """The header, the line of the first row, and each row's first cells."""
    rows = _rows(path, delimiter, width)
    header: list[str] = []
    for line, cells in rows:
        # Under a header, this is a bin whose values are all missing.
        if not (header or any(cells[1:])):
            continue
        if len(cells) == width and not _is_header(cells):
            starts = [cells, *(later[:_MOST_LABELS] for _, later in itertools.islice(rows, width))]
            return header, line, starts
        if len(cells) >= width - _MOST_LABELS:
            header = cells
    return header, 0, []


def _is_header(cells: Sequence[str]) -> bool:
    last = cells[-1]
    is_value = last.lower() in MISSING or re.fullmatch(f"{NUMBER}|[-+]?inf", last, re.IGNORECASE)
    return not is_value or _counts_up(cells[1:])


def _counts_up(cells: Sequence[str]) -> bool:
    """Whether these are bin numbers or positions: whole, and rising by multiples of one step."""
    if len(cells) < 3 or not all(cell.isdecimal() for cell in cells):
        return False
    steps = np.diff([int(cell) for cell in cells])
    return bool(steps.min() > 0 and not (steps % steps.min()).any())


def _are_labels(starts: list[list[str]]) -> bool:
    """Tells labels from the first values of a matrix that has lost its last rows."""
    columns = list(zip(*starts, strict=False))
    has_text = any(
        cell.lower() not in MISSING and not re.fullmatch(NUMBER, cell)
        for column in columns
        for cell in column[:1]
    )
    return not columns or has_text or any(_counts_up(column[:4]) for column in columns)


def _locate(names: list[str], hints: Hints, length: int) -> tuple[Bins, np.ndarray, dict]:
    for pattern in _LOCI if len(names) == length else ():
        loci = [pattern.fullmatch(name) for name in names]
        if all(loci):
            found = [(one[1], int(one[2]), float(one[3] or "nan")) for one in loci if one]
            frame = pd.DataFrame(found, columns=["chrom", "start", "end"])
            return *place_bins(frame, hints.path), SIZES_INFERRED
    if len(names) == length and _counts_up(names) and int(names[-1]) > length:
        numbers = np.array(names, np.int64)
        step = int(np.diff(numbers).min())
        chrom, resolution = hints.complete(resolution=step if step > 1 else None)
        if step == 1:
            numbers += hints.shift(int(numbers[0]), int(numbers[-1]), resolution)
        bins = Bins({chrom: (int(numbers[-1]) // step + 1) * resolution}, resolution)
        return bins, places(0, numbers // step), SIZES_INFERRED
    bins, located = unlabelled(hints, length)
    if ":" in hints.part:
        return bins, located, SIZES_INFERRED
    chrom = next(iter(bins.sizes))
    _log.info(
        f"{hints.path}: taking its first row to be the start of {chrom}. If it is a region, say "
        f"where, as in {hints.path.name}::{chrom}:30M-35M."
    )
    return bins, located, {}


def _values(
    cells: list[str], labels: int, width: int, path: Path, line: int, delimiter: str
) -> np.ndarray:
    if len(cells) != width:
        raise InputError(
            f"{path}, line {line}: {len(cells)} cells where the other rows have {width}. It is "
            "cut short or damaged."
        )
    try:
        return np.array(cells[labels:], float)
    except ValueError:
        index = [f"{line}, cell {place + 1}" for place in range(labels, width)]
        row = pd.DataFrame({"values": cells[labels:]}, index=index, dtype="string")
        return Table(str(path), row, False, delimiter).numbers("values").to_numpy()

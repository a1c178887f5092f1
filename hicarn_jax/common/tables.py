"""The one reader of text tables, as programs, people and spreadsheets save them."""

import csv
import dataclasses
import io
import itertools
import logging
import os
from collections.abc import Iterable, Iterator
from typing import TypeAlias

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv

from hicarn_jax.common.cells import Table
from hicarn_jax.common.errors import InputError
from hicarn_jax.common.lines import read_lines
from hicarn_jax.common.output import PathLike
from hicarn_jax.common.table_layout import (
    ROW_NAMES,
    column_key,
    find_delimiter,
    find_layout,
    holds_data,
    split_line,
    trimmed,
)

Source: TypeAlias = PathLike | pd.DataFrame

_LOG = logging.getLogger(__name__)
_LAYOUT_ROWS = 60
_TEXT = pd.StringDtype("pyarrow")


class EmptyTableError(InputError):
    """For callers to which a file without rows means something."""


def files_among(*sources: Source | None) -> list[PathLike]:
    """Those that an output must not overwrite."""
    return [one for one in sources if isinstance(one, str | os.PathLike)]


def label_of(source: Source) -> str:
    if isinstance(source, str | os.PathLike):
        return str(source)
    return "the data frame" if isinstance(source, pd.DataFrame) else "the calls"


def read_table(source: Source, *, known: Iterable[str] = (), fewest: int | None = None) -> Table:
    """Reads a whole table.

    `known` are column names that help to tell the header. With `fewest`, rows may differ in
    length, down to that many cells.
    """
    chunks = list(read_chunks(source, known=known, fewest=fewest))
    cells = pd.concat([chunk.cells for chunk in chunks]).fillna("")
    return dataclasses.replace(chunks[0], cells=cells)


def read_chunks(
    source: Source, *, known: Iterable[str] = (), fewest: int | None = None
) -> Iterator[Table]:
    """The same table a few tens of megabytes at a time."""
    if isinstance(source, pd.DataFrame):
        yield _table_of_frame(source)
        return
    delimiter, lines_before, any_rows = "", 0, False
    for lines in read_lines(source):
        first = 0
        if not delimiter and (head := _head(lines)):
            delimiter, width, header, first = find_layout(head, known)
            if titles := list(filter(holds_data, lines[: first - bool(header)])):
                message = "%s: skipped %d line(s) above the table, from %r."
                _LOG.warning(message, source, len(titles), titles[0].strip()[:40])
            if header and not {*map(column_key, header)} & {*map(column_key, known)}:
                _LOG.info("%s: took line %d for its header.", source, lines_before + first)
        # Nearly every line starts with a chromosome, a gene or a number: spare those the test.
        kept = [
            index
            for index, line in enumerate(lines[first:], first)
            if (line[0].isalnum() and line[0] not in "tb") or holds_data(line) or line == '"\n'
        ]
        if delimiter and kept:
            rows, numbers = [lines[index] for index in kept], np.array(kept) + lines_before + 1
            if delimiter == " ":
                rows = [" ".join(row.split()) + "\n" for row in rows]
            cells = _even_cells(rows, numbers, delimiter, width)
            if cells is None:
                split = _split_rows(rows, numbers, delimiter, width, source)
                width = max(width, *map(len, split.values())) if fewest and not header else width
                cells = _padded(split, width, fewest, lines[kept[-1]].endswith("\n"), source)
            cells.columns, any_rows = header or [str(n + 1) for n in range(width)], True
            yield Table(str(source), cells, bool(header), delimiter)
        lines_before += len(lines)
    if not any_rows:
        raise EmptyTableError(f"{source} has no rows of data.")


def read_rows(path: PathLike) -> list[list[str]]:
    """Rows of any lengths, such as gene sets, without their empty cells at the end."""
    lines = [line for chunk in read_lines(path) for line in chunk if holds_data(line)]
    if not lines:
        raise EmptyTableError(f"{path} has no rows of data.")
    head = lines[:_LAYOUT_ROWS]
    common = (mark for mark in "\t;," if 2 * sum(mark in line for line in head) > len(head))
    delimiter = next(common, None) or find_delimiter(head)
    return [trimmed(split_line(line, delimiter)) for line in lines]


def drop_rows(frame: pd.DataFrame, bad: Iterable[bool], source: object, why: str) -> pd.DataFrame:
    """`frame` without its `bad` rows, which are counted aloud. It is an error if none is left."""
    mask = np.asarray(bad, dtype=bool)
    if mask.all() and len(frame):
        raise InputError(f"{source} has no usable rows: all {len(frame):,} {why}.")
    if mask.any():
        _LOG.warning("%s: dropped %d of %d rows that %s.", source, mask.sum(), len(frame), why)
        return frame[~mask]
    return frame


def _table_of_frame(source: pd.DataFrame) -> Table:
    """A data frame takes the same road as a file, and so meets the same checks."""
    if source.empty:
        raise EmptyTableError("the data frame has no rows.")
    has_names = not pd.api.types.is_numeric_dtype(source.index)
    frame = source.reset_index(names=ROW_NAMES) if has_names else source.reset_index(drop=True)
    cells = frame.astype(_TEXT).fillna("").rename(columns=str)
    return Table(label_of(source), cells, any(isinstance(n, str) for n in source.columns), "\t")


def _head(lines: list[str]) -> list[str]:
    data = (index for index, line in enumerate(lines) if holds_data(line))
    first_rows = list(itertools.islice(data, _LAYOUT_ROWS))
    return lines[: first_rows[-1] + 1] if first_rows else []


def _even_cells(
    lines: list[str], numbers: np.ndarray, delimiter: str, width: int
) -> pd.DataFrame | None:
    """None unless every line is one row of `width` cells."""
    names = [str(place) for place in range(width)]
    try:
        table = pyarrow.csv.read_csv(
            io.BytesIO("".join([*lines, "\n"]).encode()),
            pyarrow.csv.ReadOptions(column_names=names, use_threads=False),
            pyarrow.csv.ParseOptions(delimiter=delimiter),
            pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.large_string())),
        )
    except pa.ArrowInvalid:
        return None
    cells = table.to_pandas(types_mapper=lambda _: _TEXT)
    return cells.set_index(numbers) if len(cells) == len(lines) else None


def _split_rows(
    lines: list[str], numbers: np.ndarray, delimiter: str, width: int, source: PathLike
) -> dict[int, list[str]]:
    """The cells of the row that starts on each line."""
    reader, rows, done = csv.reader(lines, delimiter=delimiter, skipinitialspace=True), {}, 0
    unclosed = "{}, line {}: a quotation mark is not closed. Mend that line."
    try:
        for row in reader:
            if any("\n" in cell and cell.count(delimiter) >= max(width - 1, 1) for cell in row):
                raise InputError(unclosed.format(source, numbers[done]))
            typed_with_spaces = len(row) < width and " " in "".join(map(str.strip, row[:3]))
            words = lines[done].split() if typed_with_spaces and delimiter == "\t" else []
            rows[numbers[done]] = words if len(words) == width else trimmed(row, width)
            done = reader.line_num
    except csv.Error as error:
        raise InputError(unclosed.format(source, numbers[done])) from error
    return rows


def _padded(
    rows: dict[int, list[str]], width: int, fewest: int | None, ended: bool, source: PathLike
) -> pd.DataFrame:
    lengths = pd.Series({number: len(row) for number, row in rows.items()})
    bad = ~lengths.between(min(fewest or width, width), width)
    # A last line that is the shortest of all, and has no line end, was cut short.
    bad.iloc[-1] |= not ended and lengths.iloc[-1] < lengths.iloc[:-1].min()
    if bad.any():
        raise InputError(
            f"{source}, line {bad.idxmax()}: {lengths[bad.idxmax()]} column(s) where the other "
            f"rows have {width}. Mend or remove that line."
        )
    if (short := lengths < width).any():
        message = "%s: %d of %d rows, from line %d, lack the last of its %d columns."
        _LOG.warning(message, source, short.sum(), len(rows), short.idxmax(), width)
    cells = [row + [""] * (width - len(row)) for row in rows.values()]
    return pd.DataFrame(cells, index=lengths.index, dtype=_TEXT)

"""The one reader of text tables, as programs, people and spreadsheets save them."""

import dataclasses
import io
import itertools
import logging
import re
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
    Layout,
    find_delimiter,
    find_layout,
    holds_data,
    split_line,
)

Source: TypeAlias = PathLike | pd.DataFrame

_LOG = logging.getLogger(__name__)
_LAYOUT_ROWS = 60
_OPEN_QUOTE = re.compile(r'(^|[\t,; ])"([^"]|"")*$')


class EmptyTableError(InputError):
    """For callers to which a file without rows means something."""


def label_of(source: Source) -> str:
    return "the data frame" if isinstance(source, pd.DataFrame) else str(source)


def read_table(path: Source, *, known: Iterable[str] = ()) -> Table:
    """Reads a whole table. `known` are column names that help to tell the header."""
    chunks = list(read_chunks(path, known=known))
    return dataclasses.replace(chunks[0], cells=pd.concat([chunk.cells for chunk in chunks]))


def read_chunks(path: Source, *, known: Iterable[str] = ()) -> Iterator[Table]:
    """The same table a few tens of megabytes at a time."""
    if isinstance(path, pd.DataFrame):
        yield _table_of_frame(path)
        return
    layout, lines_before, any_rows = None, 0, False
    for lines in read_lines(path):
        _join_broken_cells(lines)
        first = 0
        if layout is None and (head := _head(lines)):
            layout = find_layout(head, known)
            first = layout.first_row
            if layout.title_lines:
                _LOG.info("%s: skipped %d line(s) above the table.", path, layout.title_lines)
        # Nearly every line starts with a chromosome, a gene or a number: spare those the test.
        kept = [
            index
            for index, line in enumerate(lines[first:], first)
            if (line[0].isalnum() and line[0] not in "tb") or holds_data(line)
        ]
        if layout is not None and kept:
            line_numbers = np.array(kept) + lines_before + 1
            cells = _parse([lines[index] for index in kept], line_numbers, layout, path)
            cells.columns = layout.header or [str(n + 1) for n in range(layout.width)]
            any_rows = True
            yield Table(str(path), cells, layout.header is not None, layout.delimiter)
        lines_before += len(lines)
    if not any_rows:
        raise EmptyTableError(f"{path} has no rows of data.")


def read_rows(path: PathLike) -> list[list[str]]:
    """Rows of any lengths, such as gene sets, without their empty cells at the end."""
    lines = [line for chunk in read_lines(path) for line in chunk if holds_data(line)]
    if not lines:
        raise EmptyTableError(f"{path} has no rows of data.")
    head = lines[:_LAYOUT_ROWS]
    common = (mark for mark in "\t;," if 2 * sum(mark in line for line in head) > len(head))
    delimiter = next(common, None) or find_delimiter(head)
    return [_trimmed(split_line(line, delimiter), 0) for line in lines]


def drop_rows(frame: pd.DataFrame, bad: Iterable[bool], source: object, why: str) -> pd.DataFrame:
    """`frame` without its `bad` rows, which are counted aloud. It is an error if none is left."""
    mask = np.asarray(bad, dtype=bool)
    if mask.all():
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
    cells = frame.astype(pd.StringDtype("pyarrow")).fillna("").rename(columns=str)
    return Table(label_of(source), cells, any(isinstance(n, str) for n in source.columns), "\t")


def _head(lines: list[str]) -> list[str]:
    data = (index for index, line in enumerate(lines) if holds_data(line))
    first_rows = list(itertools.islice(data, _LAYOUT_ROWS))
    return lines[: first_rows[-1] + 1] if first_rows else []


def _parse(lines: list[str], numbers: np.ndarray, layout: Layout, path: PathLike) -> pd.DataFrame:
    if layout.delimiter == " ":
        lines = [" ".join(line.split()) + "\n" for line in lines]
    names = [str(place) for place in range(layout.width)]
    try:
        table = pyarrow.csv.read_csv(
            io.BytesIO("".join([*lines, "\n"]).encode()),
            pyarrow.csv.ReadOptions(column_names=names, use_threads=False),
            pyarrow.csv.ParseOptions(delimiter=layout.delimiter),
            pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.large_string())),
        )
        if table.num_rows == len(lines):
            cells = table.to_pandas(types_mapper=lambda _: pd.StringDtype("pyarrow"))
            return cells.set_index(numbers)
    except pa.ArrowInvalid:
        pass
    return _parse_uneven(lines, numbers, layout, path)


def _parse_uneven(
    lines: list[str], numbers: np.ndarray, layout: Layout, path: PathLike
) -> pd.DataFrame:
    """Row by row, for stray delimiters at line ends and rows typed with spaces."""
    rows = []
    for line, number in zip(lines, numbers, strict=True):
        row = _trimmed(split_line(line, layout.delimiter), layout.width)
        row = max(row, line.split(), key=lambda cells: len(cells) == layout.width)
        if len(row) != layout.width:
            raise InputError(
                f"{path}, line {number}: {len(row)} column(s) where the other rows have "
                f"{layout.width}. Mend or remove that line."
            )
        rows.append(row)
    return pd.DataFrame(rows, index=numbers, dtype=pd.StringDtype("pyarrow"))


def _join_broken_cells(lines: list[str]) -> None:
    """A quoted cell of several lines moves to its first, and leaves the others blank."""
    odd = [index for index, line in enumerate(lines) if '"' in line and line.count('"') % 2]
    for first, last in zip(odd[::2], odd[1::2], strict=False):
        if (
            _OPEN_QUOTE.search(lines[first])
            and last - first < _LAYOUT_ROWS
            and lines[first][0] != "#"
        ):
            whole = " ".join(line.rstrip("\n") for line in lines[first : last + 1])
            lines[first : last + 1] = [whole + "\n", *["\n"] * (last - first)]


def _trimmed(row: list[str], width: int) -> list[str]:
    while len(row) > width and not row[-1].strip():
        row.pop()
    return row

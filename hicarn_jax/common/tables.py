"""The one reader of text tables, as programs, people and spreadsheets save them."""

import dataclasses
import io
import itertools
import logging
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NoReturn

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv
from xopen import xopen

from hicarn_jax.common.errors import InputError, listing
from hicarn_jax.common.output import PathLike
from hicarn_jax.common.table_layout import (
    MISSING,
    NUMBER,
    ROW_NAMES,
    Layout,
    column_key,
    find_delimiter,
    find_layout,
    holds_data,
    split_line,
)

_LOG = logging.getLogger(__name__)
_CHUNK_CHARACTERS = 1 << 25
_LAYOUT_ROWS = 60
_OPEN_QUOTE = re.compile(r'(^|[\t,; ])"([^"]|"")*$')
_THOUSANDS_POINTS = r"[-+]?[1-9]\d{0,2}(\.\d{3})+(,\d*)?"
_THOUSANDS_SPACE = "[ '\xa0\u202f](\\d{3})"
_THOUSANDS = r"[-+]?[1-9]\d{0,2}(,\d{3})+(\.\d*)?"


@dataclasses.dataclass(frozen=True)
class Table:
    """Cells as text, indexed by line number. With no header, columns are "1", "2", ..."""

    source: str
    cells: pd.DataFrame
    has_header: bool
    delimiter: str

    @property
    def columns(self) -> list[str]:
        return list(self.cells.columns)

    @property
    def positions(self) -> list[str]:
        """The columns as a format counts them: without R's row names, or empty ones at the end."""
        order = [column for column in self.columns if column != ROW_NAMES]
        while order and (self.cells[order[-1]] == "").all():
            order.pop()
        return order

    def find(self, *names: str) -> str | None:
        """The column with the first of `names` that is there, whatever its case or dots."""
        for name in names:
            found = [column for column in self.columns if column.strip() == name] or [
                column for column in self.columns if column_key(column) == column_key(name)
            ]
            if len(found) > 1:
                raise InputError(f"{self.source} has {len(found)} columns {name!r}. Keep one.")
            if found:
                return found[0]
        return None

    def require(self, *names: str) -> str:
        column = self.find(*names)
        if column is None:
            has = f"It has {listing(self.columns, 12)}" if self.has_header else "It has no header"
            raise InputError(f"{self.source} has no column {' or '.join(names[:4])}. {has}.")
        return column

    def text(self, column: str) -> pd.Series:
        return self.cells[column].str.strip()

    def numbers(self, column: str, *, whole: bool = False) -> pd.Series:
        """Floats, with NaN for `NA` and the like. Any other text is an error."""
        values = _cast(self.cells[column], pa.int64() if whole else pa.float64())
        if values is None or (not whole and _may_have_thousands_points(self.cells[column])):
            text = self.text(column).str.replace("\u2212", "-")
            text = self._ungrouped(text.mask(text.str.lower().isin(MISSING)), column, whole)
            values = pd.to_numeric(text.astype(object), errors="coerce").astype(float)
            if (bad := values.isna() & text.notna()).any():
                self.refuse(bad, column, "is not a number")
        if (
            whole
            and (bad := values.notna() & ((values != values.round()) | np.isinf(values))).any()
        ):
            self.refuse(bad, column, "is not a whole number")
        return values

    def is_numeric(self, column: str) -> bool:
        """Whether most of the column's first cells that are not missing look like numbers."""
        text = self.cells[column].head(1000).str.strip()
        text = text[~text.str.lower().isin(MISSING)]
        return bool(len(text) and text.str.fullmatch(NUMBER).mean() > 0.5)

    def refuse(self, bad: pd.Series, column: str, reason: str) -> NoReturn:
        """Stops at the first of the `bad` rows, naming its line and value."""
        line = bad.idxmax()
        value = str(self.cells.at[line, column])[:40]
        raise InputError(f"{self.source}, line {line}, column {column}: {value!r} {reason}.")

    def _ungrouped(self, text: pd.Series, column: str, whole: bool) -> pd.Series:
        """Without thousands marks, and with a decimal point."""
        text = text.str.replace(_THOUSANDS_SPACE, r"\1", regex=True)
        has_point, has_comma = (text.str.contains(mark, regex=False, na=False) for mark in ".,")
        if has_point.any() and text[has_point].str.fullmatch(_THOUSANDS_POINTS).all():
            if whole or (has_comma.any() and self.delimiter == ";"):
                return text.str.replace(".", "").str.replace(",", ".")
            if _may_have_thousands_points(text):
                reason = "may have a thousands point. Save the table without thousands marks"
                self.refuse(has_point, column, reason)
        if not has_comma.any():
            return text
        grouped = text[has_comma].str.fullmatch(_THOUSANDS).all()
        if grouped and (whole or has_point.any()):
            return text.str.replace(",", "")
        if grouped and self.delimiter != ";":
            reason = "may have a decimal comma or a thousands comma. Write it with a decimal point"
            self.refuse(has_comma, column, reason)
        return text.str.replace(",", ".")


def read_table(path: PathLike, *, known: Iterable[str] = ()) -> Table:
    """Reads a whole table. `known` are column names that help to tell the header."""
    chunks = list(read_chunks(path, known=known))
    return dataclasses.replace(chunks[0], cells=pd.concat([chunk.cells for chunk in chunks]))


def read_chunks(path: PathLike, *, known: Iterable[str] = ()) -> Iterator[Table]:
    """The same table a few tens of megabytes at a time."""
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
        raise InputError(f"{path} has no rows of data.")


def read_rows(path: PathLike) -> list[list[str]]:
    """Rows of any lengths, such as gene sets, without their empty cells at the end."""
    lines = [line for chunk in read_lines(path) for line in chunk if holds_data(line)]
    if not lines:
        raise InputError(f"{path} has no rows of data.")
    head = lines[:_LAYOUT_ROWS]
    common = (mark for mark in "\t;," if 2 * sum(mark in line for line in head) > len(head))
    delimiter = next(common, None) or find_delimiter(head)
    return [_trimmed(split_line(line, delimiter), 0) for line in lines]


def read_lines(path: PathLike) -> Iterator[list[str]]:
    """The lines of a text file, compressed or not, in chunks."""
    file = Path(path).expanduser()
    if not file.exists() or file.is_dir():
        raise InputError(f"no file {path}.")
    not_text = f"{path} is not UTF-8 text. From a spreadsheet, save it as 'CSV UTF-8'."
    try:
        with xopen(file, "rt", encoding="utf-8-sig", threads=0) as stream:
            while lines := stream.readlines(_CHUNK_CHARACTERS):
                if "\0" in lines[0]:
                    raise InputError(not_text)
                yield lines
    except UnicodeDecodeError as error:
        raise InputError(not_text) from error
    except PermissionError:
        raise
    except Exception as error:  # Each compression library has exceptions of its own.
        if isinstance(error, InputError | MemoryError):
            raise
        raise InputError(f"{path} is cut short or damaged ({error}). Fetch it again.") from error


def drop_rows(frame: pd.DataFrame, bad: Iterable[bool], source: object, why: str) -> pd.DataFrame:
    """`frame` without its `bad` rows, which are counted aloud. It is an error if none is left."""
    mask = np.asarray(bad, dtype=bool)
    if mask.all():
        raise InputError(f"{source} has no usable rows: all {len(frame):,} {why}.")
    if mask.any():
        _LOG.warning("%s: dropped %d of %d rows that %s.", source, mask.sum(), len(frame), why)
        return frame[~mask]
    return frame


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


def _cast(text: pd.Series, kind: pa.DataType) -> pd.Series | None:
    try:
        values = pa.array(text).cast(kind)
    except pa.ArrowInvalid:
        return None
    return pd.Series(np.array(values), index=text.index, dtype=float)


def _may_have_thousands_points(column: pd.Series) -> bool:
    """As in 723, 6.591, 524, 2.080: hundreds with no decimals beside units with three."""
    text = column.head(200).dropna()
    pointed, plain = text.str.fullmatch(_THOUSANDS_POINTS), text.str.fullmatch(r"\d{3}")
    only_these = (pointed | text.str.fullmatch(r"\d{0,3}")).all()
    return bool(only_these and pointed.sum() >= 3 and plain.any())

"""Works out from its first lines how a text table is laid out."""

import collections
import csv
import dataclasses
import re
from collections.abc import Iterable, Sequence

ROW_NAMES = "row_names"
MISSING = ("", ".", "-", "na", "n/a", "#n/a", "nan", "null", "none")

NUMBER = "[-+\u2212]?([0-9][0-9.,'\xa0\u202f]*|[.,][0-9]+)([eE][-+]?[0-9]+)?"

_NOT_DATA = re.compile(r'["\s]*(#|(track|browser)\s+(\w+=|position|hide|pack|dense|full))')


@dataclasses.dataclass(frozen=True)
class Layout:
    delimiter: str  # A space stands for any run of blanks.
    width: int
    header: list[str] | None
    first_row: int  # Index of the first line that may hold data.
    title_lines: int


def column_key(name: str) -> str:
    """What `adj.P.Val`, `adj_p_val` and ` Adj P val` have in common."""
    return re.sub(r"[\W_]", "", name).casefold()


def holds_data(line: str) -> bool:
    """False for blank rows and for `#`, `track` and `browser` lines."""
    return bool(line.strip(' \t\n,;"\xa0')) and not _NOT_DATA.match(line)


def split_line(line: str, delimiter: str) -> list[str]:
    text = " ".join(line.split()) if delimiter == " " else line.rstrip("\n")
    if '"' not in text:
        return [cell.strip() for cell in text.split(delimiter)]
    cells = next(csv.reader([text], delimiter=delimiter, skipinitialspace=True))
    return [cell.strip() for cell in cells]


def find_delimiter(lines: Sequence[str]) -> str:
    """A tab if most lines have one; else whatever cuts the most numbers out of even rows."""

    def merit(delimiter: str) -> tuple[bool, int, int]:
        rows = [split_line(line, delimiter) for line in lines]
        width = _usual_width(rows)
        even = [row for row in rows if len(row) == width]
        return width > 1, sum(map(_count_numbers, even)), len(even)

    if 2 * sum("\t" in line.strip() for line in lines) > len(lines):
        typed_with_both = merit(" ")[2] == len(lines) > merit("\t")[2]
        return " " if typed_with_both else "\t"
    best = max(["\t", ";", ",", " "], key=merit)
    return best if merit(best)[0] else "\t"


def find_layout(lines: Sequence[str], known: Iterable[str]) -> Layout:
    """`known` are column names that mark a row as the header."""
    data = [index for index, line in enumerate(lines) if holds_data(line)]
    delimiter = find_delimiter([lines[index] for index in data])
    rows = {index: split_line(lines[index], delimiter) for index in data}
    width = _usual_width(list(rows.values()))

    def layout(header: list[str] | None, first_row: int) -> Layout:
        above = sum(index < first_row - bool(header) for index in data)
        return Layout(delimiter, width, header and _name_all(header, width), first_row, above)

    full = [index for index in data if len(rows[index]) == width]
    most_numbers = _usual([_count_numbers(rows[index]) for index in full])
    numeric = [index for index in full if 2 * _count_numbers(rows[index]) > most_numbers]
    keys = {column_key(name) for name in known}
    for index, line in enumerate(lines[: numeric[0] + 1 if most_numbers else len(lines)]):
        commented = "#" in line[:2]
        row = split_line(line.replace("#", "", 1), delimiter) if commented else rows.get(index, [])
        named = any(column_key(cell) in keys for cell in row)
        if named and _could_be_header(row, width) and _count_numbers(row) < max(most_numbers, 1):
            return layout(row, index + 1)
    if not most_numbers:
        filled = [index for index in full if _could_be_header(rows[index], width)]
        return layout(None, (filled or full)[0])
    first = numeric[0]
    above = [index for index in data if index < first]
    # Rows whose numbers are missing, as genes with no counts have, are data all the same.
    while above and len(rows[above[-1]]) == width and _is_sparse_data(rows[above[-1]]):
        first = above.pop()
    if above and _could_be_header(rows[above[-1]], width) and not _count_numbers(rows[above[-1]]):
        return layout(rows[above[-1]], above[-1] + 1)
    return layout(None, first)


def _could_be_header(row: list[str], width: int) -> bool:
    return len(row) in (width, width - 1) and sum(map(bool, row)) >= min(2, max(1, width - 1))


def _is_sparse_data(row: list[str]) -> bool:
    return bool(_count_numbers(row)) or any(cell.lower() in MISSING[1:] for cell in row)


def _name_all(header: list[str], width: int) -> list[str]:
    # R leaves the column of row names unnamed, or out of the header altogether.
    names = [""] * (width - len(header)) + header
    names[0] = names[0] or ROW_NAMES
    # Trailing spaces keep repeated names apart, so that only asking for one is an error.
    return [
        name + " " * names[:place].count(name) if name else f"column {place + 1}"
        for place, name in enumerate(names)
    ]


def _count_numbers(row: list[str]) -> int:
    return sum(bool(re.fullmatch(NUMBER, cell)) for cell in row)


def _usual_width(rows: list[list[str]]) -> int:
    return _usual([len(row) for row in rows])


def _usual(values: list[int]) -> int:
    # On a tie the later value wins: titles and headers come first.
    return collections.Counter(reversed(values)).most_common(1)[0][0]

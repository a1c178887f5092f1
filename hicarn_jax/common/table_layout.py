"""Works out from its first lines a text table's delimiter, and where its rows begin.

The sniffers of DuckDB and pandas misread 6 and 8 of the 24 saved and typed forms of one BED file
in our tests (titles, `track` lines, runs of spaces), and read text 10 to 20 times as slowly as
Arrow. So this much is ours, and the cutting of rows into cells is Arrow's and `csv`'s.
"""

import csv
import re
import statistics
from collections.abc import Iterable, Sequence

ROW_NAMES = "row_names"
MISSING = ("", ".", "-", "na", "n/a", "#n/a", "nan", "null", "none")
NUMBER = "[-+\u2212]?([0-9][0-9.,'\xa0\u202f]*|[.,][0-9]+)([eE][-+]?[0-9]+)?"

_CELL_ERROR = r"(REF!|N/A|VALUE!|DIV/0!|NAME\?|NUM!|NULL!)"  # After a #, in a spreadsheet.
_NOT_DATA = re.compile(
    rf'["\s]*(#(?!{_CELL_ERROR})|(track|browser)\s+(\w+=|position|hide|pack|dense|full))'
)
_is_number = re.compile(NUMBER).fullmatch


def column_key(name: str) -> str:
    """What `adj.P.Val`, `adj_p_val` and ` Adj P val` have in common."""
    return re.sub(r"[\W_]", "", name).casefold()


def holds_data(line: str) -> bool:
    """False for blank rows and for `#`, `track` and `browser` lines."""
    return bool(line.strip(' \t\n,;"\xa0')) and not _NOT_DATA.match(line)


def split_line(line: str, delimiter: str) -> list[str]:
    """A space stands for any run of blanks."""
    text = " ".join(line.split()) if delimiter == " " else line.rstrip("\n")
    quoted = csv.reader([text], delimiter=delimiter, skipinitialspace=True)
    return [cell.strip() for cell in (next(quoted) if '"' in text else text.split(delimiter))]


def trimmed(row: list[str], width: int = 0) -> list[str]:
    """Without the empty cells at its end, beyond `width`."""
    while len(row) > width and not row[-1].strip():
        row = row[:-1]
    return row


def find_delimiter(lines: Sequence[str]) -> str:
    """A tab if most lines have one; else whatever cuts the most numbers out of even rows."""

    def merit(delimiter: str) -> tuple[bool, int, int]:
        rows = [split_line(line, delimiter) for line in lines]
        width = _usual_width(rows)
        even = [row for row in rows if len(row) == width]
        return width > 1, sum(bool(_is_number(cell)) for row in even for cell in row), len(even)

    if 2 * sum("\t" in line.strip() for line in lines) > len(lines):
        return "\t"
    best = max("\t;, ", key=merit)
    return best if merit(best)[0] else "\t"


def find_layout(lines: Sequence[str], known: Iterable[str]) -> tuple[str, int, list[str], int]:
    """The delimiter, the width, the header if any, and the index of the first line of rows.

    Rows begin where a line has numbers in the columns that usually do. The header is a line
    above them, or a comment if it has one of the `known` names.
    """
    delimiter = find_delimiter(list(filter(holds_data, lines)))
    rows = {n: split_line(line, delimiter) for n, line in enumerate(lines) if holds_data(line)}
    width = min(_usual_width(list(rows.values())), max(len(trimmed(r)) for r in rows.values()))
    numeric = [
        column
        for column in range(width)
        if 3 * sum(len(row) > column and bool(_is_number(row[column])) for row in rows.values())
        >= len(rows)
    ]

    def share_of_values(row: list[str]) -> float:
        cells = [row[column] for column in numeric if column < len(row)] or [""]
        return statistics.mean(bool(_is_number(c)) or c.lower() in MISSING[1:] for c in cells)

    first = next((n for n, row in rows.items() if share_of_values(row) >= 0.5), len(lines))
    keys, widest = set(map(column_key, known)), max(map(len, rows.values()))
    for n, line in enumerate(lines[: first + 1]):
        row = trimmed(split_line(re.sub('^("?)#', r"\1", line), delimiter), width)
        fits = len(row) >= width - 1 and (len(row) <= widest or delimiter != " ")
        if fits and keys & set(map(column_key, row)) and share_of_values(row) < 1:
            return delimiter, max(width, len(row)), _named(row, width), n + 1
    full = [n for n, row in rows.items() if sum(map(bool, row)) >= min(2, width)]
    for n in reversed([n for n in full if n < first < len(lines)]):
        if len(row := trimmed(rows[n], width)) in (width - 1, width) and any(row[numeric[0] :]):
            return delimiter, width, _named(row, width), n + 1
    return delimiter, width, [], first if first < len(lines) else min(full or rows)


def _named(header: list[str], width: int) -> list[str]:
    # R leaves the column of row names unnamed, or out of the header altogether.
    names = [""] * (width - len(header)) + header
    names[0] = names[0] or ROW_NAMES
    # Trailing spaces keep repeated names apart, so that only asking for one is an error.
    return [
        name + " " * names[:place].count(name) if name else f"column {place + 1}"
        for place, name in enumerate(names)
    ]


def _usual_width(rows: list[list[str]]) -> int:
    # On a tie the later value wins: titles and headers come first.
    return statistics.mode(map(len, reversed(rows)))

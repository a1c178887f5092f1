"""A table's cells as text, and its columns as numbers, however a locale wrote them."""

import dataclasses
from typing import NoReturn

import numpy as np
import pandas as pd
import pyarrow as pa

from hicarn_jax.common.errors import InputError, listing
from hicarn_jax.common.table_layout import MISSING, NUMBER, ROW_NAMES, column_key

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

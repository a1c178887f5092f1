"""A data frame takes the same road as a file, and so meets the same checks."""

from collections.abc import Iterable, Iterator
from typing import TypeAlias

import pandas as pd

from hicarn_jax.common.errors import InputError
from hicarn_jax.common.intervals import KNOWN_NAMES, interval_chunks
from hicarn_jax.common.output import PathLike
from hicarn_jax.common.table_layout import ROW_NAMES
from hicarn_jax.common.tables import Table, read_chunks, read_table

Source: TypeAlias = PathLike | pd.DataFrame


def label_of(source: Source) -> str:
    return "the data frame" if isinstance(source, pd.DataFrame) else str(source)


def table_from(source: Source, known: Iterable[str] = ()) -> Table:
    if not isinstance(source, pd.DataFrame):
        return read_table(source, known=known)
    if source.empty:
        raise InputError("the data frame has no rows.")
    has_names = not pd.api.types.is_numeric_dtype(source.index)
    frame = source.reset_index(names=ROW_NAMES) if has_names else source.reset_index(drop=True)
    cells = frame.astype(pd.StringDtype("pyarrow")).fillna("").rename(columns=str)
    return Table(label_of(source), cells, any(isinstance(n, str) for n in source.columns), "\t")


def chunks_from(source: Source, known: Iterable[str] = ()) -> Iterator[Table]:
    if isinstance(source, pd.DataFrame):
        return iter([table_from(source)])
    return read_chunks(source, known=known)


def interval_chunks_from(source: Source) -> Iterator[pd.DataFrame]:
    return interval_chunks(chunks_from(source, KNOWN_NAMES))


def intervals_from(source: Source) -> pd.DataFrame:
    return pd.concat(list(interval_chunks_from(source)), ignore_index=True)

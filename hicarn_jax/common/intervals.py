"""BED and its kin (bedGraph, narrowPeak, broadPeak, domain lists) as data frames."""

from collections.abc import Iterable, Iterator

import numpy as np
import pandas as pd

from hicarn_jax.common.cells import Table
from hicarn_jax.common.errors import InputError
from hicarn_jax.common.output import PathLike
from hicarn_jax.common.tables import drop_rows, read_chunks

CHROM_NAMES = ("chrom", "chr", "chromosome", "seqnames", "seqname", "chr1", "chrom1", "contig")
START_NAMES = ("start", "chromStart", "x1", "start1", "from.coord", "begin")
END_NAMES = ("end", "chromEnd", "x2", "end1", "to.coord", "stop")
_OPTIONAL_NAMES = {
    "name": ("name", "tag", "type"),
    "score": ("strength", "boundary_strength", "insulationScore", "probability", "score", "value"),
    "strand": ("strand",),
    "signal": ("signalValue", "signal", "fold_enrichment"),
    "summit": ("peak", "summit"),
}
KNOWN_NAMES = (*START_NAMES, *END_NAMES)


def read_intervals(path: PathLike) -> pd.DataFrame:
    """Columns chrom, start and end, in the file's order, and whichever of these it has:

    name, score (also a bedGraph's value), strand, signal, and summit (an offset from start).
    """
    return pd.concat(list(interval_chunks(read_chunks(path, known=KNOWN_NAMES))), ignore_index=True)


def interval_chunks(tables: Iterable[Table]) -> Iterator[pd.DataFrame]:
    """The same in pieces, for files too large to hold."""
    columns = None
    for table in tables:
        columns = columns or interval_columns(table)
        yield intervals_of(table, columns)


def interval_columns(table: Table) -> dict[str, str]:
    """Which of the table's columns plays each part: by name, or else by BED's order."""
    if table.find(*START_NAMES) or table.find(*END_NAMES):
        first = table.positions[0]
        required = {"start": table.require(*START_NAMES), "end": table.require(*END_NAMES)}
        if first in required.values():
            first = table.require(*CHROM_NAMES)
        found = {part: table.find(*names) for part, names in _OPTIONAL_NAMES.items()}
        named = {part: column for part, column in found.items() if column}
        for part in {"score", "signal", "summit"} & set(named):
            if not table.is_numeric(named[part]):
                del named[part]
        return {"chrom": table.find(*CHROM_NAMES) or first, **required, **named}
    order = table.positions
    if len(order) < 3:
        raise InputError(
            f"{table.source} has {len(order)} column(s). It needs chromosome, start and end."
        )
    columns = dict(zip(("chrom", "start", "end", "name", "score", "strand"), order, strict=False))
    if len(order) == 4 and table.is_numeric(order[3]):
        columns["score"] = columns.pop("name")
    if "score" in columns and not table.is_numeric(columns["score"]):
        del columns["score"]
    if "strand" in columns and not table.text(order[5]).head(1000).isin([*"+-.*", ""]).all():
        del columns["strand"]
    elif len(order) in (7, 9, 10) and _holds_signal(table, order):
        columns["signal"] = order[6]
        if len(order) == 10 and table.is_numeric(order[9]):
            columns["summit"] = order[9]
    return columns


def intervals_of(table: Table, columns: dict[str, str]) -> pd.DataFrame:
    """The named parts as typed columns, still indexed by line number."""
    frame = pd.DataFrame(
        {
            part: table.numbers(column, whole=part in ("start", "end"))
            if part in ("start", "end", "score", "signal", "summit")
            else table.text(column).astype(str)
            for part, column in columns.items()
        }
    )
    if (bad := frame.start < 0).any():
        table.refuse(bad, columns["start"], "is negative")
    if (bad := frame.end < frame.start).any():
        table.refuse(bad, columns["end"], "lies before the start")
    if (bad := frame.end > 2**53).any():
        table.refuse(bad, columns["end"], "is longer than any chromosome")
    unplaced = frame.start.isna() | frame.end.isna() | frame.chrom.isin(["", "NA"])
    frame = drop_rows(frame, unplaced, table.source, "lack a chromosome, start or end")
    return frame.astype({"start": np.int64, "end": np.int64})


def _holds_signal(table: Table, order: list[str]) -> bool:
    # BED9 has thickStart where broadPeak has the signal.
    if not table.is_numeric(order[6]):
        return False
    start, end = (table.numbers(column, whole=True) for column in order[1:3])
    same_text = table.text(order[6]) == table.text(order[1])
    return not (same_text.all() or table.numbers(order[6]).between(start, end).all())

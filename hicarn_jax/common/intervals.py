"""BED and its kin (bedGraph, narrowPeak, broadPeak, domain lists) as data frames."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from hicarn_jax.common.cells import Table
from hicarn_jax.common.errors import InputError
from hicarn_jax.common.tables import EmptyTableError, Source, drop_rows, read_chunks, read_table

CHROM_NAMES = ("chrom", "chr", "chromosome", "seqnames", "seqname", "chr1", "chrom1", "contig")
START_NAMES = ("start", "chromStart", "x1", "start1", "from.coord", "begin")
END_NAMES = ("end", "chromEnd", "x2", "end1", "to.coord", "stop")
_OPTIONAL_NAMES = {
    "name": ("name", "tag", "type", "action", "edit", "svtype"),
    "score": ("strength", "boundary_strength", "insulationScore", "probability", "score", "value"),
    "strand": ("strand",),
    "signal": ("signalValue", "signal", "fold_enrichment", "fc", "Normalized Tag Count"),
    "summit": ("peak", "summit", "relSummit", "abs_summit"),
}
KNOWN_NAMES = (*START_NAMES, *END_NAMES)
_PARTS = {"chrom": str, "start": np.int64, "end": np.int64}
# BEDPE's names, Juicer's, and those of Bioconductor and Mustache.
_ANCHOR_NAMES = [
    [(f"chrom{n}", f"chr{n}", f"seqnames{n}", f"bin{n}_chr"),
     (f"start{n}", f"{axis}1", f"bin{n}_start"),
     (f"end{n}", f"{axis}2", f"bin{n}_end")]
    for n, axis in ((1, "x"), (2, "y"))
]  # fmt: skip


def read_intervals(source: Source, *, allow_empty: bool = False) -> pd.DataFrame:
    """Columns chrom, start and end, in the source's order, and whichever of these it has:

    name, score (also a bedGraph's value), strand, signal, and summit (an offset from start).
    `allow_empty` is for calls and blacklists, of which there may be none.
    """
    try:
        return pd.concat(list(interval_chunks(_calls_of(source))), ignore_index=True)
    except EmptyTableError:
        if allow_empty:
            return _no_intervals()
        raise


def read_loops(source: Source) -> pd.DataFrame:
    """BEDPE's six columns, perhaps with no rows. Within a chromosome, anchor 1 comes first."""
    try:
        table = read_table(_calls_of(source), known=_ANCHOR_NAMES[0][1], fewest=6)
    except EmptyTableError:
        return _no_intervals().add_suffix("1").join(_no_intervals().add_suffix("2"))
    order = table.positions
    if table.find(*_ANCHOR_NAMES[0][1]):
        order = [table.require(*names) for anchor in _ANCHOR_NAMES for names in anchor]
    elif len(order) < 6:
        raise InputError(f"{table.source} has {len(order)} column(s). Loops need BEDPE's six.")
    first, second = (
        intervals_of(table, dict(zip(_PARTS, order[at : at + 3], strict=True))) for at in (0, 3)
    )
    first, second = first.align(second, join="inner")
    swap = (first.chrom == second.chrom) & (first.start > second.start)
    first, second = first.mask(swap, second, axis=0), second.mask(swap, first, axis=0)
    return first.add_suffix("1").join(second.add_suffix("2")).reset_index(drop=True)


def interval_chunks(source: Source) -> Iterator[pd.DataFrame]:
    """`read_intervals` in pieces, for files too large to hold."""
    columns = None
    for table in read_chunks(source, known=KNOWN_NAMES, fewest=3):
        columns = columns or interval_columns(table)
        yield intervals_of(table, columns)


def _calls_of(source: Source) -> Source:
    """A caller's result stands for its calls."""
    return source if isinstance(source, pd.DataFrame) else getattr(source, "calls", source)


def _no_intervals() -> pd.DataFrame:
    return pd.DataFrame(columns=list(_PARTS)).astype(_PARTS)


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
    if "strand" in columns and (other := ~table.text(order[5]).isin([*"+-.*", "", "NA"])).any():
        if other.mean() < 0.5:
            table.refuse(other, order[5], "is not a strand, as the rest of that column is")
        del columns["strand"]
        return columns
    return columns | _peak_columns(table, order)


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
    if "summit" in frame and frame.summit.between(frame.start, frame.end + 1).all():
        frame["summit"] -= frame.start  # A position, as MACS's tables give it.
    unplaced = frame.start.isna() | frame.end.isna() | frame.chrom.isin(["", "NA"])
    frame = drop_rows(frame, unplaced, table.source, "lack a chromosome, start or end")
    return frame.astype({"start": np.int64, "end": np.int64})


def _peak_columns(table: Table, order: list[str]) -> dict[str, str]:
    """ENCODE's signalValue, pValue and qValue follow BED6, or BED12 in a gappedPeak.

    A narrowPeak's summit comes next. Programs such as IDR add more columns after those.
    """
    if len(order) < 7 or len(order) == 8 or not all(map(table.is_numeric, order[6:8])):
        return {}
    start, end = (table.numbers(column, whole=True) for column in order[1:3])
    seventh = table.numbers(order[6], whole=(table.text(order[6]) == table.text(order[1])).all())
    if (seventh.between(start, end) | (seventh.fillna(0) == 0)).all():  # It is BED's thickStart.
        return {"signal": order[12]} if len(order) == 15 and table.is_numeric(order[12]) else {}
    if len(order) >= 10 and table.text(order[9]).str.fullmatch(r"-?\d*([.,]0+|,\d{3})?|NA").all():
        return {"signal": order[6], "summit": order[9]}
    return {"signal": order[6]}

"""The domains and loops to draw on a heat map: read from files, or called on the spot."""

import logging

import numpy as np
import pandas as pd

from hicarn_jax.callers.domains.calling import call_tads
from hicarn_jax.callers.loops.calling import call_loops
from hicarn_jax.common.chroms import plain_name
from hicarn_jax.common.errors import InputError, listing
from hicarn_jax.common.intervals import KNOWN_NAMES, intervals_of, read_intervals
from hicarn_jax.common.lines import read_lines
from hicarn_jax.common.output import PathLike
from hicarn_jax.common.table_layout import ROW_NAMES
from hicarn_jax.common.tables import read_table
from hicarn_jax.contacts.contact_map import ContactMap

_PARTS = ("chrom", "start", "end")
# BEDPE's names, Juicer's, and those of Bioconductor and Mustache.
_ANCHOR_NAMES = [
    [(f"chrom{n}", f"chr{n}", f"seqnames{n}", f"bin{n}_chr"),
     (f"start{n}", f"{axis}1", f"bin{n}_start"),
     (f"end{n}", f"{axis}2", f"bin{n}_end")]
    for n, axis in ((1, "x"), (2, "y"))
]  # fmt: skip

_log = logging.getLogger(__name__)


def read_domains(path: PathLike, chrom: str) -> np.ndarray:
    """Rows of start and end on `chrom`. A boundary's is one bin long."""
    if _has_no_calls(path):
        return np.zeros((0, 2))
    return _domains(_on(read_intervals(path), chrom, path))


def read_loops(path: PathLike, chrom: str) -> np.ndarray:
    """Rows of the middles of two anchors on `chrom`, from BEDPE."""
    if _has_no_calls(path):
        return np.zeros((0, 2))
    table = read_table(path, known=(*KNOWN_NAMES, *_ANCHOR_NAMES[0][1]))
    order = [column for column in table.columns if column != ROW_NAMES]
    if table.find(*_ANCHOR_NAMES[0][1]):
        order = [table.require(*names) for anchor in _ANCHOR_NAMES for names in anchor]
    elif len(order) < 6:
        raise InputError(f"{path} has {len(order)} column(s). Loops need BEDPE's six.")
    first, second = (
        intervals_of(table, dict(zip(_PARTS, order[at : at + 3], strict=True))) for at in (0, 3)
    )
    both = _on(first, chrom, path).add_suffix("1").join(second.add_suffix("2"), how="inner")
    return _middles(both[both.chrom2.map(plain_name) == plain_name(chrom)])


def called_domains(source: PathLike, contacts: ContactMap, chrom: str) -> np.ndarray:
    return _domains(call_tads(source, resolution=contacts.bins.resolution, chroms=[chrom]).calls)


def called_loops(source: PathLike, contacts: ContactMap, chrom: str) -> np.ndarray:
    return _middles(call_loops(source, resolution=contacts.bins.resolution, chroms=[chrom]).calls)


def _has_no_calls(path: PathLike) -> bool:
    """As a caller leaves its file when it finds nothing."""
    empty = all(line.startswith("#") or line.isspace() for line in next(read_lines(path), []))
    if empty:
        _log.warning(f"{path} has no rows, so nothing is drawn from it.")
    return empty


def _on(frame: pd.DataFrame, chrom: str, path: PathLike) -> pd.DataFrame:
    own = frame[frame.chrom.map(plain_name) == plain_name(chrom)]
    if not len(own):
        _log.warning(f"{path} has nothing on {chrom}. It has {listing(frame.chrom.unique())}.")
    return own


def _domains(frame: pd.DataFrame) -> np.ndarray:
    if "name" in frame:
        frame = frame[frame["name"].str.lower() != "gap"]
    return frame[["start", "end"]].to_numpy(float)


def _middles(loops: pd.DataFrame) -> np.ndarray:
    ends = [(loops[f"start{n}"] + loops[f"end{n}"]).to_numpy(float) / 2 for n in (1, 2)]
    return np.sort(np.column_stack(ends), axis=1)

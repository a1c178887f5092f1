"""Predicts the neighbourhoods of edits, each as a short chromosome of its own."""

import dataclasses
import functools
from collections.abc import Iterator, Mapping, Sequence

import numpy as np
import pandas as pd

from hicarn_jax.common.ranges import around, centres
from predtad.features.context import ContextFeatures
from predtad.features.density import Marks
from predtad.inputs.genome import BIN, Genome
from predtad.model.calling import boundary_bins, sharpened, site_bins
from predtad.model.prediction import Prediction, site_probability
from predtad.model.whatif.edits import INVERT, REMOVE, Edit

NEIGHBOURHOOD = 1_000_000
# The features and networks look 2.5 Mb to each side, and the calibration 1 Mb beyond that.
_MARGIN = NEIGHBOURHOOD + 3_500_000
# Windows start where the genome's own rows start again to be read forwards.
_PHASE = 2 * ContextFeatures.stride * BIN
_BATCH = 1_000_000_000  # Base pairs of windows at a time, which bounds the memory.
# An edit that touches a peak this narrow hits its site. Wider peaks go with their centres.
_NARROW = 5000


@dataclasses.dataclass(frozen=True, eq=False)
class Profile:
    """Probabilities for the bins from `first` base pairs on, and the positions of the calls."""

    first: int
    probability: np.ndarray
    calls: np.ndarray

    def at(self, positions: np.ndarray) -> np.ndarray:
        bins = (positions - self.first) / BIN - 0.5
        return np.interp(bins, np.arange(len(self.probability)), self.probability)


class _SortedMarks:
    """Marks as arrays for each chromosome, from which a window is cut quickly."""

    def __init__(self, marks: Marks) -> None:
        self.marks, rows = marks, marks.rows
        strand = rows.strand.map({"+": 1, "-": -1}).fillna(0) if "strand" in rows else 0 * rows.end
        self._table = np.column_stack([centres(rows), rows.end - rows.start, rows.weight, strand])
        self._rows = rows.groupby("chrom", observed=True).indices
        self._on = functools.cache(self._sorted)

    def _sorted(self, chrom: str) -> np.ndarray:
        table = self._table[self._rows.get(chrom, [])]
        return np.ascontiguousarray(table[np.argsort(table[:, 0])].T)

    def edited(self, edit: Edit, first: int) -> tuple[np.ndarray, bool]:
        """Rows of centre, width, weight and strand, and whether the edit hit any mark."""
        table = self._on(edit.chrom)
        table = table[:, slice(*np.searchsorted(table[0], [first, edit.end + _MARGIN]))]
        centre, width = table[:2]
        hit = edit.holds(centre)
        if self.marks.are_peaks:
            overlap = np.minimum(centre + width / 2, edit.end) > np.maximum(
                centre - width / 2, edit.start
            )
            hit |= overlap & (width <= _NARROW)
        elif edit.action == REMOVE:
            hit[:] = False
        which, moved = edit.move(centre, hit)
        table = table[:, which]
        table[0] = moved - first
        if edit.action == INVERT:
            table[3, hit] *= -1
        return table, bool(hit.any())

    def joined(self, tables: list[np.ndarray], known: list[bool], genome: Genome) -> Marks:
        names, (centre, width, weight, strand) = list(genome.sizes), np.concatenate(tables, axis=1)
        numbers = np.repeat(np.arange(len(tables)), [table.shape[1] for table in tables])
        chroms = pd.Series(pd.Categorical.from_codes(numbers, names))
        rows = around(chroms, centre.astype(int), width.astype(int) // 2).assign(weight=weight)
        if "strand" in self.marks.rows:
            rows["strand"] = pd.Categorical.from_codes(strand.astype(int) + 1, ["-", ".", "+"])
        present = frozenset(name for name, has in zip(names, known, strict=True) if has)
        return dataclasses.replace(self.marks, rows=rows, chroms=present)


def predict_edits(
    prediction: Prediction, edits: Sequence[Edit]
) -> Iterator[tuple[Profile, Profile] | None]:
    """For each edit, its boundaries' and its sites' profiles; None if it changes no input."""
    marks = {prefix: _SortedMarks(own) for prefix, own in prediction.marks.items()}
    lengths = [edit.end - edit.start + edit.growth + 2 * _MARGIN for edit in edits]
    batches = np.cumsum(lengths) // _BATCH
    for batch in np.unique(batches):
        yield from _predict_batch(
            prediction, marks, [edits[n] for n in np.flatnonzero(batches == batch).tolist()]
        )


def _predict_batch(
    prediction: Prediction, marks: Mapping[str, _SortedMarks], edits: list[Edit]
) -> Iterator[tuple[Profile, Profile] | None]:
    firsts = [max(edit.start - _MARGIN, 0) // _PHASE * _PHASE for edit in edits]
    sizes, tables = {}, []
    for number, (edit, first) in enumerate(zip(edits, firsts, strict=True)):
        edited = {prefix: own.edited(edit, first) for prefix, own in marks.items()}
        if edit.growth or any(hit for _, hit in edited.values()):
            last = min(edit.end + _MARGIN, prediction.genome.sizes[edit.chrom]) + edit.growth
            sizes[str(number)] = last - first
            tables.append({prefix: table for prefix, (table, _) in edited.items()})
    if not sizes:
        yield from [None] * len(edits)
        return
    windows, model = Genome("windows", sizes), prediction.model
    chroms = [edits[int(name)].chrom for name in sizes]
    joined = {
        prefix: own.joined(
            [one[prefix] for one in tables], [c in own.marks.chroms for c in chroms], windows
        )
        for prefix, own in marks.items()
    }
    wide = model.probability(ContextFeatures(windows, joined), windows, list(sizes))
    fine = site_probability(model, windows, joined)
    sharp = sharpened(wide, fine, prediction.sample.tracks) if model.sites else None
    levels = (
        (wide, boundary_bins(windows, wide, model.threshold, sharp)),
        (fine, site_bins(windows, fine, joined)),
    )
    for number, first in enumerate(firsts):
        if (span := windows.spans.get(str(number))) is None:
            yield None
            continue
        boundaries, sites = (
            Profile(first, values[span], first + _positions(called, span))
            for values, called in levels
        )
        yield boundaries, sites


def _positions(bins: np.ndarray, span: slice) -> np.ndarray:
    return (bins[(bins >= span.start) & (bins < span.stop)] - span.start) * BIN + BIN // 2

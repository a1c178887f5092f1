"""Sets the boundaries before and after each edit side by side."""

import dataclasses
import functools
from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from hicarn_jax.common.errors import InputError
from hicarn_jax.common.ranges import centres
from predtad.inputs.labels import HALF_WIDTH
from predtad.model.calling import SITE_REACH
from predtad.model.prediction import Prediction
from predtad.model.whatif.edits import DELETE, DUPLICATE, REMOVE, Edit
from predtad.model.whatif.windows import NEIGHBOURHOOD, Profile, predict_edits

# A call that lies at the threshold is not to come or go for less than this.
_LEAST_CHANGE = 0.05
_CALL_COLUMNS = {"edit": int, "position": int, "before": float, "after": float, "call": str}
_GENE_COLUMNS = ["edit", "symbol", "chrom", "start", "end", "coding", "joins"]
Call = tuple[int, float, float, str]


@dataclasses.dataclass(frozen=True, eq=False)
class Perturbation:
    """What each edit would do on its own. Places are those of the unedited genome.

    Attributes:
        edits: edit (its number), chrom, start, end, action; the numbers of boundaries `lost` and
            `gained`; and the `boundary_change` and `site_change` of probability that are largest.
        boundaries: For each edit, the boundaries within 1 Mb: edit, chrom, start, end, the
            probability `before` and `after`, its `change`, and `call`, which is kept, lost,
            gained, deleted (with its DNA) or copied (in the second copy of a duplication).
        sites: The same for the finer boundaries, each as the 80 kb in which it may lie.
        genes: edit, symbol, chrom, start, end, coding, and `joins`: the genes with which it would
            newly share a domain. None if no genes were given.
    """

    edits: pd.DataFrame
    boundaries: pd.DataFrame
    sites: pd.DataFrame
    genes: pd.DataFrame | None


def apply_edits(
    prediction: Prediction, edits: Sequence[Edit], genes: pd.DataFrame | None
) -> Perturbation:
    _check(prediction, edits)
    unedited = functools.cache(functools.partial(_unedited, prediction))
    genes_on = functools.cache(lambda chrom: _GenesOn(genes, chrom))
    wide, fine, joined = [], [], []
    profiles = predict_edits(prediction, edits)
    for number, (edit, after) in enumerate(zip(edits, profiles, strict=True), 1):
        before = unedited(edit.chrom)
        calls, cuts = _follow(edit, before[0], after and after[0], HALF_WIDTH)
        wide += [(number, *call) for call in calls]
        calls, _ = _follow(edit, before[1], after and after[1], SITE_REACH)
        fine += [(number, *call) for call in calls]
        if genes is not None and after:
            rows = genes_on(edit.chrom).joined(edit, before[0].calls, cuts)
            joined += [(number, *row) for row in rows]
    table = pd.DataFrame(map(vars, edits))
    table.insert(0, "edit", table.index + 1)
    boundaries, sites = _frame(wide, table, HALF_WIDTH), _frame(fine, table, SITE_REACH)
    summary = table.assign(
        lost=_count(table, boundaries, "lost", "deleted"),
        gained=_count(table, boundaries, "gained", "copied"),
        boundary_change=_largest(table, boundaries),
        site_change=_largest(table, sites),
    )
    listed = None if genes is None else pd.DataFrame(joined, columns=_GENE_COLUMNS)
    return Perturbation(summary, boundaries, sites, listed)


def _check(prediction: Prediction, edits: Sequence[Edit]) -> None:
    if prediction.model.feature_set == "paper":
        raise InputError("edits need a model of the context features, not of the paper's.")
    has_peaks = any(own.are_peaks for own in prediction.marks.values())
    predicted = set(prediction.sample.chroms)
    for edit in edits:
        if edit.chrom not in predicted:
            raise InputError(f"an edit is on {edit.chrom}, where the sample has no data.")
        if edit.action == REMOVE and not has_peaks:
            raise InputError("`remove` takes away peaks, and the sample has only signal tracks.")


def _unedited(prediction: Prediction, chrom: str) -> tuple[Profile, Profile]:
    span, wide, fine = prediction.genome.spans[chrom], prediction.boundaries, prediction.sites
    return (
        Profile(0, prediction.probability[span], centres(wide[wide.chrom == chrom])),
        Profile(0, prediction.site_probability[span], centres(fine[fine.chrom == chrom])),
    )


def _follow(
    edit: Edit, before: Profile, after: Profile | None, reach: int
) -> tuple[list[Call], np.ndarray]:
    """The calls near the edit, and the positions of all the edited chromosome's calls."""
    near = _is_near(edit, before.calls)
    old, was = before.calls[near], before.at(before.calls[near])
    if after is None:
        return [(at, p, p, "kept") for at, p in zip(old, was, strict=True)], before.calls
    inside = edit.holds(before.calls) & (edit.action != REMOVE)
    which, positions = edit.move(before.calls, inside)
    moved = np.full(len(before.calls), edit.start)  # What is deleted falls on the junction.
    moved[which[::-1]] = positions[::-1]  # A duplicate keeps its first copy.
    # A call that reaches out of a deletion may live on at the junction.
    deleted = (edit.action == DELETE) & (old - reach >= edit.start) & (old + reach <= edit.end)
    now = np.where(deleted, 0, after.at(moved[near]))
    kept = ~deleted & (_has_partner(moved[near], after.calls, reach) | (now > was - _LEAST_CHANGE))
    fates = np.where(deleted, "deleted", np.where(kept, "kept", "lost"))
    calls = list(zip(old, was, now, fates, strict=True))

    new = after.calls[_is_near(edit, edit.origin(after.calls))]
    new = new[~_has_partner(new, np.r_[moved[~near], moved[near][kept]], reach)]
    origin = edit.origin(new)
    copied = (edit.action == DUPLICATE) & (new >= edit.end) & edit.holds(origin)
    was, now = before.at(origin), after.at(new)
    real = copied | (now >= was + _LEAST_CHANGE)
    fates = np.where(copied, "copied", "gained")
    calls += zip(origin[real], was[real], now[real], fates[real], strict=True)
    return sorted(calls), np.sort(np.r_[moved[~near], moved[near][kept], new[real]])


def _is_near(edit: Edit, positions: np.ndarray) -> np.ndarray:
    return (positions > edit.start - NEIGHBOURHOOD) & (positions < edit.end + NEIGHBOURHOOD)


def _has_partner(positions: np.ndarray, others: np.ndarray, reach: int) -> np.ndarray:
    return (np.abs(positions[:, None] - others) <= reach).any(axis=1)


class _GenesOn:
    """One chromosome's genes, the coding ones first. A gene is in the domain of its start site."""

    def __init__(self, genes: pd.DataFrame, chrom: str) -> None:
        own = genes[genes.chrom == chrom].sort_values(["coding", "tss"], ascending=[False, True])
        self._rows, self._tss = own[_GENE_COLUMNS[1:-1]].to_numpy(), own.tss.to_numpy()

    def joined(self, edit: Edit, before: np.ndarray, after: np.ndarray) -> Iterator[tuple]:
        """Each gene that gains company, with the symbols of that company."""
        which, moved = edit.move(self._tss, edit.holds(self._tss) & (edit.action != REMOVE))
        was, now = np.searchsorted(before, self._tss[which]), np.searchsorted(after, moved)
        pairs = np.unique(now * (len(before) + 1) + was) // (len(before) + 1)
        for domain in np.flatnonzero(np.bincount(pairs) > 1):
            members, homes = self._rows[which[now == domain]], was[now == domain]
            company = {home: ",".join(members[homes != home, 0]) for home in set(homes)}
            yield from ((*row, company[home]) for row, home in zip(members, homes, strict=True))


def _frame(calls: list[tuple], edits: pd.DataFrame, reach: int) -> pd.DataFrame:
    # Rounding hides the last digits, in which a window and the whole genome may differ.
    rows = pd.DataFrame(calls, columns=list(_CALL_COLUMNS)).astype(_CALL_COLUMNS).round(4)
    return rows.assign(
        chrom=edits.chrom.to_numpy()[rows.edit - 1],
        start=(rows.position - reach).clip(lower=0),
        end=rows.position + reach,
        change=(rows.after - rows.before).round(4),
    )[["edit", "chrom", "start", "end", "before", "after", "change", "call"]]


def _count(edits: pd.DataFrame, calls: pd.DataFrame, *fates: str) -> np.ndarray:
    return np.bincount(calls.edit[calls.call.isin(fates)], minlength=len(edits) + 1)[1:]


def _largest(edits: pd.DataFrame, calls: pd.DataFrame) -> pd.Series:
    largest = calls.sort_values("change", key=abs).groupby("edit").change.last()
    return edits.edit.map(largest).astype(float).fillna(0)

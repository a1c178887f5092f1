"""Finds loops in bands: first each chromosome's candidates, then what all of them say together."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.spatial import KDTree
from scipy.special import expit

from hicarn_jax.callers.loops.candidates import Candidates, candidates
from hicarn_jax.callers.loops.field import LoopField, anchors
from hicarn_jax.callers.loops.guide import fit_weight
from hicarn_jax.callers.loops.level import fit_level, shift_to
from hicarn_jax.callers.loops.prior import Pairs
from hicarn_jax.callers.loops.scales import merged, scales
from hicarn_jax.common.errors import InputError

DEFAULT_FDR = 0.4
LEAST_PROBABILITY = 0.3

_PLAIN_DOT = 0.7  # from the reads alone: no lack of peaks counts against it


class Fit(NamedTuple):
    """Of one map: how common its loops are (1 is usual), and its peaks' weight (0 to 1)."""

    level: float
    weight: float


def find_loops(
    field: LoopField, width: int, fdr: float = DEFAULT_FDR, pairs: Pairs | None = None
) -> pd.DataFrame:
    """The loops under `width` bins long: as from `field.measure`, with probability and q.

    `pairs`, from a `Guide`, count from the field's first bin.
    """
    tables: dict[int, pd.DataFrame] = {}
    for factor, own_width in scales(field.resolution, width, len(field.good)).items():
        part = candidates(field.coarsened(factor), own_width, None if tables else pairs)
        tables[factor] = weighed([part])[0][0]
    found = selected([merged(tables)], fdr)[0]
    middles = anchors(found) + found.pop("size").to_numpy()[:, None] // 2
    found[["bin1", "bin2"]] = np.minimum(middles, len(field.good) - 1)
    return found


def decide(parts: Sequence[Candidates], fdr: float = DEFAULT_FDR) -> list[pd.DataFrame]:
    """The calls among the candidates of each chromosome of one map, at one bin size."""
    return selected(weighed(parts)[0], fdr)


def weighed(parts: Sequence[Candidates]) -> tuple[list[pd.DataFrame], Fit]:
    """Every candidate's `probability`, and its `probability_from_reads`, given the whole map."""
    odds, votes = np.vstack([one.alone[["odds", "vote"]].to_numpy(float) for one in parts]).T
    level = fit_level(odds, votes)
    shift, weight = shift_to(level, odds), 0.0
    if tested := [one.alone for one in parts if one.guided is not None]:
        table = _shifted(pd.concat(tested), shift)
        weight = fit_weight(table.probability.to_numpy(), table.favour.to_numpy())
    return [_probabilities(one, shift, weight) for one in parts], Fit(level, weight)


def selected(tables: Sequence[pd.DataFrame], fdr: float) -> list[pd.DataFrame]:
    """The likeliest rows, with q: the expected share of false ones among all that are as likely."""
    chances = np.sort(np.concatenate([table.probability for table in tables]))
    shares = np.cumsum(1 - chances[::-1])[::-1] / np.arange(len(chances), 0, -1)
    tables = [table.assign(q=shares[chances.searchsorted(table.probability)]) for table in tables]
    kept = (table[(table.q <= fdr) & (table.probability >= LEAST_PROBABILITY)] for table in tables)
    return [table.sort_values(["bin1", "bin2"], ignore_index=True) for table in kept]


def check_fdr(fdr: float) -> None:
    if not 0 < fdr <= 0.5:
        raise InputError(f"--fdr is above 0 and at most 0.5, not {fdr:g}.")


def _shifted(table: pd.DataFrame, shift: float) -> pd.DataFrame:
    odds = table.odds.to_numpy(float) + np.maximum(table.least_shift.to_numpy(float), shift)
    return table.drop(columns=["odds", "least_shift"]).assign(probability=expit(odds))


def _probabilities(part: Candidates, shift: float, weight: float) -> pd.DataFrame:
    table = _shifted(part.alone, shift).drop(columns=["vote", "favour"])
    table["probability_from_reads"] = alone = table.probability.to_numpy()
    if part.guided is None or not weight:
        return table
    # Each of the reads' own candidates is the guided one beside it, if there is one.
    distance, nearest = KDTree(anchors(part.guided)).query(anchors(table), p=np.inf)
    same, from_reads = distance <= part.radius, np.zeros(len(part.guided))
    np.maximum.at(from_reads, nearest[same], alone[same])
    guided = _shifted(part.guided, shift).assign(probability_from_reads=from_reads)
    table = pd.concat([table[~same].assign(probability=0.0), guided], ignore_index=True)
    reads = table.probability_from_reads
    mixed = weight * table.probability + (1 - weight) * reads
    return table.assign(probability=np.maximum(mixed, reads**2 * (reads >= _PLAIN_DOT)))

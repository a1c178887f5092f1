"""The probability that Hi-C would show a boundary in one sample and not in another.

It is a logistic regression for each kind of evidence, which benchmarks/predtad_changes.py fits.
"""

import dataclasses
import functools
import json
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy import ndimage, special

from hicarn_jax.common.ranges import around
from hicarn_jax.common.tracks.peaks import Peaks
from predtad.inputs.genome import BIN, Genome
from predtad.inputs.labels import HALF_WIDTH

FITTED = Path(__file__).parent.parent / "pretrained" / "change_trust.json"
LIKELY, FIRM = 0.5, 2 / 3  # A change between these is marginal.
_WIDTH = 80_000 // BIN  # Of the Gaussian that sums CTCF sites. Other widths added nothing.
_USUAL_SITES_PER_MB = 12  # The fewest of the lines that the regressions were fitted on.
_NO_CTCF = 0.25  # As much as one site of middling strength, so that a logarithm stays finite.


@dataclasses.dataclass(frozen=True, eq=False)
class Evidence:
    """What is known of one sample. Its `boundaries` are from Hi-C if it has no `probability`."""

    boundaries: pd.DataFrame
    probability: np.ndarray | None = None
    ctcf: Peaks | None = None

    @property
    def source(self) -> str:
        return "hic" if self.probability is None else "chip"


def terms(genome: Genome, places: pd.DataFrame, has: Evidence, lacks: Evidence) -> pd.DataFrame:
    """The regression's inputs, for `places` among the boundaries of `has`."""
    columns, bins = {}, genome.bin_of(places)
    if has.probability is None:
        ranks = np.sort(has.boundaries.strength.dropna())
        own = places.strength.to_numpy()
        columns["rank"] = np.where(np.isnan(own), 0.5, ranks.searchsorted(own) / max(len(ranks), 1))
    for name, side in (("has", has), ("lacks", lacks)):
        if side.probability is not None:
            level = genome.windows(side.probability, places, 2 * HALF_WIDTH).max(axis=1)
            columns[f"{name}_log_odds"] = special.logit(level.clip(0.01, 0.99).to_numpy())
    if lacks.ctcf is not None:
        for name, weights in _matched_ctcf(genome, has.ctcf, lacks.ctcf).items():
            summed = ndimage.gaussian_filter1d(weights, _WIDTH) * np.sqrt(2 * np.pi) * _WIDTH
            columns[f"{name}_ctcf"] = np.log(summed[bins] + _NO_CTCF)
        if has.ctcf is not None:
            columns["ctcf_fall"] = columns["has_ctcf"] - columns["lacks_ctcf"]
    return pd.DataFrame(columns, index=places.index)


def change_probability(
    inputs: pd.DataFrame, has: Evidence, lacks: Evidence, fitted: dict[str, Any] | None = None
) -> pd.Series:
    """By the fullest regression whose terms are all among the `inputs`."""
    if has.probability is None and lacks.probability is None:
        return pd.Series(1.0, inputs.index)
    fits = (fitted or _shipped())["regressions"][f"{has.source} against {lacks.source}"]
    fit = next(one for one in fits if set(one["weights"]) <= set(inputs))
    weights = pd.Series(fit["weights"], dtype=float)
    return special.expit(inputs[weights.index] @ weights + fit["intercept"])


def trust_statement(*, with_hic: bool, with_ctcf: bool) -> str:
    """Whether some sample has Hi-C, and whether every sample has CTCF peaks."""
    if not with_hic:
        kind, advice = "chip", " ChIP-seq alone seldom suffices: give the normal sample's Hi-C."
    elif not with_ctcf:
        kind, advice = "hic", " Many would be called in any sample: give CTCF peaks for both."
    else:
        kind, advice = "hic and chip", ""
    found = _shipped()["held_out"][f"{kind} against chip"]
    return (
        "Each predicted change has the probability that Hi-C would show it. On cells and "
        f"chromosomes left out of all fitting, such evidence called {found['calls']} changes, of "
        f"which {found['right']} were among the {found['true']:,} in the Hi-C.{advice}"
    )


@functools.cache
def _shipped() -> dict[str, Any]:
    return json.loads(FITTED.read_text(encoding="utf-8"))


def _matched_ctcf(genome: Genome, has: Peaks | None, lacks: Peaks) -> dict[str, np.ndarray]:
    """For each bin, its sites' squared ranks among as many strongest as the poorer sample has."""
    tracks = {"lacks": lacks} if has is None else {"has": has, "lacks": lacks}
    chroms = list(set.intersection(*(peaks.chroms for peaks in tracks.values())))
    lists = {name: peaks.sites[peaks.sites.chrom.isin(chroms)] for name, peaks in tracks.items()}
    count, summed = max(min(map(len, lists.values())), 1), {}
    # A short list is the strong end of a usual one. The sites that it missed may be anywhere.
    megabases = max(sum(genome.sizes[chrom] for chrom in chroms) / 1e6, 1)
    usual = max(count, _USUAL_SITES_PER_MB * megabases)
    missed = usual / 3 * (1 - count / usual) ** 3 / (megabases * 1e6 / BIN)
    for name, sites in lists.items():
        place = sites.strength.rank(method="first", ascending=False) - 1
        weights = ((1 - place / usual) ** 2).where(place < count, 0)
        # Sites that tie share their weights, so that no draw decides between them.
        weights = weights.groupby(sites.strength).transform("mean")
        bins = genome.bin_of(around(sites.chrom, sites.summit, 0))
        summed[name] = np.bincount(bins, weights, genome.n_bins) + missed
    return summed

"""Compares two conditions, of one library or several each, on their reads."""

import dataclasses
import logging
from collections.abc import Sequence

import numpy as np
import pandas as pd

from hicarn_jax.conditions.agreement import outliers
from hicarn_jax.conditions.differences import decided, tested_features
from hicarn_jax.conditions.measuring import Chromosome
from hicarn_jax.conditions.overall import decay_change, distance_edges, strength_change
from hicarn_jax.conditions.reach import Reach
from hicarn_jax.conditions.study import SIDES, Study
from hicarn_jax.contacts.pileup import Pileup
from hicarn_jax.contacts.scatter import map_scatter
from hicarn_jax.contacts.thin import chrom_rng

KINDS = ("loops", "boundaries")

_log = logging.getLogger(__name__)


@dataclasses.dataclass(frozen=True)
class Comparison:
    """What differs between conditions A and B. Every change is B over A, in log2.

    Attributes:
        loops: All that were tested; `differs` marks the changed ones. `a` and `b` are enrichments.
        boundaries: Likewise. `a` and `b` are the log2 depth of the insulation valley.
        summary: For each kind, how many were compared, and how many are stronger in each.
        overall: The change in loop strength, in insulation and in distance decay, with a 95%
            interval from `low` to `high`.
        decay: The same for the share of the reads in each class of separation.
        libraries: Each one's condition, depth, scatter, strengths, and whether it is an `outlier`.
        scc: HiCRep's correlation of each pair of libraries, at one depth.
        labels: The names of A and B.
        listed: The kinds of feature that came from the user, and were not called.
        depths: Of A and B with all their libraries, in reads a pixel at 100 kb.
        matched_depth: That of the shallower, chromosome by chromosome. Saved maps have it.
        model: What enhanced the saved maps, if there are any.
        resolution: The bin size.
        window: The insulation window, in base pairs.
        fdr: The false discovery rate that was allowed.
    """

    loops: pd.DataFrame
    boundaries: pd.DataFrame
    summary: pd.DataFrame
    overall: pd.DataFrame
    decay: pd.DataFrame
    libraries: pd.DataFrame
    scc: pd.DataFrame
    labels: list[str]
    listed: list[str]
    depths: list[float]
    matched_depth: float
    model: str | None
    resolution: int
    window: int
    fdr: float

    @property
    def replicated(self) -> bool:
        return len(self.libraries) > 2

    @property
    def verdict(self) -> str:
        loops, boundaries = (
            f"{table.differs.sum():,} of {len(table):,}" for table in (self.loops, self.boundaries)
        )
        null = "replicates" if self.replicated else "control positions"
        return f"{loops} loops and {boundaries} boundaries differ by more than {null} do."

    @property
    def findings(self) -> list[str]:
        """A sentence for each row of `overall`."""
        far = self.decay.iloc[-1]
        names = {
            "loop strength": "Loop enrichment",
            "insulation": "Insulation at boundaries",
            "distance decay": f"The share of contacts {far.shortest / 1e6:.3g} to "
            f"{far.longest / 1e6:.3g} Mb apart",
        }
        return [
            f"{names[row.measure]} {_finding(row.log2_change, row.low, row.high, self.labels[1])}."
            for row in self.overall.itertuples()
        ]

    @property
    def warnings(self) -> list[str]:
        return [
            f"{name} is an outlier: it agrees with its replicates far less than it should. "
            "Check its label and quality, and compare again without it."
            for name in self.libraries.library[self.libraries.outlier]
        ]

    def changed(self, kind: str) -> pd.DataFrame:
        """The "loops" or "boundaries" that differ, the clearest first."""
        table = getattr(self, kind)
        return table[table.differs].sort_values("score", key=abs, ascending=False)


def compare_study(
    study: Study,
    parts: Sequence[Chromosome],
    reach: Reach,
    listed: Sequence[str],
    fdr: float,
    seed: int,
) -> tuple[Comparison, dict[str, list[Pileup]]]:
    """Tests what `measure_study` gave. Also gives each library's pile-up of each kind.

    `listed` are the kinds that came from the user.
    """
    rng, sides = chrom_rng(seed, "resampling"), study.sides
    tables, pileups, strengths, overall = {}, {}, {}, []
    for kind, measure in zip(KINDS, ("loop strength", "insulation"), strict=True):
        table, pileups[kind] = tested_features(kind, parts, sides)
        tested = table.score.notna().to_numpy()
        if kind in listed and not tested.all():
            _log.warning(f"{(~tested).sum():,} listed {kind} have too few contacts to be tested.")
        change, strengths[kind] = strength_change(pileups[kind], tested, sides, rng)
        overall.append(change.assign(measure=measure))
        table = table[tested].sort_index() if kind in listed else table[tested]
        table = decided(table.reset_index(drop=True), fdr)
        names = dict(zip(SIDES, study.labels, strict=True))
        tables[kind] = table.assign(stronger_label=table.stronger_in.map(names))
    reads = [np.stack([one.by_distance for one in part.libraries], axis=1) for part in parts]
    edges = distance_edges(reach.width) * reach.resolution
    decay = pd.DataFrame({"shortest": edges[:-1], "longest": edges[1:]})
    decay = decay.join(decay_change(np.concatenate(reads), sides, rng))
    decay = decay.loc[: decay.log2_change.last_valid_index()]  # a map may stop short of the last
    overall.append(decay.tail(1).loc[:, "a":].assign(measure="distance decay"))
    labelled = {"label_a": study.labels[0], "label_b": study.labels[1]}
    sizes = [part.bins for part in parts]
    depths = np.array([[one.depth for one in part.libraries] for part in parts])
    by_side = depths @ np.eye(2)[sides]
    scc = np.ma.average(np.ma.masked_invalid([part.scc for part in parts]), 0, sizes)
    scc = np.ma.filled(scc, np.nan)
    libraries = pd.DataFrame(
        {
            "library": study.names,
            "condition": np.take(SIDES, sides),
            "label": np.take(study.labels, sides),
            "depth": np.average(depths, 0, sizes),
            "scatter": [map_scatter(one) for one in study.maps],
            "loop_strength": strengths["loops"],
            "insulation": strengths["boundaries"],
            "outlier": outliers(scc, sides),
        }
    )
    result = Comparison(
        **tables,
        summary=pd.DataFrame(_summary(kind, table) | labelled for kind, table in tables.items()),
        overall=pd.concat(overall).set_index("measure").reset_index().assign(**labelled),
        decay=decay.assign(**labelled),
        libraries=libraries,
        scc=pd.DataFrame(scc, study.names, study.names),
        labels=study.labels,
        listed=list(listed),
        depths=np.average(by_side, 0, sizes).tolist(),
        matched_depth=float(np.average(by_side.min(axis=1), weights=sizes)),
        model=None,
        resolution=reach.resolution,
        window=reach.window * reach.resolution,
        fdr=fdr,
    )
    return result, pileups


def _finding(change: float, low: float, high: float, label: str) -> str:
    if np.isnan(low):
        return "cannot be compared: there are too few features or reads"
    way = "higher" if low > 0 else "lower" if high < 0 else "not clearly different"
    return f"is {way} in {label}: {2**change - 1:+.0%} ({2**low - 1:+.0%} to {2**high - 1:+.0%})"


def _summary(kind: str, table: pd.DataFrame) -> dict[str, object]:
    changed = table.stronger_in[table.differs]
    return {
        "features": kind,
        "compared": len(table),
        "stronger_in_A": int((changed == "A").sum()),
        "stronger_in_B": int((changed == "B").sum()),
        "median_log2_change": table.log2_change.median() if len(table) else np.nan,
    }

"""Pools the scores of chromosomes into the tables that `evaluate` gives."""

import dataclasses

import numpy as np
import pandas as pd

from hicarn_jax.common.arrays import ratio
from hicarn_jax.evaluation.image_scores import psnr
from hicarn_jax.evaluation.scoring import ChromosomeScores

# What weights each score in the mean over chromosomes. The counts are summed.
_WEIGHTS = {
    "mse": "tiles",
    "ssim": "tiles",
    "pearson": "bins",
    "spearman": "bins",
    "genomedisco": "bins",
    "tile_genomedisco": "tiles",
    "scc": "bins",
    "deviance": "pixels",
    "tad_concordance": "bins",
}
_COUNTS = ["tads", "truth_tads", "loops", "truth_loops", "bins"]


@dataclasses.dataclass(frozen=True)
class Evaluation:
    """`overall` has a row for each map, and `by_chromosome` one for each map and chromosome."""

    overall: pd.DataFrame
    by_chromosome: pd.DataFrame
    by_distance: pd.DataFrame
    resolution: int
    notes: list[str]


def summarise(parts: list[ChromosomeScores], resolution: int, notes: list[str]) -> Evaluation:
    rows = pd.DataFrame(
        {"map": label, "chrom": part.chrom, **scores}
        for part in parts
        for label, scores in part.scores.items()
    )
    overall = pd.DataFrame(
        {"map": label, "chrom": "all", **_pooled(own)}
        for label, own in rows.groupby("map", sort=False)
    )
    stacked = np.stack([part.correlations for part in parts])
    weights = np.stack([part.pixels for part in parts])[:, None, None] * np.isfinite(stacked)
    means = ratio(np.nansum(stacked * weights, axis=0), weights.sum(axis=0), np.nan)
    distances = np.arange(means.shape[-1]) * resolution
    by_distance = pd.concat(
        pd.DataFrame({"map": label, "distance": distances, "pearson": own[0], "spearman": own[1]})
        for label, own in zip(overall["map"], means, strict=True)
    )
    return Evaluation(
        _finished(overall), _finished(rows), by_distance.reset_index(drop=True), resolution, notes
    )


def _pooled(rows: pd.DataFrame) -> dict[str, float]:
    pooled = {name: rows[name].sum() for name in rows.columns.drop(["map", "chrom"])}
    for name, by in _WEIGHTS.items():
        weights = rows[by] * rows[name].notna()
        pooled[name] = float(ratio((rows[name] * weights).sum(), weights.sum(), np.nan))
    return pooled


def _finished(rows: pd.DataFrame) -> pd.DataFrame:
    precision, recall = rows.loops_confirmed / rows.loops, rows.truth_loops_found / rows.truth_loops
    f1 = (2 * precision * recall / (precision + recall)).fillna(0)
    scores = rows[["map", "chrom", *_WEIGHTS]].assign(
        loop_precision=precision,
        loop_recall=recall,
        loop_f1=f1.where(rows.loops + rows.truth_loops > 0),
    )
    scores.insert(3, "psnr", rows.mse.map(psnr))
    return scores.join(rows[_COUNTS])

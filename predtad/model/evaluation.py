"""Scores calls against boundaries from Hi-C, beside a baseline that has no model."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from scipy import ndimage

from hicarn_jax.common.chroms import match_chrom
from hicarn_jax.common.errors import InputError
from hicarn_jax.common.ranges import around, centres, covered
from hicarn_jax.common.tracks.peaks import Peaks
from predtad.features.density import track_density
from predtad.inputs.genome import Genome
from predtad.inputs.labels import label_bins, near_boundaries
from predtad.inputs.tracks import Sample
from predtad.model.calling import summits
from predtad.model.scores import auc, count_matches

_TOLERANCES_KB = (40, 100)
# The baseline gets the best of these widths, in bins, for each figure, which flatters it.
_CLUSTER_WIDTHS, _AUC_WIDTHS = (1, 2, 3, 5), (5, 7, 10)
_CLUSTER_SPACING = 15
_BEYOND_THE_LAST = 500_000  # Farther out than this, the Hi-C map is taken to have ended.
_COLUMNS = {
    "output": str,
    "measure": str,
    "model": float,
    "baseline": float,
    "calls": "Int64",
    "true": "Int64",
}


def score_calls(
    sample: Sample,
    probability: np.ndarray,
    calls: Mapping[str, pd.DataFrame],
    truth: pd.DataFrame,
    chroms: Sequence[str] = (),
) -> pd.DataFrame:
    """A row for each figure: output, measure, model, baseline, ratio, calls and true."""
    genome = sample.genome
    shared = [chrom for chrom in sample.chroms if chrom in set(truth.chrom)]
    where = "The part of the genome with both a prediction and labels"
    chroms = [match_chrom(str(chrom), shared, where) for chrom in chroms] or shared
    if not chroms:
        raise InputError("the labels are on no chromosome that has a prediction.")
    truth = truth[truth.chrom.isin(chroms)]
    inside, weights = _extent(truth, genome), _baseline_weights(sample, chroms)
    labels = np.where(inside, label_bins(truth, sample), np.nan)
    mapped = inside & near_boundaries(truth, genome)  # Only there can a call be judged.
    rows: list[dict[str, Any]] = [
        {
            "output": "probability",
            "measure": "AUC",
            "model": auc(probability, labels),
            "baseline": max(auc(_blurred(genome, weights, w), labels) or 0 for w in _AUC_WIDTHS),
        }
    ]
    clusters = [_clusters(genome, _blurred(genome, weights, w), mapped) for w in _CLUSTER_WIDTHS]
    for output, frame in calls.items():
        called = frame[mapped[genome.bin_of(frame)]]
        for kb in _TOLERANCES_KB:
            ours = _accuracy(called, truth, kb)
            theirs = [_accuracy(one.head(len(called)), truth, kb) for one in clusters]
            rows += [
                {
                    "output": output,
                    "measure": f"{measure} within {kb} kb",
                    "model": value,
                    "baseline": max(one[measure] for one in theirs),
                    "calls": len(called),
                    "true": len(truth),
                }
                for measure, value in ours.items()
            ]
    table = pd.DataFrame(rows, columns=list(_COLUMNS)).astype(_COLUMNS)
    table.insert(4, "ratio", table.model / table.baseline.where(table.baseline > 0))
    return table


def _extent(truth: pd.DataFrame, genome: Genome) -> np.ndarray:
    """The bins from each chromosome's first true boundary to its last."""
    reach = around(truth.chrom, centres(truth), _BEYOND_THE_LAST).groupby("chrom")
    extents = reach.agg({"start": "min", "end": "max"}).reset_index()
    return covered(genome.bins(), extents)


def _baseline_weights(sample: Sample, chroms: list[str]) -> np.ndarray:
    """For each bin, the squared ranks of its CTCF and RAD21 peaks; failing those, of all tracks."""
    genome, weights = sample.genome, np.zeros(sample.genome.n_bins)
    for name in sorted({"CTCF", "RAD21"} & set(sample.tracks) or sample.tracks):
        if isinstance(track := sample.tracks[name], Peaks):
            rows = track.rows[track.rows.chrom.isin(chroms)]
            ranks = rows.groupby("replicate").signal.rank(pct=True)
            weights += np.bincount(genome.bin_of(rows), ranks**2, genome.n_bins)
        else:
            weights += np.nan_to_num(track_density(track, genome))
    return weights


def _blurred(genome: Genome, weights: np.ndarray, width: int) -> np.ndarray:
    spans = genome.spans.values()
    return np.concatenate([ndimage.gaussian_filter1d(weights[span], width) for span in spans])


def _clusters(genome: Genome, height: np.ndarray, mapped: np.ndarray) -> pd.DataFrame:
    """Their bins, the strongest first."""
    found = summits(genome, np.where(mapped, height, 0), _CLUSTER_SPACING)
    return genome.bins().iloc[found[np.argsort(-height[found], kind="stable")]]


def _accuracy(called: pd.DataFrame, truth: pd.DataFrame, kb: int) -> dict[str, float]:
    matches = count_matches(called, truth, 1000 * kb)
    return {
        "F1": 2 * matches / (len(called) + len(truth)),
        "precision": matches / max(len(called), 1),
        "recall": matches / len(truth),
    }

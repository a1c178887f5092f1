"""How well probabilities and boundaries agree with labels."""

import numpy as np
import pandas as pd

from hicarn_jax.common.ranges import centres
from predtad.inputs.genome import Genome
from predtad.inputs.labels import HALF_WIDTH
from predtad.inputs.tracks import Sample
from predtad.model.calling import call_boundaries


def score_bins(
    sample: Sample, probability: np.ndarray, labels: np.ndarray
) -> dict[str, float | None]:
    """Over the bins that have both a probability and a label."""
    from sklearn.metrics import average_precision_score

    genome, known = sample.genome, ~np.isnan(probability + labels)
    gaps = genome.in_gaps() if genome.has_gap_table else genome.in_gaps() | sample.deserts
    truth, chance = labels[known], probability[known]
    curve = calibration_curve(chance, truth)
    return {
        "auc": auc(probability, labels),
        "auc_without_gaps": auc(np.where(gaps, np.nan, probability), labels),
        "average_precision": float(average_precision_score(truth, chance)),
        "positive_share": float(truth.mean()),
        "brier": float(np.mean((chance - truth) ** 2)),
        "calibration_error": float(
            np.average(abs(curve.predicted - curve.observed), weights=curve.bins)
        ),
        "bins": int(known.sum()),
    }


def auc(probability: np.ndarray, labels: np.ndarray) -> float | None:
    from sklearn.metrics import roc_auc_score

    known = ~np.isnan(probability + labels)
    has_both = len(np.unique(labels[known])) == 2
    return float(roc_auc_score(labels[known], probability[known])) if has_both else None


def calibration_curve(probability: np.ndarray, truth: np.ndarray) -> pd.DataFrame:
    """The mean prediction and the observed share, in each tenth of the range."""
    frame = pd.DataFrame({"predicted": probability, "observed": truth})
    tenths = frame.groupby(np.minimum(probability * 10, 9).astype(int))
    return tenths.mean().assign(bins=tenths.size())


def count_matches(called: pd.DataFrame, truth: pd.DataFrame, reach: int = HALF_WIDTH) -> int:
    """The most pairs, one to one, whose centres are at most `reach` apart."""
    here, there = (
        sorted(zip(frame.chrom, centres(frame).tolist(), strict=True)) for frame in (called, truth)
    )
    matches = 0
    while here and there:
        if here[-1][0] == there[-1][0] and abs(here[-1][1] - there[-1][1]) <= reach:
            matches += 1
            del here[-1], there[-1]
        else:
            del (here if here[-1] > there[-1] else there)[-1]
    return matches


def score_boundaries(
    genome: Genome, called: pd.DataFrame, truth: pd.DataFrame, labels: np.ndarray
) -> dict[str, float]:
    """Over the stretches that have labels. Chance is the precision of calls placed at random."""
    called, truth = (_where_labelled(genome, frame, labels) for frame in (called, truth))
    matches = count_matches(called, truth)
    return {
        "precision": matches / max(len(called), 1),
        "recall": matches / max(len(truth), 1),
        "f1": 2 * matches / max(len(called) + len(truth), 1),
        "chance_precision": float(np.nanmean(labels)),
        "called": len(called),
        "true": len(truth),
    }


def best_threshold(
    genome: Genome, cases: list[tuple[np.ndarray, pd.DataFrame, np.ndarray]]
) -> float:
    """The cut with the best mean F1 over cases of (probability, true boundaries, labels)."""
    cuts = np.arange(0.1, 0.81, 0.025)
    total = np.zeros(len(cuts))
    for probability, truth, labels in cases:
        labels = np.where(np.isnan(probability), np.nan, labels)
        summits = _where_labelled(genome, call_boundaries(genome, probability, cuts[0]), labels)
        truth = _where_labelled(genome, truth, labels)
        for place, cut in enumerate(cuts):
            called = summits[summits.strength >= cut]
            total[place] += count_matches(called, truth) / max(len(called) + len(truth), 1)
    return round(float(cuts[total.argmax()]), 3)


def _where_labelled(genome: Genome, frame: pd.DataFrame, labels: np.ndarray) -> pd.DataFrame:
    return frame[~np.isnan(labels[genome.bin_of(frame)])]

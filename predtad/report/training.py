"""The report of `predtad train`."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from sklearn.metrics import precision_recall_curve, roc_curve

from hicarn_jax.common.page import Page, plot_text
from predtad.features.density import track_density
from predtad.inputs.genome import BIN
from predtad.model.examples import Example
from predtad.model.scores import calibration_curve
from predtad.model.training import Training
from predtad.report.figures import BLUE, GREY, importance_bars, panels

_PROFILE_REACH = 1_000_000
_MOST_PROFILES = 60
_PARTS = {"held_out": "held out", "cross_validation": "cross-validated"}


def training_report(result: Training) -> Page:
    example, metrics = result.example, result.metrics
    sample = example.sample
    page = Page(f"PredTAD trained on {sample.name}")
    if "warning" in metrics:
        page.note(metrics["warning"])
    page.text(
        f"{len(sample.tracks)} tracks, {len(example.boundaries):,} boundaries and "
        f"{len(result.model.features):,} {metrics['feature_set']} features ({sample.genome.name})."
    )
    if parts := [part for part in _PARTS if part in metrics]:
        page.heading("Accuracy")
        rows = [{"Bins": _PARTS[p], **_score_row(metrics[p])} for p in parts]
        rows += [{"Bins": f"{_PARTS[p]}, baseline", **_baseline_row(metrics[p])} for p in parts]
        page.table(pd.DataFrame(rows))
        scores = metrics[parts[0]]
        page.text(
            f"The curves are of the {_PARTS[parts[0]]} bins, on "
            f"{', '.join(scores['auc_by_chromosome'])}. Guessing gives an AUC of 0.5, and an "
            f"average precision and a boundary precision of {scores['positive_share']:.2f}. "
            "A boundary counts as found if its centre is within 100 kb of a true one's. "
            "Assembly gaps are easy negatives, so the AUC is also given without them. "
            "The baseline has no model: it takes the strongest clusters of CTCF and RAD21."
        )
        page.figure(_curves(result), "ROC curve, precision against recall, and calibration.")
    page.heading("What the trees use")
    page.figure(_importances(result), "Gain in the trees, scaled so that the largest is 1.")
    if "top_refits" in metrics:
        page.heading("Trees alone, on the most important features")
        refits = metrics["top_refits"].items()
        page.table(pd.DataFrame([{"Features": n, **_score_row(s[parts[0]])} for n, s in refits]))
    page.heading("Tracks around boundaries")
    page.figure(
        _profiles(example),
        "The mean over all boundaries; the grey band is the boundary. Peaks and signal are "
        "relative to the genome's mean, and methylation is beta.",
    )
    return page


def _score_row(scores: dict[str, Any]) -> dict[str, float]:
    return {
        "AUC": scores["auc"],
        "AUC without gaps": scores["auc_without_gaps"],
        "Average precision": scores["average_precision"],
        "Boundary precision": scores["boundaries"]["precision"],
        "Boundary recall": scores["boundaries"]["recall"],
        "Calibration error": scores["calibration_error"],
    }


def _baseline_row(scores: dict[str, Any]) -> dict[str, float]:
    names = {"auc": "AUC", "precision": "Boundary precision", "recall": "Boundary recall"}
    return {names[key]: value for key, value in scores["baseline"].items()}


def _curves(result: Training) -> Figure:
    known = ~np.isnan(result.probability + result.example.labels)
    truth, probability = result.example.labels[known], result.probability[known]
    figure, (roc, precision, calibration) = panels(3, 3, (3.1, 3.1))
    roc.plot(*roc_curve(truth, probability)[:2], color=BLUE)
    roc.set(xlabel="False positive rate", ylabel="True positive rate")
    precisions, recalls, _ = precision_recall_curve(truth, probability)
    precision.plot(recalls, precisions, color=BLUE)
    precision.axhline(truth.mean(), color=GREY, linestyle=":")
    precision.set(xlabel="Recall", ylabel="Precision", ylim=(0, 1.02))
    curve = calibration_curve(probability, truth)
    calibration.plot(curve.predicted, curve.observed, "o-", color=BLUE)
    calibration.set(xlabel="Predicted probability", ylabel="Share of bins in a boundary")
    for plot in (roc, calibration):
        plot.plot([0, 1], [0, 1], color=GREY, linestyle=":")
    return figure


def _importances(result: Training) -> Figure:
    figure, (features, tracks) = panels(2, 2, (4.7, 4.2))
    by_feature, by_track = result.importances, result.track_importances
    importance_bars(features, by_feature.feature, by_feature.importance, "By feature")
    importance_bars(tracks, by_track.track, by_track.importance, "By track")
    return figure


def _profiles(example: Example) -> Figure:
    genome, boundaries = example.sample.genome, example.boundaries
    offsets = np.arange(-_PROFILE_REACH, _PROFILE_REACH, BIN) + BIN / 2
    tracks = list(example.sample.tracks.items())[:_MOST_PROFILES]
    figure, axes = panels(len(tracks), 4, (2.35, 1.75))
    for plot, (name, track) in zip(axes, tracks, strict=True):
        values = genome.windows(track_density(track, genome), boundaries, _PROFILE_REACH)
        plot.axvspan(-0.1, 0.1, color=GREY, alpha=0.2, linewidth=0)
        plot.plot(offsets / 1e6, values.mean(), color=BLUE, linewidth=1)
        plot.set_ylim(bottom=0)
        plot.set_title(plot_text(name), fontsize=9)
    figure.supxlabel("Distance from the boundary's centre (Mb)", fontsize=9)
    return figure

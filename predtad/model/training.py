"""Trains a model on one sample and measures it."""

import dataclasses
import logging
from typing import Any

import numpy as np
import pandas as pd

from predtad.features import sources_of
from predtad.inputs.annotation import Annotation
from predtad.inputs.tracks import Sample
from predtad.model.calling import call_boundaries
from predtad.model.evaluation import score_calls
from predtad.model.examples import Example, Split, make_split
from predtad.model.fitting import Fit, fit
from predtad.model.prediction import check_motifs
from predtad.model.scores import auc, score_bins, score_boundaries
from predtad.model.settings import LEAK_WARNING, Settings
from predtad.model.stored import Model

_LOG = logging.getLogger(__name__)
_REFIT_SIZES = (5, 10, 15)


@dataclasses.dataclass(frozen=True, eq=False)
class Training:
    """What `train` returns.

    Attributes:
        model: For `predict`; `model.save(folder)` keeps it.
        metrics: The scores, under "held_out" and "cross_validation".
        importances: feature, track, importance (0 to 1) and share of the trees' gain.
        probability: For the held-out bins, or out of fold if none are held out; else NaN.
        example: The sample with its labels.
    """

    model: Model
    metrics: dict[str, Any]
    importances: pd.DataFrame
    probability: np.ndarray
    example: Example

    @property
    def track_importances(self) -> pd.DataFrame:
        shares = self.importances.groupby("track").share.sum().sort_values(ascending=False)
        return shares.reset_index().assign(importance=lambda f: f.share / (f.share.max() or 1))


def train(
    sample: Sample,
    boundaries: pd.DataFrame,
    annotation: Annotation | None = None,
    settings: Settings | None = None,
) -> Training:
    """Trains a model on a sample that has both tracks and boundaries from Hi-C.

    Args:
        sample: From `load_sample`.
        boundaries: From `load_boundaries`.
        annotation: From `load_annotation`; give the same to `predict`.
        settings: How to train, and which bins the model never sees.

    Returns:
        The model, with its scores and the importance of its features.
    """
    settings = settings or Settings()
    example = Example(sample, boundaries, annotation or Annotation(), settings.feature_set)
    check_motifs(sample, example.annotation)
    split = make_split(sample.genome, example.labels, settings)
    metrics: dict[str, Any] = {"feature_set": settings.feature_set, "split": settings.split}
    if settings.split == "random":
        _LOG.warning(LEAK_WARNING)
        metrics["warning"] = LEAK_WARNING
    _LOG.info("Training on %d tracks and %d boundaries.", len(sample.tracks), len(boundaries))
    fitted = fit([example], split, settings)
    probability, scores = _measure(fitted, example, split)
    importances = feature_importances(fitted.model)
    metrics |= scores
    if settings.top_refits:
        metrics["top_refits"] = {}
        for size in _REFIT_SIZES:
            names = importances.feature.head(size).tolist()
            _, scores = _measure(fit([example], split, settings, names), example, split)
            metrics["top_refits"][str(size)] = {"features": names, **scores}
    return Training(fitted.model, metrics, importances, probability, example)


def feature_importances(model: Model) -> pd.DataFrame:
    gain = model.booster.feature_importance("gain")
    frame = pd.DataFrame(
        {
            "feature": model.features,
            "track": [sources_of(name)[0] for name in model.features],
            "importance": gain / (gain.max() or 1),
            "share": gain / (gain.sum() or 1),
        }
    )
    return frame.sort_values("importance", ascending=False, kind="stable", ignore_index=True)


def score_model(
    model: Model, example: Example, probability: np.ndarray, where: np.ndarray
) -> dict[str, Any]:
    """Every score of `probability` over the bins `where`."""
    genome = example.sample.genome
    labels = np.where(where, example.labels, np.nan)
    called = call_boundaries(genome, probability, model.threshold)
    boundaries = score_boundaries(genome, called, example.boundaries, labels)
    # Under the random split no boundary is held out whole.
    is_random = model.trained_on["settings"]["split"] == "random"
    by_chrom = {c: auc(probability[span], labels[span]) for c, span in genome.spans.items()}
    chroms = [chrom for chrom, value in by_chrom.items() if value is not None]
    calls = {} if is_random else {"boundaries": called}
    table = score_calls(example.sample, probability, calls, example.boundaries, chroms)
    baseline = dict(zip(table.measure, table.baseline, strict=True))
    return {
        **score_bins(example.sample, probability, labels),
        "baseline": {
            "auc": baseline["AUC"],
            **{key: baseline.get(f"{key} within 100 kb") for key in ("precision", "recall")},
        },
        "boundaries": dict.fromkeys(boundaries) if is_random else boundaries,
        "auc_by_chromosome": {chrom: by_chrom[chrom] for chrom in chroms},
    }


def _measure(fitted: Fit, example: Example, split: Split) -> tuple[np.ndarray, dict[str, Any]]:
    genome, model = example.sample.genome, fitted.model
    shown, scores = np.full(genome.n_bins, np.nan), {}
    if fitted.cross_validated:
        shown = fitted.cross_validated[0]
        scores["cross_validation"] = score_model(model, example, shown, ~np.isnan(shown))
    tested = split.held_out & ~np.isnan(example.labels)
    if tested.any():
        chroms = [chrom for chrom, span in genome.spans.items() if tested[span].any()]
        probability = model.probability(example.features, genome, chroms)
        scores["held_out"] = score_model(model, example, probability, tested)
        shown = np.where(split.held_out, probability, np.nan)
    return shown, scores

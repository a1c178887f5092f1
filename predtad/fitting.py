"""Fits the booster, its calibration and its threshold, none of them on held-out bins."""

import dataclasses
import functools
import logging
from collections.abc import Callable
from typing import Any

import lightgbm
import numpy as np
import pandas as pd

from hicarn_jax.common.chroms import match_chrom
from hicarn_jax.common.errors import InputError
from predtad.calibration import Calibration
from predtad.features import Features, make_features, sources_of
from predtad.features.paper import CHROMOSOME
from predtad.genome import Genome
from predtad.inputs.annotation import Annotation
from predtad.inputs.labels import label_bins
from predtad.inputs.tracks import Peaks, Sample
from predtad.model import Model, every_bin, raw_scores, sampled_bins
from predtad.scores import best_threshold
from predtad.settings import Settings

_LOG = logging.getLogger(__name__)
_FEWEST_BOUNDARIES = 30
_COMMON: dict[str, Any] = {
    "objective": "binary",
    "verbose": -1,
    "deterministic": True,
    "force_col_wise": True,
}
_BOOSTERS: dict[str, dict[str, Any]] = {
    # A genome has only some 3,000 boundaries to learn from, hence the strong regularisation.
    "context": {
        "num_iterations": 250,
        "learning_rate": 0.05,
        "num_leaves": 31,
        "min_data_in_leaf": 250,
        "feature_fraction": 0.1,
        "lambda_l2": 60,
        "max_bin": 31,
        "bin_construct_sample_cnt": 20_000,
    },
    # The rate and the leaf size are H2O's defaults, which the paper left alone. H2O bins anew in
    # each node, from 1,024 bins at the root, so the bins here are as fine as one byte allows.
    "paper": {
        "num_iterations": 500,
        "max_depth": 10,
        "num_leaves": 1024,
        "learning_rate": 0.1,
        "min_data_in_leaf": 10,
        "is_unbalance": True,
        "max_bin": 255,
        "histogram_pool_size": 1500,  # In MB; 1,024 leaves at the paper's width would take 16 GB.
    },
}


@dataclasses.dataclass(frozen=True, eq=False)
class Example:
    """A sample with its known boundaries."""

    sample: Sample
    boundaries: pd.DataFrame
    annotation: Annotation
    feature_set: str

    @functools.cached_property
    def features(self) -> Features:
        return make_features(self.feature_set, self.sample, self.annotation)

    @functools.cached_property
    def labels(self) -> np.ndarray:
        return label_bins(self.boundaries, self.sample)


@dataclasses.dataclass(frozen=True, eq=False)
class Split:
    """For each bin: whether it is held out, and its fold. `chroms` have bins to train on."""

    held_out: np.ndarray
    fold: np.ndarray
    chroms: list[str]


@dataclasses.dataclass(frozen=True, eq=False)
class Fit:
    model: Model
    cross_validated: list[np.ndarray]  # For each example, out-of-fold probabilities or NaN.


def make_split(genome: Genome, labels: np.ndarray, settings: Settings) -> Split:
    positives = {c: np.nansum(labels[span]) for c, span in genome.spans.items()}
    labelled = [chrom for chrom in genome.spans if positives[chrom]]
    if settings.split == "random":
        rng, held_out = np.random.default_rng(settings.seed), np.zeros(genome.n_bins, dtype=bool)
        for span in genome.spans.values():
            count = span.stop - span.start
            held_out[span] = rng.permutation(count) < 0.3 * count
        return Split(held_out, rng.integers(max(settings.folds, 1), size=genome.n_bins), labelled)
    where = "For test_chroms: the part of the genome with both boundaries and tracks"
    tests = [match_chrom(str(chrom), labelled, where) for chrom in settings.test_chroms]
    chroms = [chrom for chrom in labelled if chrom not in tests]
    if len(chroms) < 2:
        raise InputError(
            f"training needs boundaries and tracks on two chromosomes besides test_chroms, "
            f"and has them on {len(chroms)}."
        )
    fold = np.zeros(genome.n_bins, dtype=int)
    for place, chrom in enumerate(sorted(chroms, key=lambda c: (-genome.sizes[c], c))):
        fold[genome.spans[chrom]] = place % max(settings.folds, 1)
    return Split(genome.on(tests), fold, chroms)


def fit(
    examples: list[Example], split: Split, settings: Settings, names: list[str] | None = None
) -> Fit:
    """`names` restricts the model to these features."""
    genome = examples[0].sample.genome
    if names is None:
        names = list(dict.fromkeys(name for one in examples for name in one.features.names))
        # The number of a chromosome that was never seen says nothing; the paper drops it too.
        names = [name for name in names if name != CHROMOSOME or settings.split == "random"]
    tracks = {name: t.kind for one in examples for name, t in one.sample.tracks.items()}
    bins = sampled_bins(genome, split.chroms, examples[0].features.stride)
    labels = [np.where(split.held_out, np.nan, one.labels) for one in examples]
    if (count := int(np.nansum(labels[0])) // 20) < _FEWEST_BOUNDARIES:
        raise InputError(
            f"about {count} boundaries are too few to train on: {_FEWEST_BOUNDARIES} is the least."
        )
    known = [~np.isnan(label[bins]) for label in labels]
    truth = np.concatenate([label[bins][rows] for label, rows in zip(labels, known, strict=True)])
    parameters = _parameters(settings, names)
    rows: list[Any] = []
    if settings.feature_set == "paper":
        training = [
            one.features.rows(bins[k], names) for one, k in zip(examples, known, strict=True)
        ]
    else:
        rows = [one.features.rows(bins, names) for one in examples]
        training = [matrix[k] for matrix, k in zip(rows, known, strict=True)]
        rng = np.random.default_rng(settings.seed)
        for one, matrix in zip(examples, training, strict=True):
            _hide_sources(matrix, names, list(one.sample.tracks), settings.dropout, rng)
    categorical = [names.index(CHROMOSOME)] if CHROMOSOME in names else []
    data = lightgbm.Dataset(training, truth, params=parameters, categorical_feature=categorical)
    del training
    grow = functools.partial(_grow, parameters, names, settings.ctcf_trees)
    booster = grow(data)

    smooth = settings.feature_set == "context"
    if settings.folds:
        rows = rows or [one.features.rows(bins, names) for one in examples]
        fold_of_row = np.concatenate([split.fold[bins][k] for k in known])
        found = _out_of_fold(grow, data, fold_of_row, rows, split.fold[bins])
        scores = [every_bin(genome, bins, values) for values in found]
        calibration = Calibration.fit(genome, scores, labels, smooth=smooth)
        probabilities = [calibration.apply(genome, score) for score in scores]
        cases = zip(probabilities, (one.boundaries for one in examples), labels, strict=True)
        threshold = best_threshold(genome, list(cases))
    else:
        _LOG.warning("With no folds, the probabilities are not calibrated.")
        balance = 0.0 if smooth else float(np.log(truth.mean() / (1 - truth.mean())))
        calibration, threshold, probabilities = Calibration(False, [1.0], balance), 0.4, []
    description = _describe(examples, split, settings)
    model = Model(booster, settings.feature_set, names, tracks, calibration, threshold, description)
    return Fit(model, [np.where(split.held_out, np.nan, one) for one in probabilities])


def _parameters(settings: Settings, names: list[str]) -> dict[str, Any]:
    parameters = _COMMON | _BOOSTERS[settings.feature_set] | {"seed": settings.seed}
    # LightGBM holds its sample of rows as doubles: 200,000 would take 6 GB at the paper's width.
    parameters.setdefault("bin_construct_sample_cnt", min(200_000, 10**8 // len(names)))
    if "feature_fraction" in parameters:
        parameters["feature_fraction"] = min(1, max(parameters["feature_fraction"], 8 / len(names)))
    return (
        parameters
        | ({"num_iterations": settings.trees} if settings.trees else {})
        | dict(settings.booster)
    )


def _grow(
    parameters: dict[str, Any], names: list[str], ctcf_trees: int, data: lightgbm.Dataset
) -> lightgbm.Booster:
    """The first `ctcf_trees` split on CTCF alone, so that other tracks only add to them."""
    if not ctcf_trees:
        return lightgbm.train(parameters, data)
    only_ctcf = [float(sources_of(name) == ["CTCF"]) for name in names]
    schedule = lightgbm.reset_parameter(
        feature_contri=lambda tree: only_ctcf if tree < ctcf_trees else [1.0] * len(names)
    )
    return lightgbm.train(parameters, data, callbacks=[schedule])


def _hide_sources(
    matrix: np.ndarray, names: list[str], tracks: list[str], share: float, rng: np.random.Generator
) -> None:
    """Blanks random inputs in `share` of the rows.

    LightGBM reads a missing value as zero unless it met missing values in training.
    """
    sources = sorted({source for name in names for source in sources_of(name)} | set(tracks))
    rows = np.flatnonzero(rng.random(len(matrix)) < share)
    # Rates below zero leave CTCF alone, the commonest case in use.
    kept = rng.random((len(rows), len(sources))) < rng.uniform(-0.2, 1, (len(rows), 1))
    track_places = np.array([sources.index(track) for track in tracks])
    if "CTCF" in tracks:
        kept[:, sources.index("CTCF")] = rng.random(len(rows)) < 0.8
    bare = np.flatnonzero(~kept[:, track_places].any(axis=1))
    kept[bare, rng.choice(track_places, len(bare))] = True
    needs = np.array([[source in sources_of(name) for name in names] for source in sources])
    hidden = (~kept).astype(np.float32) @ needs.astype(np.float32) > 0
    matrix[rows] = np.where(hidden, np.nan, matrix[rows])


def _out_of_fold(
    grow: Callable[[lightgbm.Dataset], lightgbm.Booster],
    data: lightgbm.Dataset,
    fold_of_row: np.ndarray,
    rows: list[Any],
    fold_of_bin: np.ndarray,
) -> list[np.ndarray]:
    scores = [np.zeros(len(fold_of_bin)) for _ in rows]
    folds = np.unique(fold_of_bin)
    for fold in folds:
        _LOG.info("Cross-validation: fold %d of %d.", fold + 1, len(folds))
        booster = grow(data.subset(np.flatnonzero(fold_of_row != fold).tolist()))
        unseen = np.flatnonzero(fold_of_bin == fold)
        for score, matrix in zip(scores, rows, strict=True):
            score[unseen] = raw_scores(booster, matrix, unseen)
    return scores


def _describe(examples: list[Example], split: Split, settings: Settings) -> dict[str, Any]:
    fewest: dict[str, float] = {}
    for one in examples:
        for name, track in one.sample.tracks.items():
            if isinstance(track, Peaks):
                per_mb = round(track.per_megabase(one.sample.genome), 2)
                fewest[name] = min(per_mb, fewest.get(name, per_mb))
    return {
        "samples": list(dict.fromkeys(one.sample.name for one in examples)),
        "assembly": examples[0].sample.genome.name,
        "chromosomes": split.chroms,
        "fewest_peaks_per_mb": fewest,
        "settings": dataclasses.asdict(settings),
    }

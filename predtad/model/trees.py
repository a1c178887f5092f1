"""Grows the boosted trees, on all the training bins and without each fold."""

import logging
from typing import Any

import lightgbm
import numpy as np

from predtad.features import sources_of
from predtad.features.hiding import hidden_columns
from predtad.features.paper import CHROMOSOME
from predtad.model.examples import Example, Split
from predtad.model.settings import Settings
from predtad.model.stored import raw_scores

_LOG = logging.getLogger(__name__)
_COMMON: dict[str, Any] = {
    "objective": "binary",
    "verbosity": -1,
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


def fit_trees(
    examples: list[Example], split: Split, bins: np.ndarray, names: list[str], settings: Settings
) -> tuple[lightgbm.Booster, list[np.ndarray]]:
    """The trees and, if there are folds, each example's out-of-fold log odds at `bins`."""
    labels = [split.visible(one.labels)[bins] for one in examples]
    known = [~np.isnan(label) for label in labels]
    rows = [one.features.rows(bins, names) for one in examples]
    if settings.feature_set == "paper":
        training = [
            one.features.rows(bins[k], names) for one, k in zip(examples, known, strict=True)
        ]
    else:
        rng = np.random.default_rng(settings.seed)
        training = [
            _with_hidden_inputs(matrix[k], names, list(one.sample.tracks), settings.dropout, rng)
            for one, matrix, k in zip(examples, rows, known, strict=True)
        ]
    parameters = _parameters(settings, names)
    truth = np.concatenate(labels)[np.concatenate(known)]
    categorical = [names.index(CHROMOSOME)] if CHROMOSOME in names else []
    data = lightgbm.Dataset(training, truth, params=parameters, categorical_feature=categorical)
    del training
    booster = _grow(parameters, names, settings.ctcf_trees, data)
    if not settings.folds:
        return booster, []
    fold_of_bin, scores = split.fold[bins], [np.zeros(len(bins)) for _ in examples]
    fold_of_row, folds = np.concatenate([fold_of_bin[k] for k in known]), np.unique(fold_of_bin)
    for fold in folds:
        _LOG.info("Trees: fold %d of %d.", fold + 1, len(folds))
        seen = data.subset(np.flatnonzero(fold_of_row != fold).tolist())
        partial = _grow(parameters, names, settings.ctcf_trees, seen)
        unseen = np.flatnonzero(fold_of_bin == fold)
        for score, matrix in zip(scores, rows, strict=True):
            score[unseen] = raw_scores(partial, matrix, unseen)
    return booster, scores


def _parameters(settings: Settings, names: list[str]) -> dict[str, Any]:
    parameters = _COMMON | _BOOSTERS[settings.feature_set] | {"seed": settings.seed}
    # LightGBM holds its sample of rows as doubles: 200,000 would take 6 GB at the paper's width.
    parameters.setdefault("bin_construct_sample_cnt", min(200_000, 10**8 // len(names)))
    if "feature_fraction" in parameters:
        parameters["feature_fraction"] = min(1, max(parameters["feature_fraction"], 8 / len(names)))
    return parameters | settings.booster_parameters()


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


def _with_hidden_inputs(
    matrix: np.ndarray, names: list[str], tracks: list[str], share: float, rng: np.random.Generator
) -> np.ndarray:
    """LightGBM reads a missing value as zero unless it met missing values in training."""
    rows = np.flatnonzero(rng.random(len(matrix)) < share)
    matrix[rows] = np.where(hidden_columns(len(rows), names, tracks, rng), np.nan, matrix[rows])
    return matrix

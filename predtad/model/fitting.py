"""Fits the trees, the networks, their calibration and its threshold, none on held-out bins."""

import dataclasses
import logging
from typing import Any

import numpy as np
from scipy import special

from hicarn_jax.common.errors import InputError
from hicarn_jax.common.threads import limited_threads
from hicarn_jax.common.tracks.peaks import Peaks
from predtad.features.paper import CHROMOSOME
from predtad.model.calibration import Calibration
from predtad.model.examples import Example, Split
from predtad.model.network.fitting import fit_networks
from predtad.model.sampling import every_bin, sampled_bins
from predtad.model.scores import best_threshold
from predtad.model.settings import Settings
from predtad.model.stored import Model, blended
from predtad.model.trees import fit_trees

_LOG = logging.getLogger(__name__)
_FEWEST_BOUNDARIES = 30


@dataclasses.dataclass(frozen=True, eq=False)
class Fit:
    model: Model
    cross_validated: list[np.ndarray]  # For each example, out-of-fold probabilities or NaN.


def fit(
    examples: list[Example], split: Split, settings: Settings, names: list[str] | None = None
) -> Fit:
    """`names` restricts the model to trees on these features."""
    genome, is_context = examples[0].sample.genome, settings.feature_set == "context"
    labels = [split.visible(one.labels) for one in examples]
    if (count := int(np.nansum(labels[0])) // 20) < _FEWEST_BOUNDARIES:
        raise InputError(
            f"about {count} boundaries are too few to train on: {_FEWEST_BOUNDARIES} is the least."
        )
    bins = sampled_bins(genome, split.chroms, examples[0].features.stride)
    features = names or _all_features(examples, settings)
    with limited_threads():
        booster, out_of_fold = fit_trees(examples, split, bins, features, settings)
    networks = None
    if is_context and settings.epochs and not names:
        with limited_threads():
            networks, others = fit_networks(examples, split, bins, settings)
        out_of_fold = [blended(*pair) for pair in zip(out_of_fold, others, strict=True)]
    if settings.folds:
        scores = [every_bin(genome, bins, values) for values in out_of_fold]
        calibration, probabilities = _calibrate(examples, split, scores, smooth=is_context)
        cases = zip(probabilities, (one.boundaries for one in examples), labels, strict=True)
        threshold = best_threshold(genome, list(cases))
    else:
        _LOG.warning("With no folds, the probabilities are not calibrated.")
        # The paper's trees are grown with balanced classes, which this undoes.
        balance = 0.0 if is_context else float(special.logit(np.nanmean(labels)))
        calibration, threshold, probabilities = Calibration(False, [1.0], balance), 0.4, []
    model = Model(
        booster=booster,
        networks=networks,
        feature_set=settings.feature_set,
        features=features,
        tracks={name: t.kind for one in examples for name, t in one.sample.tracks.items()},
        calibration=calibration,
        threshold=threshold,
        trained_on=_describe(examples, split, settings),
    )
    return Fit(model, [split.visible(one) for one in probabilities])


def _calibrate(
    examples: list[Example], split: Split, scores: list[np.ndarray], *, smooth: bool
) -> tuple[Calibration, list[np.ndarray]]:
    """The calibration, and each fold's probabilities from one fitted to the other folds."""
    genome, shortfalls = examples[0].sample.genome, [one.features.shortfall for one in examples]

    def without(unseen: np.ndarray) -> Calibration:
        labels = [np.where(unseen, np.nan, one.labels) for one in examples]
        return Calibration.fit(genome, scores, labels, shortfalls, smooth=smooth)

    probabilities = [np.full(genome.n_bins, np.nan) for _ in scores]
    for fold in np.unique(split.fold[genome.on(split.chroms)]):
        own = split.fold == fold
        calibration = without(split.held_out | own)
        for probability, score, shortfall in zip(probabilities, scores, shortfalls, strict=True):
            probability[own] = calibration.apply(genome, score, shortfall)[own]
    return without(split.held_out), probabilities


def _all_features(examples: list[Example], settings: Settings) -> list[str]:
    names = dict.fromkeys(name for one in examples for name in one.features.names)
    # The number of a chromosome that was never seen says nothing; the paper drops it too.
    return [name for name in names if name != CHROMOSOME or settings.split == "random"]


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

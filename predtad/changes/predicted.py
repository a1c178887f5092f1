"""Compares predicted boundaries, against the noise of predicting a sample again."""

import logging
from collections.abc import Sequence

import numpy as np
import pandas as pd

from hicarn_jax.common.errors import InputError, listing
from hicarn_jax.common.tracks.peaks import Peaks
from predtad.changes import classes
from predtad.changes.comparison import (
    PROBABILITY,
    Comparison,
    change_table,
    check_sample_names,
    track_profiles,
)
from predtad.changes.matching import match_peak_numbers, peak_counts, shared_tracks, thinned
from predtad.inputs.annotation import Annotation
from predtad.inputs.labels import HALF_WIDTH
from predtad.inputs.tracks import Sample
from predtad.model.prediction import Prediction, apply_model, check_inputs
from predtad.model.stored import Model, load_model

_LOG = logging.getLogger(__name__)
_NULL_QUANTILES = (0.99, 0.999)
_NULL_BOUNDARIES = 2000  # Small genomes are thinned again until the null has this many.
_MOST_THINNINGS = 10


def compare_predicted(
    samples: Sequence[Sample],
    model: Model | None = None,
    annotation: Annotation | None = None,
    *,
    blacklist: pd.DataFrame | None = None,
    seed: int = 0,
) -> Comparison:
    """Predicts the samples, the normal one first, from shared tracks at matched peak numbers.

    A change's strength is the difference in probability. It must beat 99% of the differences
    that thinning a sample's own peaks makes, and is marginal unless it beats 99.9%.
    """
    names = [sample.name for sample in samples]
    check_sample_names(names)
    model, annotation, genome = model or load_model(), annotation or Annotation(), samples[0].genome
    whole = _on_shared_tracks(list(samples))
    matched = match_peak_numbers(whole, seed)
    for sample in matched:
        check_inputs(sample, model, annotation)
    predictions = [apply_model(sample, model, annotation) for sample in matched]
    rng, nulls = np.random.default_rng(seed), []
    for sample, part, prediction in zip(whole, matched, predictions, strict=True):
        rounds = min(_MOST_THINNINGS, -(-_NULL_BOUNDARIES // max(len(prediction.boundaries), 1)))
        poorer = (apply_model(thinned(sample, part, rng), model, annotation) for _ in range(rounds))
        nulls.append(np.concatenate([_differences(prediction, one) for one in poorer]))
    if not any(map(len, nulls)):
        raise InputError(f"no boundary is predicted in {listing(names)}, so none can change.")
    margin, firm = np.max([np.quantile(n, _NULL_QUANTILES) for n in nulls if len(n)], axis=0)

    found = classes.all_boundaries([one.boundaries for one in predictions])
    levels = np.column_stack([_level(one, found) for one in predictions])
    called = np.column_stack([classes.touching(found, one.boundaries) >= 0 for one in predictions])
    own = levels[np.arange(len(found)), found.owner][:, None]
    has = called | (own - levels <= margin)
    strength = np.abs(levels[:, 1:] - levels[:, :1]).min(axis=1)
    found = found.assign(strength=strength, marginal=pd.array(strength <= firm, dtype="boolean"))
    notes = classes.blind_spots(found, genome, whole, blacklist)
    notes[np.isnan(strength) & (notes == "")] = "no tracks in common on this chromosome"
    probabilities = {
        (n, PROBABILITY): p.probability for n, p in zip(names, predictions, strict=True)
    }
    return Comparison(
        genome,
        True,
        change_table(genome, found, has, names, notes),
        {name: one.boundaries for name, one in zip(names, predictions, strict=True)},
        {"change": float(margin), "marginal": float(firm)},
        peak_counts(whole, matched),
        probabilities | track_profiles(matched),
    )


def _on_shared_tracks(samples: list[Sample]) -> list[Sample]:
    shared = shared_tracks(samples)
    if not any(isinstance(samples[0].tracks[name], Peaks) for name in shared):
        has = "; ".join(f"{one.name} has {listing(one.tracks)}" for one in samples)
        raise InputError(f"predicted changes need a peak track that every sample has: {has}.")
    if unused := sorted({name for one in samples for name in one.tracks} - set(shared)):
        _LOG.info("Not used, because not every sample has them: %s.", listing(unused))
    return [one.with_tracks({name: one.tracks[name] for name in shared}) for one in samples]


def _level(prediction: Prediction, frame: pd.DataFrame) -> np.ndarray:
    """The highest probability inside each boundary."""
    return (
        prediction.genome.windows(prediction.probability, frame, HALF_WIDTH).max(axis=1).to_numpy()
    )


def _differences(one: Prediction, other: Prediction) -> np.ndarray:
    places = classes.all_boundaries([one.boundaries, other.boundaries])
    differences = np.abs(_level(one, places) - _level(other, places))
    return differences[~np.isnan(differences)]

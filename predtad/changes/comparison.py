"""Compares the boundaries of a normal sample with those of others, called or predicted."""

import dataclasses
import functools
import logging
from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from hicarn_jax.common.errors import InputError, listing
from predtad.changes import classes
from predtad.changes.matching import match_peak_numbers, peak_counts, shared_tracks, thinned
from predtad.features.density import track_density
from predtad.genome import Genome
from predtad.inputs.annotation import Annotation
from predtad.inputs.labels import HALF_WIDTH, near_boundaries
from predtad.inputs.tracks import Peaks, Sample
from predtad.model import Model, load_model
from predtad.prediction import Prediction, apply_model, check_inputs

_LOG = logging.getLogger(__name__)
PROBABILITY = "boundary probability"
_NULL_QUANTILES = (0.99, 0.999)
_NULL_BOUNDARIES = 2000  # Small genomes are thinned again until the null has this many.
_MOST_THINNINGS = 10


@dataclasses.dataclass(frozen=True, eq=False)
class Comparison:
    """`changes` has chrom, start, end, name, change, strength, marginal, found_in and note."""

    genome: Genome
    predicted: bool
    changes: pd.DataFrame
    boundaries: dict[str, pd.DataFrame]  # Each sample's own, the normal one first.
    margins: dict[str, float]
    peak_counts: pd.DataFrame
    profiles: dict[tuple[str, str], np.ndarray]  # For each (sample, track), a value for each bin.

    @property
    def samples(self) -> list[str]:
        return list(self.boundaries)

    @functools.cached_property
    def counts(self) -> pd.DataFrame:
        """change, boundaries and marginal."""
        groups = self.changes.groupby("change").marginal
        counts = pd.DataFrame({"boundaries": groups.size(), "marginal": groups.sum()})
        shown = [c for c in classes.ALL_CLASSES if c != classes.MIXED or len(self.samples) > 2]
        return counts.reindex(shown, fill_value=0).astype(int).reset_index(names="change")


def compare_called(
    genome: Genome,
    boundaries: Mapping[str, pd.DataFrame],
    samples: Sequence[Sample] = (),
    *,
    blacklist: pd.DataFrame | None = None,
    seed: int = 0,
) -> Comparison:
    """`boundaries` come from Hi-C, the normal sample's first. `samples` add their tracks.

    A change's strength is the boundary's own. It is marginal if the usual difference between
    the samples at a conserved boundary would take it below the weakest that was called.
    """
    _check_count(list(boundaries))
    frames = list(boundaries.values())
    found = classes.all_boundaries(frames)
    partners = np.column_stack([classes.touching(found, frame) for frame in frames])
    levels = pd.DataFrame(
        {n: np.r_[frame.strength, np.nan][partners[:, n]] for n, frame in enumerate(frames)}
    )
    has = partners >= 0
    conserved = levels[has.all(axis=1)]
    margin = conserved.iloc[:, 1:].sub(conserved[0], axis=0).abs().stack().median()
    margin = 0.0 if np.isnan(margin) else float(margin)
    above_weakest = (levels - [frame.strength.min() for frame in frames]).min(axis=1)
    marginal = (above_weakest <= margin).astype("boolean").mask(above_weakest.isna())
    found = found.assign(strength=levels.min(axis=1), marginal=marginal)
    notes = classes.blind_spots(found, genome, list(samples), blacklist)
    for name, frame in boundaries.items():
        unmapped = ~near_boundaries(frame, genome)[genome.bin_of(found)]
        notes[unmapped & (notes == "")] = f"no boundary within 5 Mb in {name}"
    matched = match_peak_numbers(list(samples), seed) if samples else []
    return Comparison(
        genome,
        False,
        _changes(genome, found, has, list(boundaries), notes),
        dict(boundaries),
        {"marginal": margin},
        peak_counts(list(samples), matched),
        _profiles(matched),
    )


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
    _check_count(names)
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
        _changes(genome, found, has, names, notes),
        {name: one.boundaries for name, one in zip(names, predictions, strict=True)},
        {"change": float(margin), "marginal": float(firm)},
        peak_counts(whole, matched),
        probabilities | _profiles(matched),
    )


def _check_count(names: list[str]) -> None:
    if len(names) < 2 or len(set(names)) < len(names):
        raise InputError("a comparison needs a normal sample and others, each with its own name.")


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


def _changes(
    genome: Genome, found: pd.DataFrame, has: np.ndarray, names: list[str], notes: pd.Series
) -> pd.DataFrame:
    change = pd.Series(classes.classify(has), dtype=str).mask(notes != "", classes.NOT_ASSESSABLE)
    frame = found.assign(
        change=change,
        marginal=found.marginal.where(change.isin([classes.LOST, classes.GAINED]), False),
        found_in=[", ".join(np.array(names)[row]) for row in has],
        note=notes,
    )
    frame = frame.iloc[np.lexsort([frame.start, genome.chrom_numbers(frame.chrom)])]
    number = (frame.groupby("change").cumcount() + 1).astype(str)
    flag = np.where(frame.marginal.fillna(False), "_marginal", "")
    frame["name"] = frame.change.str.replace(" ", "_") + "_" + number + flag
    columns = [
        "chrom",
        "start",
        "end",
        "name",
        "change",
        "strength",
        "marginal",
        "found_in",
        "note",
    ]
    return frame[columns].reset_index(drop=True)


def _profiles(samples: list[Sample]) -> dict[tuple[str, str], np.ndarray]:
    return {
        (sample.name, name): track_density(track, sample.genome).astype(np.float32)
        for sample in samples
        for name, track in sample.tracks.items()
    }

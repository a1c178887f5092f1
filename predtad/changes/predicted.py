"""Compares samples of which some or all have only ChIP-seq."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from hicarn_jax.common.errors import InputError
from hicarn_jax.common.ranges import around
from hicarn_jax.common.tables import Source
from hicarn_jax.common.tracks.peaks import Peaks
from predtad.changes import classes
from predtad.changes.chances import FIRM, LIKELY, Evidence, change_probability, terms
from predtad.changes.comparison import PROBABILITY, Comparison, change_table, check_sample_names
from predtad.changes.matching import matched_tracks
from predtad.inputs.annotation import Annotation
from predtad.inputs.genome import Genome
from predtad.inputs.labels import HALF_WIDTH, as_boundaries
from predtad.inputs.tracks import Sample
from predtad.model.prediction import Prediction, predict
from predtad.model.stored import Model, load_model

# In deep maps, insulation seldom falls unless CTCF does by this much, in natural logarithms.
_LEAST_CTCF_FALL = 0.5
_FEWEST_VANISHED, _VANISHING_REACH = 6, 200_000  # CTCF sites, and how far to each side.


def compare_predicted(
    samples: Sequence[Sample],
    model: Model | None = None,
    annotation: Annotation | None = None,
    *,
    boundaries: Mapping[str, Source] | None = None,
    blacklist: Source | None = None,
    seed: int = 0,
) -> Comparison:
    """Predicts each sample as `predict` does, and gives each difference a probability.

    Only a change that is more likely than not is lost or gained. The rest are uncertain.

    Args:
        samples: From `load_sample`, the normal one first.
        model: From `load_model`; by default the shipped one.
        annotation: From `load_annotation`.
        boundaries: By name, the boundaries or domains of samples that have Hi-C, which then are
            not predicted. A name that is not among `samples` comes first, as the normal one.
        blacklist: Regions that are not assessable.
        seed: Settles ties where tracks are cut for the report. The changes do not depend on it.

    Returns:
        The comparison, whose `changes` has a row for each boundary.
    """
    if not samples:
        raise InputError("no sample has tracks. For lists alone, there is `compare_called`.")
    genome, given, model = samples[0].genome, boundaries or {}, model or load_model()
    trackless = [name for name in given if name not in [one.name for one in samples]]
    everyone = [*(Sample(genome, {}, name) for name in trackless), *samples]
    check_sample_names([one.name for one in everyone])
    calls = (
        as_boundaries(given[one.name], genome)
        if one.name in given
        else predict(one, model, annotation)
        for one in everyone
    )
    return compare_calls(everyone, calls, blacklist=blacklist, seed=seed)


def compare_calls(
    samples: Sequence[Sample],
    calls: Iterable[Prediction | pd.DataFrame],
    *,
    blacklist: Source | None = None,
    seed: int = 0,
    fitted: dict[str, Any] | None = None,
) -> Comparison:
    """For each sample, its own prediction or its boundaries from Hi-C."""
    genome, names = samples[0].genome, [sample.name for sample in samples]
    sides = [evidence_of(sample, own) for sample, own in zip(samples, calls, strict=True)]
    found = classes.all_boundaries([side.boundaries for side in sides])
    touched = np.column_stack([classes.touching(found, side.boundaries) >= 0 for side in sides])
    levels = pd.DataFrame(
        {
            number: genome.windows(side.probability, found, HALF_WIDTH).max(axis=1)
            for number, side in enumerate(sides)
            if side.probability is not None
        }
    ).reindex(columns=range(len(sides)))
    # A neighbour that only touches does not make a sample share a boundary that it evidently lacks.
    top = levels.max(axis=1)
    faint = (levels.lt(top / 2, axis=0) & levels.lt(top - 0.3, axis=0)).to_numpy()
    has = touched & ~(faint & (found.owner.to_numpy()[:, None] != np.arange(len(sides))))
    probability, supported = _judge(genome, found, has[:, 0], sides, fitted)
    likely = (probability > LIKELY) & supported & (has == touched).all(axis=1)
    notes = blind_spots(found, sides, samples, blacklist)
    difference = levels.iloc[:, 1:].sub(levels[0], axis=0).abs().min(axis=1)
    found = found.assign(
        strength=difference.fillna(found.strength),
        probability=probability,
        marginal=pd.array(probability < FIRM, dtype="boolean"),
    )
    peak_counts, profiles, track_notes = matched_tracks([s for s in samples if s.tracks], seed)
    predicted = {
        (name, PROBABILITY): side.probability
        for name, side in zip(names, sides, strict=True)
        if side.probability is not None
    }
    return Comparison(
        genome,
        True,
        change_table(genome, found, has, names, notes, likely),
        {name: side.boundaries for name, side in zip(names, sides, strict=True)},
        {"change": LIKELY, "marginal": FIRM},
        peak_counts,
        predicted | profiles,
        track_notes,
    )


def evidence_of(sample: Sample, calls: Prediction | pd.DataFrame) -> Evidence:
    ctcf = track if isinstance(track := sample.tracks.get("CTCF"), Peaks) else None
    if isinstance(calls, pd.DataFrame):
        return Evidence(calls, None, ctcf)
    return Evidence(calls.boundaries, calls.probability, ctcf)


def blind_spots(
    found: pd.DataFrame, sides: list[Evidence], samples: Sequence[Sample], blacklist: Source | None
) -> pd.Series:
    """Those of any comparison, and the places where one file's CTCF peaks vanish altogether."""
    genome, pairs = samples[0].genome, list(zip(samples, sides, strict=True))
    called = {one.name: side.boundaries for one, side in pairs if side.source == "hic"}
    # Other tracks do not make up for a stretch that the CTCF file lacks.
    telling = [
        one.with_tracks({"CTCF": side.ctcf}) if side.ctcf else one
        for one, side in pairs
        if side.source == "chip"
    ]
    notes = classes.blind_spots(found, genome, telling, called, blacklist)
    counts = {
        one.name: genome.windows(
            genome.touching(around(side.ctcf.sites.chrom, side.ctcf.sites.summit, 0)),
            found,
            _VANISHING_REACH,
        ).sum(axis=1)
        for one, side in pairs
        if side.ctcf
    }
    # Pipelines treat repeats differently, and a whole cluster of sites is seldom lost otherwise.
    for name in (name for name in counts if name not in called):
        vanished = (counts[name] == 0) & (pd.DataFrame(counts).max(axis=1) >= _FEWEST_VANISHED)
        notes[vanished & (notes == "")] = f"no CTCF peak at all in {name}: a repeat or a deletion"
    return notes


def _judge(
    genome: Genome,
    found: pd.DataFrame,
    in_normal: np.ndarray,
    sides: list[Evidence],
    fitted: dict[str, Any] | None,
) -> tuple[pd.Series, pd.Series]:
    """Against the other sample that speaks least for it: each change's probability, and whether
    CTCF falls with it. Where that is the same, the lists differ by their callers' noise."""
    probability, supported = pd.Series(1.0, found.index), pd.Series(True, found.index)
    for other in sides[1:]:
        for rows, has, lacks in ((in_normal, sides[0], other), (~in_normal, other, sides[0])):
            inputs = terms(genome, found[rows], has, lacks)
            own = change_probability(inputs, has, lacks, fitted)
            probability[rows] = np.minimum(probability[rows], own)
            if "ctcf_fall" in inputs and "chip" in (has.source, lacks.source):
                supported[rows] &= inputs.ctcf_fall > _LEAST_CTCF_FALL
    return probability, supported

"""Boundaries of a sample that has only ChIP-seq."""

import dataclasses
import logging
from collections.abc import Iterable, Mapping
from pathlib import Path

import numpy as np
import pandas as pd

from hicarn_jax.common.errors import InputError, listing
from hicarn_jax.common.output import PathLike, atomic_folder
from predtad.features import make_features, sources_of
from predtad.features.paper import CHROMOSOME
from predtad.inputs.annotation import Annotation, load_annotation
from predtad.inputs.assemblies import load_genome
from predtad.inputs.genome import Genome
from predtad.inputs.records import write_bed, write_bedgraph, write_record
from predtad.inputs.track_files import TrackFile, resolve
from predtad.inputs.track_readers import load_sample
from predtad.inputs.tracks import Peaks, Sample
from predtad.model.calibration import call_boundaries
from predtad.model.stored import Model, load_model

_LOG = logging.getLogger(__name__)
FORMAT_VERSION = 1
RECORD = "prediction.json"
PREDICTED = "predicted_"  # How the names in boundaries.bed start.


@dataclasses.dataclass(frozen=True, eq=False)
class Prediction:
    genome: Genome
    probability: np.ndarray  # For each bin; NaN on chromosomes with no data.
    boundaries: pd.DataFrame  # chrom, start, end, and the probability as strength

    @property
    def bins(self) -> pd.DataFrame:
        """chrom, start, end and probability."""
        return self.genome.bins().assign(probability=self.probability).dropna()


def predict(
    sample: Sample, model: Model | None = None, annotation: Annotation | None = None
) -> Prediction:
    """With the shipped model unless another is given."""
    model, annotation = model or load_model(), annotation or Annotation()
    check_inputs(sample, model, annotation)
    return apply_model(sample, model, annotation)


def apply_model(sample: Sample, model: Model, annotation: Annotation) -> Prediction:
    """For inputs that `check_inputs` has passed."""
    features = make_features(model.feature_set, sample, annotation)
    probability = model.probability(features, sample.genome, sample.chroms)
    boundaries = call_boundaries(sample.genome, probability, model.threshold)
    return Prediction(sample.genome, probability, boundaries)


def predict_files(
    out_dir: PathLike,
    assembly: PathLike,
    tracks: Iterable[TrackFile],
    *,
    name: str = "sample",
    model: PathLike | None = None,
    gaps: PathLike | None = None,
    annotation: Mapping[str, PathLike] | None = None,
    skip_unknown: bool = False,
) -> Prediction:
    """Writes probability.bedGraph, boundaries.bed and a record of the inputs.

    `annotation` has the arguments of `load_annotation`.
    """
    trained, annotation = load_model(model), annotation or {}
    files = known_files(tracks, trained, skip_unknown=skip_unknown)
    with atomic_folder(out_dir, inputs=[path for file in files for path in file.paths]) as scratch:
        genome = load_genome(assembly, gaps)
        sample = load_sample(genome, files, name=name)
        result = predict(sample, trained, load_annotation(genome, **annotation))
        title = f"{name} boundary probability"
        write_bedgraph(scratch / "probability.bedGraph", genome, result.probability, title)
        named = result.boundaries.assign(
            name=[f"{PREDICTED}{n + 1}" for n in result.boundaries.index]
        )
        write_bed(scratch / "boundaries.bed", named, f"{name} predicted boundaries")
        record = {
            "sample": name,
            "assembly": genome.name,
            "model": _absolute(model),
            "annotation": {field: _absolute(path) for field, path in annotation.items()},
            "tracks": [[f.track, _absolute(f.source), _absolute(f.chain)] for f in files],
        }
        write_record(scratch / RECORD, FORMAT_VERSION, record)
    message = "%d boundaries from %s, in %s"
    _LOG.info(message, len(named), listing(sample.tracks), Path(out_dir) / "boundaries.bed")
    return result


def known_files(
    tracks: Iterable[TrackFile], model: Model, *, skip_unknown: bool = False
) -> list[TrackFile]:
    files = list(tracks)
    known = [file for file in files if file.track in model.tracks]
    if skip_unknown and known:
        if skipped := {file.track for file in files} - set(model.tracks):
            _LOG.warning("Skipped %s, which the model does not know.", listing(sorted(skipped)))
        return known
    check_names({file.track for file in files}, model.tracks)
    return files


def check_names(tracks: Iterable[str], known: Iterable[str]) -> None:
    if unknown := sorted(set(tracks) - set(known)):
        raise InputError(
            f"the model does not know the track {listing(unknown)}. "
            f"It knows {listing(sorted(known), 200)}."
        )


def check_inputs(sample: Sample, model: Model, annotation: Annotation) -> None:
    """Refuses what the model would misread, and warns of what weakens it."""
    check_names(sample.tracks, model.tracks)
    for name, track in sample.tracks.items():
        if track.kind != model.tracks[name]:
            raise InputError(
                f"{name} is given as {track.kind}, but the model learned it from "
                f"{model.tracks[name]}. Give it that way, or train a model on {track.kind}."
            )
    if CHROMOSOME in model.features and sample.genome.name != model.trained_on["assembly"]:
        raise InputError(f"the model uses chromosome numbers of {model.trained_on['assembly']}.")
    used = {source for feature in model.features for source in sources_of(feature)}
    missing = sorted(used - set(sample.tracks) - annotation.sources - {"position", "chromosome"})
    if missing and model.feature_set == "paper":
        raise InputError(
            f"a model of the paper's features needs all its inputs, and lacks {listing(missing)}."
        )
    if "CTCF" in missing:
        _LOG.warning("%s has no CTCF track, so its boundaries are much less certain.", sample.name)
    ctcf, least = sample.tracks.get("CTCF"), model.trained_on["fewest_peaks_per_mb"].get("CTCF", 0)
    if isinstance(ctcf, Peaks) and ctcf.per_megabase(sample.genome) < 0.75 * least:
        _LOG.warning(
            "%s has only %d CTCF peaks, fewer than the model was trained on: "
            "expect boundaries to be missed, and probabilities to be off.",
            sample.name,
            len(ctcf),
        )


def _absolute(path: object) -> str | None:
    return str(resolve(path).absolute()) if isinstance(path, str | Path) and path else None

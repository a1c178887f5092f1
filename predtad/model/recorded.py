"""The folder that `predtad predict` writes, and the inputs that its record names."""

from pathlib import Path
from typing import Any

from hicarn_jax.common.errors import InputError
from hicarn_jax.common.output import PathLike
from hicarn_jax.common.tracks.builds import build_named
from hicarn_jax.common.tracks.files import TrackFile
from predtad.inputs.assemblies import load_genome
from predtad.inputs.genome import Genome
from predtad.inputs.records import read_record
from predtad.inputs.track_readers import load_sample
from predtad.inputs.tracks import Sample
from predtad.model.prediction import FORMAT_VERSION, RECORD


def prediction_folder(path: PathLike) -> Path:
    """The folder itself, or a file in it."""
    given = Path(path).expanduser()
    return given.parent if given.is_file() else given


def prediction_record(folder: PathLike) -> dict[str, Any]:
    return read_record(prediction_folder(folder) / RECORD, FORMAT_VERSION, "predtad predict")


def recorded_genome(folder: PathLike) -> Genome:
    record = prediction_record(folder)
    assembly = record.get("sizes") or build_named(record["assembly"])
    if not assembly:
        raise InputError(f"{folder} does not record its chromosomes' sizes. Predict it again.")
    return load_genome(assembly, record.get("gaps"))


def recorded_sample(folder: PathLike) -> Sample:
    record = prediction_record(folder)
    for track, source, _ in record["tracks"]:
        if not (source and Path(source).is_file()):
            raise InputError(
                f"{folder} was predicted from {track} in {source or 'a data frame'}, which is "
                "not there now. Put it back, or predict again."
            )
    files = [TrackFile(*entry) for entry in record["tracks"]]
    return load_sample(recorded_genome(folder), files, name=record["sample"])

"""`predtad compare`: from the files of each sample to a folder of changes."""

import dataclasses
from collections.abc import Mapping, Sequence
from pathlib import Path

from hicarn_jax.common.errors import InputError, listing
from hicarn_jax.common.intervals import read_intervals
from hicarn_jax.common.output import PathLike, atomic_folder
from hicarn_jax.common.tracks.files import BOUNDARIES, TrackFile, resolve
from hicarn_jax.common.tracks.placing import place
from predtad.changes.called import compare_called
from predtad.changes.comparison import Comparison
from predtad.changes.predicted import compare_predicted
from predtad.inputs.annotation import load_annotation
from predtad.inputs.assemblies import load_genome
from predtad.inputs.labels import load_boundaries
from predtad.inputs.records import read_record
from predtad.inputs.track_files import read_sheet, sample_in
from predtad.inputs.track_readers import load_sample
from predtad.model import prediction
from predtad.model.stored import load_model
from predtad.workflows.changes_folder import write_comparison


@dataclasses.dataclass(frozen=True)
class SampleFiles:
    name: str
    tracks: list[TrackFile]
    boundaries: Path | None = None  # Called from Hi-C.
    # What `predtad predict` was given, where the sample comes from its output.
    model: str | None = None
    annotation: Mapping[str, PathLike] = dataclasses.field(default_factory=dict)


def find_samples(words: Sequence[str], sheet: PathLike | None = None) -> list[SampleFiles]:
    """Each word is a sample in the sheet, or [NAME=] a boundary list or an output of `predict`."""
    listed = read_sheet(sheet) if sheet else {}
    samples = []
    for word in words:
        name, equals, location = word.partition("=")
        if equals and not resolve(word).exists():
            found = _from_path(resolve(location), name.strip())
        elif listed and (word.lower() in map(str.lower, listed) or not resolve(word).exists()):
            found = SampleFiles(word, [])
        else:
            found = _from_path(resolve(word), "")
        if (
            listed
            and not found.tracks
            and (not found.boundaries or found.name.lower() in map(str.lower, listed))
        ):
            found = _with_sheet(found, sample_in(listed, found.name, sheet))
        samples.append(found)
    names = [sample.name for sample in samples]
    if len(set(names)) < len(names):
        raise InputError(f"two samples have one name ({listing(names)}). Give each as NAME=FILE.")
    return samples


def compare_files(
    out_dir: PathLike,
    assembly: PathLike,
    samples: Sequence[SampleFiles],
    *,
    model: PathLike | None = None,
    gaps: PathLike | None = None,
    annotation: Mapping[str, PathLike] | None = None,
    blacklist: PathLike | None = None,
    label_format: str = "auto",
    skip_unknown: bool = False,
    seed: int = 0,
) -> Comparison:
    """The first sample is the normal one. With no called boundaries, they are predicted."""
    called = {one.name: one.boundaries for one in samples if one.boundaries}
    if 0 < len(called) < len(samples):
        raise InputError(
            f"only {listing(called)} has called boundaries. Called and predicted ones differ "
            "more than samples do, so give boundaries for every sample or for none."
        )
    inputs = [path for one in samples for file in one.tracks for path in file.paths]
    inputs += [*called.values(), *([resolve(blacklist)] if blacklist else [])]
    with atomic_folder(out_dir, inputs=inputs) as scratch:
        genome = load_genome(assembly, gaps)
        listed = place(read_intervals(blacklist), genome, str(blacklist)) if blacklist else None
        if called:
            boundaries = {
                name: load_boundaries(path, genome, label_format=label_format)
                for name, path in called.items()
            }
            loaded = [load_sample(genome, s.tracks, name=s.name) for s in samples if s.tracks]
            result = compare_called(genome, boundaries, loaded, blacklist=listed, seed=seed)
        else:
            if not model and len({one.model for one in samples}) > 1:
                raise InputError(
                    "the samples were predicted by different models. Name one with --model."
                )
            trained = load_model(model or samples[0].model)
            shared = set.intersection(*({file.track for file in one.tracks} for one in samples))
            loaded = []
            for one in samples:
                files = [file for file in one.tracks if file.track in shared] or one.tracks
                files = prediction.known_files(files, trained, skip_unknown=skip_unknown)
                loaded.append(load_sample(genome, files, name=one.name))
            notes = load_annotation(genome, **(annotation or samples[0].annotation))
            result = compare_predicted(loaded, trained, notes, blacklist=listed, seed=seed)
        write_comparison(result, scratch, seed=seed)
    return result


def _from_path(path: Path, name: str) -> SampleFiles:
    if not path.exists():
        raise InputError(f"no file {path}. For a sample of a sheet, give --sheet.")
    if path.is_dir():
        return _from_prediction(path, name)
    frame = read_intervals(path)
    if "name" in frame and frame["name"].str.startswith(prediction.PREDICTED).all():
        # Predicted boundaries are made again, from the tracks that the samples share.
        return _from_prediction(path.parent, name)
    stem = path.name.split(".")[0]
    generic = stem.lower() in ("boundaries", "tads", "domains")
    return SampleFiles(name or (path.absolute().parent.name if generic else stem), [], path)


def _from_prediction(folder: Path, name: str) -> SampleFiles:
    record = read_record(folder / prediction.RECORD, prediction.FORMAT_VERSION, "predtad predict")
    tracks = [TrackFile(*entry) for entry in record["tracks"]]
    name = name or (folder.absolute().name if record["sample"] == "sample" else record["sample"])
    return SampleFiles(name, tracks, None, record["model"], record["annotation"])


def _with_sheet(sample: SampleFiles, files: list[TrackFile]) -> SampleFiles:
    called = [file.paths[0] for file in files if file.track == BOUNDARIES]
    if len(called) > 1:
        raise InputError(f"the sheet gives {sample.name} more than one list of boundaries.")
    boundaries = sample.boundaries or next(iter(called), None)
    return SampleFiles(
        sample.name, [file for file in files if file.track != BOUNDARIES], boundaries
    )

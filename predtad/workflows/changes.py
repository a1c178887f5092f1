"""`predtad compare`: from the files of each sample to a folder of changes."""

import contextlib
import dataclasses
from collections.abc import Mapping, Sequence
from pathlib import Path

from hicarn_jax.common.errors import InputError, listing
from hicarn_jax.common.intervals import read_intervals
from hicarn_jax.common.output import PathLike, atomic_folder
from hicarn_jax.common.tracks.files import BOUNDARIES, TrackFile, resolve
from predtad.changes.called import compare_called
from predtad.changes.comparison import Comparison, check_sample_names
from predtad.changes.predicted import compare_calls
from predtad.inputs.annotation import load_annotation
from predtad.inputs.assemblies import load_genome
from predtad.inputs.genome import Genome
from predtad.inputs.labels import load_boundaries
from predtad.inputs.track_files import read_sheet, sample_in
from predtad.inputs.track_readers import load_sample
from predtad.inputs.tracks import Sample
from predtad.model import prediction
from predtad.model.recorded import prediction_record, recorded_genome
from predtad.model.stored import Model, load_model
from predtad.workflows.changes_folder import write_comparison


@dataclasses.dataclass(frozen=True)
class SampleFiles:
    name: str
    tracks: list[TrackFile]
    boundaries: Path | None = None  # Called from Hi-C.
    # What `predtad predict` was given, where the sample comes from its output.
    model: str | None = None
    annotation: Mapping[str, PathLike] = dataclasses.field(default_factory=dict)
    folder: Path | None = None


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
    assembly: PathLike | None,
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
    """The first sample is the normal one. Those without called boundaries are predicted."""
    inputs = [path for one in samples for file in one.tracks for path in file.paths]
    inputs += [resolve(path) for path in (*(one.boundaries for one in samples), blacklist) if path]
    inputs += [one.folder / prediction.RECORD for one in samples if one.folder]
    check_sample_names([one.name for one in samples])
    with atomic_folder(out_dir, inputs=inputs) as scratch:
        genome = _genome_of(samples, assembly, gaps)
        called = {
            one.name: load_boundaries(one.boundaries, genome, label_format=label_format)
            for one in samples
            if one.boundaries
        }
        if len(called) == len(samples):
            loaded = [load_sample(genome, s.tracks, name=s.name) for s in samples if s.tracks]
            result = compare_called(genome, called, loaded, blacklist=blacklist or None, seed=seed)
        else:
            models = {one.model for one in samples if not one.boundaries}
            if not model and len(models) > 1:
                raise InputError(
                    "the samples were predicted by different models. Name one with --model."
                )
            trained = load_model(model or models.pop())
            loaded = [_load(one, samples, genome, trained, skip_unknown) for one in samples]
            calls = (
                called[one.name]
                if one.boundaries
                else prediction.predict(
                    own, trained, load_annotation(genome, **(annotation or one.annotation))
                )
                for one, own in zip(samples, loaded, strict=True)
            )
            result = compare_calls(loaded, calls, blacklist=blacklist or None, seed=seed)
            result.track_notes.update(
                ((one.name, file.track), "left out, as the model cannot use it")
                for one, own in zip(samples, loaded, strict=True)
                for file in one.tracks
                if file.track not in own.tracks
            )
        write_comparison(result, scratch, seed=seed)
    return result


def _genome_of(
    samples: Sequence[SampleFiles], assembly: PathLike | None, gaps: PathLike | None
) -> Genome:
    predicted = {one.name: one.folder for one in samples if one.folder}
    if not (assembly or predicted):
        raise InputError("name the samples' build, as in --assembly=hg38.")
    genomes = {"--assembly": load_genome(assembly, gaps)} if assembly else {}
    for name, folder in predicted.items():
        # An early record does not hold the sizes of a genome that has no name.
        with contextlib.suppress(*[InputError] * bool(assembly)):
            genomes[name] = recorded_genome(folder)
    (first, genome), *others = genomes.items()
    for name, other in others:
        if any(other.sizes.get(chrom, size) != size for chrom, size in genome.sizes.items()):
            raise InputError(f"{name} was predicted in {other.name}, but {first} is {genome.name}.")
    return genome if assembly or not gaps else load_genome(genome.sizes, gaps)


def _load(
    own: SampleFiles,
    samples: Sequence[SampleFiles],
    genome: Genome,
    model: Model,
    skip_unknown: bool,
) -> Sample:
    """A track that only some samples have is no reason to refuse them."""
    if own.boundaries:
        return (
            load_sample(genome, own.tracks, name=own.name)
            if own.tracks
            else Sample(genome, {}, own.name)
        )
    shared = set.intersection(*({file.track for file in one.tracks} for one in samples))
    lenient = skip_unknown or shared <= set(model.tracks)
    files = prediction.known_files(own.tracks, model, skip_unknown=lenient)
    sample = load_sample(genome, files, name=own.name)
    usable = {n: t for n, t in sample.tracks.items() if n in shared or t.kind == model.tracks[n]}
    return sample.with_tracks(usable or sample.tracks)


def _from_path(path: Path, name: str) -> SampleFiles:
    if not path.exists():
        raise InputError(f"no file {path}. For a sample of a sheet, give --sheet.")
    if path.is_dir():
        return _from_prediction(path, name)
    frame = read_intervals(path)
    if "name" in frame and frame["name"].str.startswith(prediction.PREDICTED).all():
        # Predicted boundaries are made again from their tracks, which the comparison needs too.
        return _from_prediction(path.parent, name)
    stem = path.name.split(".")[0]
    generic = stem.lower() in ("boundaries", "tads", "domains")
    return SampleFiles(name or (path.absolute().parent.name if generic else stem), [], path)


def _from_prediction(folder: Path, name: str) -> SampleFiles:
    record = prediction_record(folder)
    tracks = [TrackFile(*entry) for entry in record["tracks"]]
    name = name or (folder.absolute().name if record["sample"] == "sample" else record["sample"])
    return SampleFiles(name, tracks, None, record["model"], record["annotation"], folder)


def _with_sheet(sample: SampleFiles, files: list[TrackFile]) -> SampleFiles:
    called = [file.paths[0] for file in files if file.track == BOUNDARIES]
    if len(called) > 1:
        raise InputError(f"the sheet gives {sample.name} more than one list of boundaries.")
    boundaries = sample.boundaries or next(iter(called), None)
    return SampleFiles(
        sample.name, [file for file in files if file.track != BOUNDARIES], boundaries
    )

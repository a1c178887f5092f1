"""`predtad train`: from a config to a folder with the model, its scores and a report."""

import logging
from pathlib import Path

import numpy as np
from ml_collections import ConfigDict

from hicarn_jax.common.errors import InputError
from hicarn_jax.common.output import PathLike, atomic_folder
from hicarn_jax.common.spreadsheet import write_tsv
from hicarn_jax.common.tracks.builds import BUILDS, build_named
from predtad.config import ANNOTATION_FIELDS, checked_section, settings_of
from predtad.inputs.annotation import load_annotation
from predtad.inputs.assemblies import load_genome
from predtad.inputs.genome import Genome
from predtad.inputs.labels import load_boundaries
from predtad.inputs.records import write_bedgraph, write_record
from predtad.inputs.track_files import TrackFile, gather_tracks, resolve
from predtad.inputs.track_readers import load_sample
from predtad.model.examples import Example
from predtad.model.training import Training, train
from predtad.report.training import training_report

_LOG = logging.getLogger(__name__)
FORMAT_VERSION = 1


def train_and_evaluate(config: ConfigDict, workdir: PathLike) -> Training:
    """Trains as `predtad train` does, and writes the model, its scores and a report.

    Args:
        config: With a `predtad` section, which names the files and the settings.
        workdir: The folder to write.

    Returns:
        The model, with its scores and the importance of its features.
    """
    settings, inputs = settings_of(config), input_files(config)
    with atomic_folder(workdir, inputs=inputs) as scratch:
        example = load_example(config)
        result = train(example.sample, example.boundaries, example.annotation, settings)
        result.model.save(scratch)
        section = {"data_dir": config.get("data_dir", "."), **checked_section(config).to_dict()}
        write_record(scratch / "metrics.json", FORMAT_VERSION, result.metrics | {"config": section})
        genome, title = example.sample.genome, f"{example.sample.name} held-out probability"
        write_bedgraph(scratch / "probability.bedGraph", genome, result.probability, title)
        write_tsv(result.importances, scratch / "importance_by_feature.tsv")
        write_tsv(result.track_importances, scratch / "importance_by_track.tsv")
        training_report(result).write(scratch / "report.html")
    for key, words in (("cross_validation", "cross-validated"), ("held_out", "held out")):
        if key in result.metrics:
            _LOG.info("AUC, %s: %.3f", words, result.metrics[key]["auc"] or np.nan)
    _LOG.info("Wrote %s", Path(workdir) / "report.html")
    return result


def load_example(config: ConfigDict) -> Example:
    """The sample, boundaries and annotation that a config names."""
    section, genome, paths = checked_section(config), genome_of(config), checked_paths(config)
    if "labels" not in paths:
        raise InputError("the config's predtad.labels must name a list of boundaries or domains.")
    boundaries = load_boundaries(paths["labels"], genome, label_format=section.label_format)
    sample = load_sample(genome, track_files(config), name=section.sample or "sample")
    annotation = load_annotation(genome, **annotation_files(config))
    return Example(sample, boundaries, annotation, section.feature_set)


def genome_of(config: ConfigDict) -> Genome:
    section, paths = checked_section(config), checked_paths(config)
    if not section.assembly:
        raise InputError("the config's predtad.assembly must name a build or a file of sizes.")
    return load_genome(paths.get("assembly", section.assembly), paths.get("gaps"))


def track_files(config: ConfigDict) -> list[TrackFile]:
    section = checked_section(config)
    return gather_tracks(
        section.tracks,
        sheet=section.sheet,
        sample=section.sample,
        chain=section.chain,
        folder=config.get("data_dir", "."),
    )


def annotation_files(config: ConfigDict) -> dict[str, Path]:
    return {
        field: path for field, path in checked_paths(config).items() if field in ANNOTATION_FIELDS
    }


def input_files(config: ConfigDict) -> list[Path]:
    """Every file that training reads."""
    paths = checked_paths(config)
    tracks = [path for file in track_files(config) for path in file.paths]
    return list(dict.fromkeys([*paths.values(), *tracks]))


def checked_paths(config: ConfigDict) -> dict[str, Path]:
    """The file of each field that names one. A missing file is refused."""
    section = checked_section(config)
    fields = ["gaps", "sheet", "chain", "labels", *ANNOTATION_FIELDS]
    fields += [] if build_named(section.assembly) else ["assembly"]
    paths = {f: resolve(section[f], config.get("data_dir", ".")) for f in fields if section[f]}
    for field, path in paths.items():
        if not path.is_file():
            builds = f" The builds known by name are {', '.join(BUILDS)}." * (field == "assembly")
            raise InputError(
                f"no file {path}, which predtad.{field} names. Is data_dir right?{builds}"
            )
    return paths

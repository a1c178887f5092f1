"""`predtad predict`: from track files to a folder of boundaries, with their report."""

import logging
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

import pandas as pd

from hicarn_jax.common.errors import listing
from hicarn_jax.common.output import PathLike, atomic_folder
from hicarn_jax.common.spreadsheet import write_tsv
from hicarn_jax.common.tracks.builds import build_named
from hicarn_jax.common.tracks.files import TrackFile, resolve
from predtad.inputs.annotation import load_annotation
from predtad.inputs.assemblies import load_genome
from predtad.inputs.records import write_bed, write_bedgraph, write_record
from predtad.inputs.track_readers import load_sample
from predtad.model.explanation import explain
from predtad.model.prediction import (
    FORMAT_VERSION,
    PREDICTED,
    RECORD,
    Prediction,
    known_files,
    predict,
)
from predtad.model.stored import load_model
from predtad.report.locus import named_loci
from predtad.report.prediction import prediction_report

_LOG = logging.getLogger(__name__)


def predict_files(
    out_dir: PathLike,
    assembly: PathLike,
    tracks: Iterable[TrackFile],
    *,
    name: str = "",
    model: PathLike | None = None,
    gaps: PathLike | None = None,
    annotation: Mapping[str, PathLike] | None = None,
    skip_unknown: bool = False,
    locus: Sequence[str] = (),
) -> Prediction:
    """`annotation` has the arguments of `load_annotation`. With no `name`, it is the folder's."""
    trained, annotation = load_model(model), annotation or {}
    name = name or resolve(out_dir).resolve().name or "sample"
    files = known_files(tracks, trained, skip_unknown=skip_unknown)
    with atomic_folder(out_dir, inputs=[path for file in files for path in file.paths]) as scratch:
        genome = load_genome(assembly, gaps)
        loaded = load_annotation(genome, **annotation)
        loci = named_loci(locus, loaded.genes, genome)
        result = predict(load_sample(genome, files, name=name), trained, loaded)
        table = explain(result)
        _write_tracks(scratch, result, table)
        write_tsv(table, scratch / "boundaries.tsv")
        prediction_report(result, table, loci).write(scratch / "report.html")
        record = {
            "sample": name,
            "assembly": genome.name,
            "sizes": None if build_named(assembly) else genome.sizes,
            "gaps": _absolute(gaps),
            "model": _absolute(model),
            "annotation": {field: _absolute(path) for field, path in annotation.items()},
            "tracks": [[f.track, _absolute(f.source), _absolute(f.chain)] for f in files],
        }
        write_record(scratch / RECORD, FORMAT_VERSION, record)
    _LOG.info(
        "%d boundaries and %d finer sites from %s. See %s",
        len(result.boundaries),
        len(result.sites),
        listing(result.sample.tracks),
        Path(out_dir) / "report.html",
    )
    return result


def _write_tracks(folder: Path, result: Prediction, table: pd.DataFrame) -> None:
    name = result.sample.name
    title = f"{name} boundary probability"
    write_bedgraph(folder / "probability.bedGraph", result.genome, result.probability, title)
    boundaries = result.boundaries.assign(name=table["name"])
    write_bed(folder / "boundaries.bed", boundaries, f"{name} predicted boundaries")
    sites = result.sites.rename(columns={"probability": "strength"})
    sites["name"] = [f"{PREDICTED}site_{n + 1}" for n in range(len(sites))]
    write_bed(folder / "sites.bed", sites, f"{name} predicted sites")


def _absolute(path: object) -> str | None:
    return str(resolve(path).absolute()) if isinstance(path, str | Path) and path else None

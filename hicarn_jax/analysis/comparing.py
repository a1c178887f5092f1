"""The verb `compare`."""

import dataclasses
import logging
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from hicarn_jax.callers.loops.finding import check_fdr
from hicarn_jax.callers.loops.guide import Guide
from hicarn_jax.common.chroms import Chroms, chrom_names
from hicarn_jax.common.errors import InputError
from hicarn_jax.common.json_file import write_json
from hicarn_jax.common.lengths import Length
from hicarn_jax.common.output import PathLike, optional_folder
from hicarn_jax.common.spreadsheet import write_tsv
from hicarn_jax.common.tables import Source, files_among
from hicarn_jax.common.tracks.files import Tracks
from hicarn_jax.conditions.comparison import (
    KINDS,
    Comparison,
    compare_study,
)
from hicarn_jax.conditions.lists import listed_boundaries, listed_loops
from hicarn_jax.conditions.measuring import measure_study
from hicarn_jax.conditions.pooled_maps import excerpt_around, save_matched_maps
from hicarn_jax.conditions.reach import Reach
from hicarn_jax.conditions.study import Study
from hicarn_jax.config import DEFAULT_MODEL
from hicarn_jax.contacts.blacklist import Blacklist
from hicarn_jax.contacts.pileup import Pileup
from hicarn_jax.io.sources import MapSources

if TYPE_CHECKING:
    from hicarn_jax.inference.enhancer import Enhancer
    from hicarn_jax.training.checkpoint import Checkpoint

_log = logging.getLogger(__name__)


def compare(
    first: MapSources,
    second: MapSources,
    out: PathLike | None = None,
    *,
    labels: Sequence[str] | None = None,
    loops: Source | None = None,
    boundaries: Source | None = None,
    tracks: Tracks | None = None,
    motifs: Source | None = None,
    blacklist: Source | None = None,
    fdr: float = 0.1,
    window: Length | None = None,
    save_maps: bool = False,
    model: "PathLike | Checkpoint | Enhancer" = DEFAULT_MODEL,
    max_distance: Length | None = None,
    resolution: Length | None = None,
    chroms: Chroms = None,
    seed: int = 0,
    splits: int | None = None,
) -> Comparison:
    """Finds what differs between two conditions: overall, and for each loop and boundary.

    A difference is judged against the variation between replicates. With one map a side, it is
    judged against the two maps' differences at control positions.

    Args:
        first: Condition A: a raw map, or a list with one for each library.
        second: Condition B, likewise.
        out: A folder for the tables, the changed features, compare.json and report.html.
        labels: A name for each condition. By default from the files' names.
        loops: Test these, and call none: BEDPE, a data frame, or the result of `call_loops`.
        boundaries: Likewise: BED, a data frame, or the result of `call_tads`.
        tracks: CTCF or RAD21 peaks to guide the loop calls, as in `{"CTCF": "ctcf.narrowPeak"}`.
        motifs: Stranded CTCF motifs, which give those peaks their directions.
        blacklist: Regions to leave out of everything.
        fdr: The false discovery rate to allow.
        window: The insulation window. By default 200 kb, or 4 bins if that is more.
        save_maps: Also write each condition's enhanced map, both made from the same depth.
        model: What enhances those. The tests use the reads alone.
        max_distance: Use contacts closer than this. By default 2 Mb.
        resolution: The bin size. By default the files' only one, or else 10 kb.
        chroms: Only these chromosomes.
        seed: Of thinning and resampling.
        splits: Has no effect: splits of one map show counting noise alone.

    Returns:
        The overall changes, every feature with its test, and how well the libraries agree.
    """
    check_fdr(fdr)
    if save_maps and out is None:
        raise InputError("--save_maps needs --out, the folder to write them in.")
    if splits is not None:
        _log.warning("splits has no effect: the null comes from replicates or control positions.")
    study = Study.open((first, second), labels, resolution, chrom_names(chroms))
    reach, lists = Reach.of(study.bins.resolution, max_distance, window), {}
    if loops is not None:
        lists["loops"] = listed_loops(loops, study.bins, study.spellings, reach.width)
    if boundaries is not None:
        lists["boundaries"] = listed_boundaries(boundaries, study.bins, study.spellings)
    guide = Guide.read(tracks, motifs, study.maps[0])
    left_out = Blacklist.read(blacklist, study.maps[0])
    enhancer = _enhancer(model, reach.resolution) if save_maps else None
    inputs = [*(one.path for one in study.maps), *files_among(loops, boundaries, blacklist)]
    with optional_folder(out, inputs) as folder:
        parts = measure_study(study, reach, lists, guide, left_out, seed)
        result, pileups = compare_study(study, parts, reach, list(lists), fdr, seed)
        for warning in result.warnings:
            _log.warning(warning)
        if folder and enhancer:
            save_matched_maps(study, parts, reach, enhancer, seed, folder)
            result = dataclasses.replace(result, model=enhancer.checkpoint.name)
        if folder:
            _write_tables(result, bool(labels), folder)
            _write_report(result, pileups, study, reach, folder)
    return result


def _enhancer(model: "PathLike | Checkpoint | Enhancer", resolution: int) -> "Enhancer":
    """Only this loads JAX."""
    from hicarn_jax.inference.enhancer import as_enhancer

    enhancer = as_enhancer(model)
    enhancer.check_resolution(resolution)
    return enhancer


def _write_tables(result: Comparison, labelled: bool, folder: Path) -> None:
    for kind, ending in zip(KINDS, ("bedpe", "bed"), strict=True):
        table = getattr(result, kind)
        write_tsv(table, folder / f"{kind}.tsv")
        changed = table[table.differs]
        side = changed.stronger_label if labelled else changed.stronger_in
        track = changed.loc[:, :"a"].drop(columns="a")
        track["name"] = ["_".join(["stronger_in", *name.split()]) for name in side]
        track["score"] = changed.log2_change
        write_tsv(track, folder / f"changed_{kind}.{ending}", header=False)
    for name in ("overall", "decay", "libraries"):
        write_tsv(getattr(result, name), folder / f"{name}.tsv")
    write_tsv(result.scc.reset_index(names="library"), folder / "scc.tsv")
    record = {name: value for name, value in vars(result).items() if name not in KINDS}
    write_json(record, folder / "compare.json")


def _write_report(
    result: Comparison, pileups: dict[str, list[Pileup]], study: Study, reach: Reach, folder: Path
) -> None:
    from hicarn_jax.report.comparison_page import comparison_page

    excerpts = {
        kind: excerpt_around(study, changed.iloc[0], reach)
        for kind in KINDS
        if len(changed := result.changed(kind))
    }
    comparison_page(result, pileups, excerpts).write(folder / "report.html")

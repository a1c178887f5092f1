"""The verb `evaluate`."""

from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from hicarn_jax.common.chroms import Chroms, chrom_names
from hicarn_jax.common.errors import InputError, listing
from hicarn_jax.common.json_file import write_json
from hicarn_jax.common.lengths import Length, to_bp
from hicarn_jax.common.output import PathLike, optional_folder
from hicarn_jax.common.spreadsheet import write_tsv
from hicarn_jax.evaluation.against_truth import SMOOTHER, TRUTH, score_maps
from hicarn_jax.evaluation.score_tables import Evaluation
from hicarn_jax.evaluation.scoring import ChromosomeScores
from hicarn_jax.io.read import MapSource, locate
from hicarn_jax.io.sources import MapSources, labels_of, listed, open_alike


def evaluate(
    truth: MapSource,
    maps: MapSources,
    out: PathLike | None = None,
    *,
    input: MapSource | None = None,
    smoother: bool = False,
    labels: Sequence[str] | None = None,
    balance: bool | None = None,
    scc_radius: int | None = None,
    max_distance: Length | None = None,
    resolution: Length | None = None,
    chroms: Chroms = None,
) -> Evaluation:
    """Scores maps against a deep one, each scaled to its depth, over the span that it covers.

    Args:
        truth: The deep map.
        maps: One map or several: raw, balanced or enhanced.
        out: A folder for scores.tsv, scores.json, by_distance.tsv and report.html.
        input: The raw map that `maps` were made from. It is scored too, and gives the deviance.
        smoother: Also score a plain smoother of `input`.
        labels: A name for each of `maps`. By default its file's.
        balance: Even out each map's coverage first. By default only if one is balanced already.
        scc_radius: HiCRep's h, in bins. By default 200 kb's worth.
        max_distance: Use contacts closer than this. By default 2 Mb.
        resolution: The bin size. By default the coarsest of those that the maps open at.
        chroms: Only these chromosomes.

    Returns:
        The scores of each map: overall, by chromosome and by distance.
    """
    sources = listed(maps)
    if not sources:
        raise InputError("name a map to score, as in `hicarn evaluate --truth=DEEP MAP --out=DIR`.")
    if smoother and input is None:
        raise InputError("--smoother smooths the raw map. Name that with --input.")
    names, shallow = labels_of(sources, labels), None
    if input is not None:
        shallow = dict(zip(map(locate, sources), names, strict=True)).get(locate(input))
        if shallow is None:
            sources, names, shallow = [input, *sources], ["input", *names], "input"
    if len({TRUTH, SMOOTHER if smoother else TRUTH, *names}) < 1 + smoother + len(names):
        raise InputError(f"the labels truth, input and smoother are taken; not {listing(names)}.")
    chroms, max_distance = chrom_names(chroms), to_bp(max_distance, "max_distance")
    opened = open_alike([truth, *sources], resolution, chroms)
    with optional_folder(out, [one.path for one in opened]) as folder:
        result, parts = score_maps(
            dict(zip([TRUTH, *names], opened, strict=True)),
            chroms,
            shallow=shallow,
            smoother=smoother,
            balance=balance,
            scc_radius=scc_radius,
            max_distance=max_distance,
        )
        if folder:
            _write(result, parts, opened[0].path.name, folder)
    return result


def _write(result: Evaluation, parts: list[ChromosomeScores], truth: str, folder: Path) -> None:
    from hicarn_jax.evaluation.exhibits import Exhibits
    from hicarn_jax.report.evaluation_page import evaluation_page

    write_tsv(pd.concat([result.overall, result.by_chromosome]), folder / "scores.tsv")
    write_tsv(result.by_distance, folder / "by_distance.tsv")
    write_json(vars(result), folder / "scores.json")
    exhibits = Exhibits.of(parts, result.resolution)
    evaluation_page(result, exhibits, truth).write(folder / "report.html")

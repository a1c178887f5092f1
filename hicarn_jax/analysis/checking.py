"""The verb `check`."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, TypedDict, Unpack, overload

import pandas as pd

from hicarn_jax.callers.loops.guide import Guide
from hicarn_jax.common.chroms import Chroms, chrom_names
from hicarn_jax.common.errors import InputError
from hicarn_jax.common.json_file import write_json
from hicarn_jax.common.lengths import Length
from hicarn_jax.common.output import PathLike, optional_folder
from hicarn_jax.common.spreadsheet import write_tsv
from hicarn_jax.common.tables import Source
from hicarn_jax.common.tracks.files import Tracks
from hicarn_jax.config import DEFAULT_MODEL
from hicarn_jax.evaluation.checking import Check, check_map
from hicarn_jax.inference.enhancer import Model, as_enhancer
from hicarn_jax.io.read import MapSource, open_map
from hicarn_jax.io.sources import labels_of, listed


class _Options(TypedDict, total=False):
    labels: Sequence[str] | None
    tracks: Tracks | None
    motifs: Source | None
    model: Model
    resolution: Length | None
    chroms: Chroms
    max_distance: Length | None
    holdout: float
    seed: int


@overload
def check(
    source: list[MapSource] | tuple[MapSource, ...],
    out: PathLike | None = None,
    **options: Unpack[_Options],
) -> list[Check]: ...
@overload
def check(source: MapSource, out: PathLike | None = None, **options: Unpack[_Options]) -> Check: ...
def check(
    source: MapSource | Sequence[MapSource],
    out: PathLike | None = None,
    *,
    labels: Sequence[str] | None = None,
    tracks: Tracks | None = None,
    motifs: Source | None = None,
    model: Model = DEFAULT_MODEL,
    resolution: Length | None = None,
    chroms: Chroms = None,
    max_distance: Length | None = None,
    holdout: float = 0.2,
    seed: int = 0,
) -> Check | list[Check]:
    """What a library shows, what more reads would, and whether enhancement helps it.

    Args:
        source: A map of raw counts, or a list of them.
        out: A folder for report.html, check.json and the tables.
        labels: A name for each map. By default its file's.
        tracks: CTCF and RAD21 peaks, as for `call_loops`, to forecast guided loops too.
        motifs: Stranded CTCF motifs, to go with the peaks.
        model: The enhancer to try.
        resolution: The bin size. By default each file's only one, or else 10 kb.
        chroms: Only these. For a file that does not name its chromosome, its name.
        max_distance: Use contacts closer than this. By default as `enhance` and `call_loops` do.
        holdout: The share of reads to hide from the enhancer.
        seed: Of hiding and thinning.

    Returns:
        The verdict, forecast, quality and scores; for a list of maps, a list of those.
    """
    if not 0.05 <= holdout <= 0.5:
        raise InputError(f"--holdout is a share from 0.05 to 0.5, not {holdout:g}.")
    sources, chroms = listed(source), chrom_names(chroms)
    if not sources:
        raise InputError("name a map to check, as in `hicarn check sample.mcool --out=check`.")
    names = labels_of(sources, labels)
    maps = [open_map(one, resolution, chroms) for one in sources]
    enhancer = as_enhancer(model)
    for contacts in maps:
        contacts.refuse_enhanced()
        contacts.select(chroms)
        enhancer.check_resolution(contacts.bins.resolution)
    guides = [Guide.read(tracks, motifs, contacts) for contacts in maps]
    with optional_folder(out, [contacts.path for contacts in maps]) as folder:
        checks = [
            check_map(contacts, name, enhancer, guide, chroms, max_distance, holdout, seed)
            for contacts, name, guide in zip(maps, names, guides, strict=True)
        ]
        if folder:
            _write(checks, folder)
    return checks[0] if sources[0] is source else checks


def _write(checks: list[Check], folder: Path) -> None:
    from hicarn_jax.report.check_page import check_page

    for name in ("forecast", "quality", "scores", "by_distance"):
        tables = [getattr(one, name).assign(map=one.label) for one in checks]
        write_tsv(pd.concat(tables), folder / f"{name}.tsv")
    records = [_record(one) for one in checks]
    write_json(records[0] if len(records) == 1 else {"maps": records}, folder / "check.json")
    check_page(checks).write(folder / "report.html")


def _record(check: Check) -> dict[str, Any]:
    record = {
        name: value for name, value in vars(check).items() if name not in ("excerpt", "decay")
    }
    return record | {"gain": check.gain._asdict()}

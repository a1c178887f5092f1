"""Compares two conditions at one depth, against what splits of a single map show."""

import dataclasses
import math
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from hicarn_jax.callers.loops.field import FALSE_DISCOVERY_RATE, Shape, check_fdr
from hicarn_jax.common.chroms import Chroms, chrom_names
from hicarn_jax.common.errors import InputError
from hicarn_jax.common.json_file import write_json
from hicarn_jax.common.output import PathLike, optional_folder
from hicarn_jax.common.spreadsheet import write_tsv
from hicarn_jax.conditions.differences import Differences, tested
from hicarn_jax.conditions.pairing import ChromosomeChanges, Pairing
from hicarn_jax.config import DEFAULT_MODEL
from hicarn_jax.contacts.chromosomes import each_chromosome, in_bins
from hicarn_jax.inference.enhancer import Enhancer, as_enhancer
from hicarn_jax.io.sources import labels_of, open_alike, unequal_depths
from hicarn_jax.methods.base import MIN_BINS
from hicarn_jax.training.checkpoint import Checkpoint

_WINDOW = 200_000
_NULL_BINS = 240_000  # to be split in all, so a small map is split more often
_SPLITS = (2, 12)


@dataclasses.dataclass(frozen=True)
class Comparison:
    """`loops` and `boundaries` list all that either map has; `differs` marks the changed ones.

    `a` and `b` are a loop's enrichment, or the log2 depth of a boundary's insulation valley.
    `depths` are in reads a pixel at 100 kb, before thinning.
    """

    loops: pd.DataFrame
    boundaries: pd.DataFrame
    summary: pd.DataFrame
    labels: list[str]
    depths: list[float]
    matched_depth: float
    model: str
    resolution: int
    splits: int
    fdr: float

    @property
    def verdict(self) -> str:
        loops, boundaries = (
            f"{table.differs.sum():,} of {len(table):,}" for table in (self.loops, self.boundaries)
        )
        return (
            f"{loops} loops and {boundaries} boundaries differ by more than splits of one map do."
        )


def compare(
    first: PathLike,
    second: PathLike,
    out: PathLike | None = None,
    *,
    model: PathLike | Checkpoint | Enhancer = DEFAULT_MODEL,
    labels: Sequence[str] | None = None,
    fdr: float = FALSE_DISCOVERY_RATE,
    splits: int | None = None,
    window: int | None = None,
    max_distance: int | None = None,
    resolution: int | None = None,
    chroms: Chroms = None,
    seed: int = 0,
) -> Comparison:
    """Thins the deeper of two raw maps to the other's depth, enhances both, and compares them.

    Their reads are also pooled and split at random, `splits` times. That gives pairs of the same
    depth which differ by chance alone, and so each change's q. `out` gets the tables, the
    changed features as BEDPE and BED, compare.json and report.html.
    """
    check_fdr(fdr)
    if splits is not None and splits < 1:
        raise InputError(f"--splits is 1 or more, not {splits}.")
    names = labels_of([first, second], labels)
    chroms = chrom_names(chroms)
    maps = open_alike([first, second], resolution, chroms)
    unequal_depths(maps)
    for one in maps:
        one.refuse_enhanced()
    bins, size = maps[0].bins, maps[0].bins.resolution
    shape = Shape.at(size)
    reach = in_bins("window", window, size, 4, _WINDOW)
    width = in_bins("max_distance", max_distance, size, shape.shortest + 1)
    length = sum(len(bins.spans[chrom]) for chrom in maps[0].select(chroms))
    splits = splits or int(np.clip(math.ceil(_NULL_BINS / length), *_SPLITS))
    with optional_folder(out, [one.path for one in maps]) as folder:
        enhancer = as_enhancer(model)
        enhancer.check_resolution(size)
        enhanced_width = max(width + shape.margin, 2 * reach + 1)
        pairing = Pairing(enhancer, bins, names, width, enhanced_width, reach, splits, seed)
        parts = list(
            each_chromosome(
                pairing.compare,
                maps,
                chroms,
                enhancer.context_width(enhanced_width),
                fewest_bins=MIN_BINS,
                raw=True,
                doing="Comparing",
            )
        )
        tables, chance = {}, {}
        for place, kind in enumerate(Differences._fields):
            scores = [one[place].score.to_numpy() for part in parts for one in part.by_chance]
            chance[kind] = np.concatenate(scores)
            table = pd.concat([part.observed[place] for part in parts], ignore_index=True)
            tables[kind] = tested(table, chance[kind], splits, fdr)
        *depths, matched = np.average(
            [p.depths for p in parts], 0, [p.bins for p in parts]
        ).tolist()
        result = Comparison(
            tables["loops"],
            tables["boundaries"],
            pd.DataFrame(_summary(kind, table) for kind, table in tables.items()),
            names,
            depths,
            matched,
            enhancer.checkpoint.name,
            size,
            splits,
            fdr,
        )
        if folder:
            _write(result, chance, parts, folder)
    return result


def _summary(kind: str, table: pd.DataFrame) -> dict[str, object]:
    changed = table.stronger_in[table.differs]
    return {
        "features": kind,
        "compared": len(table),
        "stronger_in_A": int((changed == "A").sum()),
        "stronger_in_B": int((changed == "B").sum()),
        "median_log2_change": table.log2_change.median() if len(table) else np.nan,
    }


def _write(
    result: Comparison, chance: dict[str, np.ndarray], parts: list[ChromosomeChanges], folder: Path
) -> None:
    from hicarn_jax.report.comparison_page import comparison_page

    excerpts = {}
    for kind, ending in zip(Differences._fields, ("bedpe", "bed"), strict=True):
        table = getattr(result, kind)
        write_tsv(table, folder / f"{kind}.tsv")
        changed = table[table.differs]
        track = changed.loc[:, :"a"].drop(columns="a")
        track = track.assign(name="stronger_in_" + changed.stronger_in, score=changed.log2_change)
        write_tsv(track, folder / f"changed_{kind}.{ending}", header=False)
        if len(changed):
            tops = (part.excerpts[kind] for part in parts if kind in part.excerpts)
            excerpts[kind] = max(tops, key=lambda top: top[0])[1]
    record = {k: value for k, value in vars(result).items() if k not in Differences._fields}
    write_json(record, folder / "compare.json")
    comparison_page(result, chance, excerpts).write(folder / "report.html")

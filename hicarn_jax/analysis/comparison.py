"""Compares two conditions at one depth, against what splits of a single map show."""

import dataclasses
import functools
import math
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from hicarn_jax.analysis.background import Background
from hicarn_jax.analysis.deviance import scored_pixels
from hicarn_jax.analysis.differences import Differences, differences
from hicarn_jax.analysis.genome import (
    Chroms,
    covered,
    each_chromosome,
    in_bins,
    labels_of,
    open_alike,
    unequal_depths,
)
from hicarn_jax.analysis.loop_caller import (
    FALSE_DISCOVERY_RATE,
    Shape,
    anchors,
    check_fdr,
    q_values,
)
from hicarn_jax.analysis.outputs import bedpe, intervals, optional_folder, write_json
from hicarn_jax.analysis.region import Excerpt
from hicarn_jax.checkpoint import Checkpoint
from hicarn_jax.common.errors import InputError
from hicarn_jax.common.output import PathLike
from hicarn_jax.common.spreadsheet import write_tsv
from hicarn_jax.config import DEFAULT_MODEL
from hicarn_jax.contacts.band import Band
from hicarn_jax.contacts.bins import Bins
from hicarn_jax.contacts.thin import chrom_rng, thin
from hicarn_jax.enhancer import Enhancer, as_enhancer
from hicarn_jax.methods.base import MIN_BINS

_WINDOW = 200_000
_NULL_BINS = 240_000  # to be split in all, so a small map is split more often
_SPLITS = (2, 12)
_USUAL_SHARE = 0.95
_LEAST_LOG2_CHANGE = 0.1
_PICTURE_MARGIN = 30  # bins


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


@dataclasses.dataclass(frozen=True)
class _Part:
    observed: Differences
    by_chance: list[Differences]
    depths: list[float]  # of A, of B, and matched
    bins: int
    excerpts: dict[str, tuple[float, Excerpt]]  # of each kind's largest score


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
        run = _Run(
            enhancer,
            bins,
            names,
            width,
            max(width + shape.margin, 2 * reach + 1),
            reach,
            splits,
            seed,
        )
        parts = list(
            each_chromosome(
                run.compare,
                maps,
                chroms,
                enhancer.context_width(run.enhanced_width),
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
            tables[kind] = _tested(table, chance[kind], splits, fdr)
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


@dataclasses.dataclass(frozen=True)
class _Run:
    enhancer: Enhancer
    bins: Bins
    labels: list[str]
    width: int
    enhanced_width: int
    window: int
    splits: int
    seed: int

    def compare(self, chrom: str, bands: list[Band]) -> _Part | None:
        shared = bands[0].mask & bands[1].mask
        if shared.sum() < MIN_BINS:
            return None
        first, stop = covered(Band(shared[:, None], self.bins.resolution))
        whole, rng = (
            [one.crop(first, stop) for one in bands],
            chrom_rng(self.seed, f"{chrom} compare"),
        )
        scored = scored_pixels(shared[first:stop], whole[0].width)
        reads = [float(one.counts.sum(where=scored, dtype=np.float64)) for one in whole]
        if not min(reads):
            return None
        # Each chromosome on its own, as the two may differ in copy number.
        a, b = (
            thin(one.counts, min(reads) / own, rng) for one, own in zip(whole, reads, strict=True)
        )
        matched = [Band(counts, self.bins.resolution) for counts in (a, b)]
        if not all(map(self.enhancer.can_enhance, matched)):
            return None
        good = np.logical_and(*(Background.of(one).well_covered for one in matched))
        measure = functools.partial(differences, good=good, width=self.width, window=self.window)
        enhanced, pooled = self._enhanced(a, b), a + b
        halves = (thin(pooled, 0.5, rng) for _ in range(self.splits))
        by_chance = [measure(self._enhanced(half, pooled - half)) for half in halves]
        found = measure(enhanced)
        return _Part(
            self._placed(found, chrom, first),
            by_chance,
            [one.depth for one in (*whole, matched[0])],
            int(shared.sum()),
            self._excerpts(found, chrom, first, enhanced),
        )

    def _enhanced(self, first: np.ndarray, second: np.ndarray) -> tuple[Band, Band]:
        a, b = (Band(counts, self.bins.resolution) for counts in (first, second))
        return self.enhancer(a, self.enhanced_width), self.enhancer(b, self.enhanced_width)

    def _placed(self, found: Differences, chrom: str, first: int) -> Differences:
        at = found.boundaries.bin.to_numpy() + first
        places = (
            bedpe(self.bins, chrom, anchors(found.loops) + first),
            intervals(self.bins, chrom, at, at + 1),
        )
        return Differences(
            *(
                place.join(table.loc[:, "a":].reset_index(drop=True))
                for place, table in zip(places, found, strict=True)
            )
        )

    def _excerpts(
        self, found: Differences, chrom: str, first: int, enhanced: tuple[Band, Band]
    ) -> dict[str, tuple[float, Excerpt]]:
        excerpts, bands = {}, dict(zip(self.labels, enhanced, strict=True))
        for kind, table in found._asdict().items():
            if len(table):
                top = table.iloc[table.score.abs().argmax()]
                ends = top.filter(like="bin").astype(int)
                margin = _PICTURE_MARGIN + self.window * (kind == "boundaries")
                rows = range(ends.min() - margin, ends.max() + margin + 1)
                excerpts[kind] = abs(top.score), Excerpt.at(chrom, first, bands, rows)
        return excerpts


def _tested(table: pd.DataFrame, chance: np.ndarray, splits: int, fdr: float) -> pd.DataFrame:
    sizes = table.score.abs().sort_values(ascending=False)
    as_large = len(chance) - np.sort(np.abs(chance)).searchsorted(sizes.to_numpy())
    # One more than were seen, since a few splits cannot show that the number is zero.
    table = table.assign(q=pd.Series(q_values((as_large + 1) / splits), sizes.index, float))
    # Among many true changes, the rate alone would let through some that any split shows.
    usual = np.quantile(np.abs(chance), _USUAL_SHARE) if len(chance) else 0
    clear = (table.score.abs() > usual) & (table.log2_change.abs() >= _LEAST_LOG2_CHANGE)
    stronger = np.where(table.score > 0, "B", "A")
    return table.assign(stronger_in=stronger, differs=clear & (table.q <= fdr))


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
    result: Comparison, chance: dict[str, np.ndarray], parts: list[_Part], folder: Path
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

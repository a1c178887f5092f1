"""Tests enhancement on a map's own held-out reads, for those who have no deep map."""

import dataclasses
import functools
import math

import numpy as np
import pandas as pd

from hicarn_jax.common.chroms import Chroms, chrom_names
from hicarn_jax.common.errors import InputError
from hicarn_jax.common.json_file import write_json
from hicarn_jax.common.output import PathLike, optional_folder
from hicarn_jax.common.spreadsheet import write_tsv
from hicarn_jax.config import DEFAULT_MODEL
from hicarn_jax.contacts.band import Band
from hicarn_jax.contacts.chromosomes import each_chromosome
from hicarn_jax.contacts.hidden_reads import (
    FIRST_DIAGONAL,
    block_sums,
    hidden_deviance,
    scored_pixels,
    split_reads,
)
from hicarn_jax.contacts.region import Excerpt
from hicarn_jax.contacts.scatter import map_scatter
from hicarn_jax.contacts.thin import chrom_rng
from hicarn_jax.evaluation.smoother import best_sigmas, smooth
from hicarn_jax.evaluation.verdict import PREDICTORS, Gain, Tally, judge
from hicarn_jax.inference.enhancer import Enhancer, as_enhancer, band_width, enhanced_distance
from hicarn_jax.io.read import open_map
from hicarn_jax.methods.base import MIN_BINS
from hicarn_jax.training.checkpoint import Checkpoint

_RANGE_EDGES = (100_000, 500_000)
_ENOUGH_BINS = 150_000  # a smaller map is split several times, for a steadier figure
_MOST_SPLITS = 5


@dataclasses.dataclass(frozen=True)
class Check:
    """A gain of 9 means: as close to the true rates as a raw map with 9 times the reads.

    The tables have a row for each of raw, smoother and model.
    """

    verdict: str
    helps: bool
    beats_smoother: bool
    gain: Gain
    model: str
    resolution: int
    depth: float  # reads a pixel at 100 kb
    holdout: float
    scores: pd.DataFrame  # overall (chrom is "all"), then for each chromosome
    by_distance: pd.DataFrame
    excerpt: Excerpt = dataclasses.field(repr=False)


@dataclasses.dataclass(frozen=True)
class _Trial:
    chrom: str
    tally: Tally
    depth: float
    bins: int
    excerpt: Excerpt


def check(
    source: PathLike,
    out: PathLike | None = None,
    *,
    model: PathLike | Checkpoint | Enhancer = DEFAULT_MODEL,
    resolution: int | None = None,
    chroms: Chroms = None,
    max_distance: int | None = None,
    holdout: float = 0.2,
    seed: int = 0,
) -> Check:
    """Hides a share `holdout` of the reads, enhances the rest, and scores the prediction.

    The folder `out` gets check.json, scores.tsv, by_distance.tsv and report.html.
    """
    if not 0.05 <= holdout <= 0.5:
        raise InputError(f"--holdout is a share from 0.05 to 0.5, not {holdout:g}.")
    chroms = chrom_names(chroms)
    contacts = open_map(source, resolution, chroms)
    contacts.refuse_enhanced()
    size = contacts.bins.resolution
    enhancer = as_enhancer(model)
    enhancer.check_resolution(size)
    longest = max(len(contacts.bins.spans[chrom]) for chrom in contacts.select(chroms))
    width = max(
        band_width(enhanced_distance(max_distance, size), size, longest), FIRST_DIAGONAL + 1
    )
    scatter = map_scatter(contacts)
    inner = {edge // size for edge in _RANGE_EDGES if FIRST_DIAGONAL < edge // size < width}
    ranges = np.array(sorted({FIRST_DIAGONAL, *inner, width}))
    length = sum(len(contacts.bins.spans[chrom]) for chrom in contacts.select(chroms))
    splits = min(math.ceil(_ENOUGH_BINS / length), _MOST_SPLITS, int(1 / holdout))
    with optional_folder(out, [contacts.path]) as folder:
        trials = list(
            each_chromosome(
                functools.partial(
                    _try_chromosome, enhancer, ranges, holdout, splits, seed, scatter
                ),
                [contacts],
                chroms,
                enhancer.context_width(width),
                fewest_bins=MIN_BINS,
                raw=True,
                doing="Checking",
            )
        )
        result = _summary(trials, enhancer.checkpoint.name, ranges * size, size, holdout, scatter)
        if folder:
            from hicarn_jax.report.check_page import check_page

            record = {name: value for name, value in vars(result).items() if name != "excerpt"}
            write_json({**record, "gain": result.gain._asdict()}, folder / "check.json")
            write_tsv(result.scores, folder / "scores.tsv")
            write_tsv(result.by_distance, folder / "by_distance.tsv")
            check_page(result, contacts.path.name).write(folder / "report.html")
    return result


def _try_chromosome(
    enhancer: Enhancer,
    ranges: np.ndarray,
    holdout: float,
    splits: int,
    seed: int,
    scatter: float,
    chrom: str,
    bands: list[Band],
) -> _Trial | None:
    first, stop = bands[0].covered
    band, width, rng = (
        bands[0].crop(first, stop),
        int(ranges[-1]),
        chrom_rng(seed, f"{chrom} check"),
    )
    bins = int(np.count_nonzero(band.mask))
    scored = scored_pixels(band.mask, width)
    unused, tallies, sigmas = band, [], None
    for split in range(splits):
        # No read is held out twice.
        part, unused = split_reads(unused, min(holdout / (1 - split * holdout), 1), rng, scatter)
        hidden = part.counts / scatter
        seen = Band((band.counts - part.counts) / scatter, band.resolution)
        if not enhancer.can_enhance(seen):
            return None
        raw = Band(seen.counts[:, :width], band.resolution)
        sigmas = sigmas or best_sigmas(raw)
        maps = dict(zip(PREDICTORS, (raw, smooth(raw, sigmas), enhancer(seen, width)), strict=True))
        tallies.append(_tally(maps, hidden[:, :width], scored, ranges, holdout))
    excerpt = Excerpt.fullest(chrom, first, maps)
    return _Trial(chrom, Tally.mean(tallies), band.depth, bins, excerpt)


def _tally(
    maps: dict[str, Band],
    hidden: np.ndarray,
    scored: np.ndarray,
    ranges: np.ndarray,
    holdout: float,
) -> Tally:
    def sums(values: np.ndarray) -> np.ndarray:
        return block_sums(np.add.reduceat(values * scored, ranges[:-1], axis=1))

    scale = holdout / (1 - holdout)
    # The held-out reads' own Poisson variance is taken off, which leaves the predictor's error.
    target, its_noise = hidden / scale, sums(hidden) / scale**2
    noise = sums(maps["raw"].counts + hidden) * (1 - holdout)
    errors = [
        noise if name == "raw" else sums((band.counts - target) ** 2) - its_noise
        for name, band in maps.items()
    ]
    deviances = [sums(hidden_deviance(hidden, band.counts, holdout)) for band in maps.values()]
    return Tally(sums(np.float32(1) * scored), np.stack(errors, -1), np.stack(deviances, -1))


def _summary(
    trials: list[_Trial],
    model: str,
    ranges: np.ndarray,
    resolution: int,
    holdout: float,
    scatter: float,
) -> Check:
    whole = Tally.joined([trial.tally for trial in trials])
    tallies = [("all", whole), *((trial.chrom, trial.tally) for trial in trials)]
    scores = [
        {"chrom": chrom, **row} for chrom, tally in tallies for row in tally.rows(1 - holdout)
    ]
    by_distance = [
        {"from_bp": ranges[index], "to_bp": ranges[index + 1], **row}
        for index in range(len(ranges) - 1)
        for row in whole.of_range(index).rows(1 - holdout)
    ]
    verdict = judge(whole, 1 - holdout, scatter)
    tables = [pd.DataFrame(rows) for rows in (scores, by_distance)]
    if np.isnan(verdict.gain.estimate):
        tables = [table.assign(gain=np.nan, gain_low=np.nan, gain_high=np.nan) for table in tables]
    return Check(
        verdict.text,
        verdict.helps,
        verdict.beats_smoother,
        verdict.gain,
        model,
        resolution,
        float(np.average([t.depth for t in trials], weights=[t.bins for t in trials])),
        holdout,
        tables[0],
        tables[1],
        max(trials, key=lambda trial: trial.bins).excerpt,
    )

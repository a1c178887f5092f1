"""All that `check` finds out about one library, and its verdict on each use."""

import dataclasses

import numpy as np
import pandas as pd

from hicarn_jax.callers.loops.guide import Guide
from hicarn_jax.common.chroms import Chroms
from hicarn_jax.common.lengths import Length
from hicarn_jax.contacts.band import Band
from hicarn_jax.contacts.chromosomes import each_chromosome
from hicarn_jax.contacts.contact_map import ContactMap
from hicarn_jax.contacts.hidden_reads import FIRST_DIAGONAL
from hicarn_jax.contacts.hot_pixels import tamed
from hicarn_jax.contacts.region import Excerpt
from hicarn_jax.contacts.scatter import map_scatter
from hicarn_jax.contacts.thin import chrom_rng
from hicarn_jax.evaluation.census import KINDS, Census
from hicarn_jax.evaluation.forecast import READS_FACTORS, Growth, nominal_depth
from hicarn_jax.evaluation.gain import Gain, Tally, verdict_on_pixels
from hicarn_jax.evaluation.quality import Coverage, Quality
from hicarn_jax.evaluation.trial import Trial
from hicarn_jax.evaluation.verdict import verdict_on_boundaries, verdict_on_loops
from hicarn_jax.inference.enhancer import Enhancer, band_width, enhanced_distance
from hicarn_jax.methods.base import MIN_BINS


@dataclasses.dataclass(frozen=True)
class Check:
    """What one library shows, and what more reads would.

    Attributes:
        label: The map's name.
        verdict: A line each on the look of the map, its boundaries and its loops.
        forecast: For each `reads_factor`, the `loops` and `boundaries` to expect, with tracks the
            `guided_loops` too, each with its 90% interval; and the `finest_bin` that is useful.
        thinned: The same counts, measured on shares of the reads, and the share of the map's
            boundaries that each still finds.
        quality: One row of the library's plain figures.
        helps: Whether enhancement brings the average pixel nearer its true rate.
        beats_smoother: Whether it does that better than a plain smoother.
        gain: The times the reads that would bring a raw map's average pixel as near.
        model: The enhancer that was tried.
        resolution: The bin size.
        depth: The mean count between mappable bins 100 kb apart.
        holdout: The share of reads that were hidden.
        scores: Deviance and gain of raw, smoother and model: overall, then for each chromosome.
        by_distance: The same for ranges of separation.
    """

    label: str
    verdict: str
    forecast: pd.DataFrame
    thinned: pd.DataFrame
    quality: pd.DataFrame
    helps: bool
    beats_smoother: bool
    gain: Gain
    model: str
    resolution: int
    depth: float
    holdout: float
    scores: pd.DataFrame
    by_distance: pd.DataFrame
    decay: np.ndarray = dataclasses.field(repr=False)
    excerpt: Excerpt = dataclasses.field(repr=False)


@dataclasses.dataclass(frozen=True)
class _Chromosome:
    name: str
    bins: int
    depth: float
    coverage: Coverage
    tally: Tally
    excerpt: Excerpt


def check_map(
    contacts: ContactMap,
    label: str,
    enhancer: Enhancer,
    guide: Guide,
    chroms: Chroms,
    max_distance: Length | None,
    holdout: float,
    seed: int,
) -> Check:
    size, scatter = contacts.bins.resolution, map_scatter(contacts)
    lengths = [len(contacts.bins.spans[chrom]) for chrom in contacts.select(chroms)]
    width = band_width(enhanced_distance(max_distance, size), size, max(lengths))
    width = max(width, FIRST_DIAGONAL + 1)
    trial = Trial.plan(enhancer, width, size, sum(lengths), holdout, scatter)

    def work(chrom: str, bands: list[Band]) -> _Chromosome | None:
        first, stop = bands[0].covered
        band = tamed(bands[0]).crop(first, stop)
        if not (tried := trial.run(band, chrom_rng(seed, f"{chrom} check"))):
            return None
        coverage, excerpt = Coverage.of(bands[0], band), Excerpt.fullest(chrom, first, tried[1])
        return _Chromosome(chrom, int(band.mask.sum()), band.depth, coverage, tried[0], excerpt)

    parts = list(
        each_chromosome(
            work,
            [contacts],
            chroms,
            enhancer.context_width(width),
            fewest_bins=MIN_BINS,
            raw=True,
            as_stored=True,
            doing="Checking",
        )
    )
    bins = [part.bins for part in parts]
    depth = float(np.average([part.depth for part in parts], weights=bins))
    quality = Quality.of(contacts, contacts.select(chroms), [p.coverage for p in parts], scatter)
    census = Census.of(contacts, [part.name for part in parts], max_distance, guide)
    forecast = _forecast(census, quality, sum(bins) * size / 1e6, depth / scatter, bool(guide))
    thinned = census.thinned(contacts, max_distance, guide, seed)
    whole = Tally.joined([part.tally for part in parts])
    look = verdict_on_pixels(whole, 1 - holdout, scatter)
    lines = {
        "The look of the map": look.text,
        "Boundaries": verdict_on_boundaries(forecast, thinned),
        "Loops": verdict_on_loops(forecast, census, size),
    }
    scores, by_distance = _score_tables(whole, parts, trial, size, np.isnan(look.gain.estimate))
    return Check(
        label=label,
        verdict="\n".join(f"{use}: {text}" for use, text in lines.items()),
        forecast=forecast,
        thinned=thinned if guide else thinned.drop(columns="guided_loops"),
        quality=pd.DataFrame([{"resolution": size, "depth": depth, **quality.figures()}]),
        helps=look.helps,
        beats_smoother=look.beats_smoother,
        gain=look.gain,
        model=enhancer.checkpoint.name,
        resolution=size,
        depth=depth,
        holdout=holdout,
        scores=scores,
        by_distance=by_distance,
        decay=quality.decay,
        excerpt=max(parts, key=lambda part: part.bins).excerpt,
    )


def _forecast(
    census: Census, quality: Quality, megabases: float, depth: float, guided: bool
) -> pd.DataFrame:
    table = pd.DataFrame({"reads_factor": READS_FACTORS})
    for kind in (kind for kind in KINDS if guided or kind != "guided_loops"):
        # Peaks that the reads disown leave the calls as they are.
        curve = Growth.shipped(kind if census.prior_weight else kind.removeprefix("guided_"))
        table[[kind, f"{kind}_low", f"{kind}_high"]] = curve.forecast(
            census.counts[kind].sum(),
            megabases,
            nominal_depth(kind, depth, quality.resolution),
            1 if kind == "boundaries" else census.level,
        )
    return table.assign(finest_bin=[quality.finest_bin(factor) for factor in READS_FACTORS])


def _score_tables(
    whole: Tally, parts: list[_Chromosome], trial: Trial, resolution: int, withheld: bool
) -> list[pd.DataFrame]:
    kept, edges = 1 - trial.holdout, trial.ranges * resolution
    tallies = [("all", whole), *((part.name, part.tally) for part in parts)]
    scores = [{"chrom": chrom, **row} for chrom, tally in tallies for row in tally.rows(kept)]
    by_distance = [
        {"from_bp": edges[index], "to_bp": edges[index + 1], **row}
        for index in range(len(edges) - 1)
        for row in whole.of_range(index).rows(kept)
    ]
    blank = dict.fromkeys(("gain", "gain_low", "gain_high") if withheld else (), np.nan)
    return [pd.DataFrame(rows).assign(**blank) for rows in (scores, by_distance)]

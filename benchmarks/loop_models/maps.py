"""The maps that the loop networks learn from: real ones thinned and rebinned, and simulated ones.

Chromosomes 21 and 22, NHEK, hic/test and the zygotes are never read.
"""

import dataclasses
import functools
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.ndimage import grey_opening

from benchmarks.common import data_dir
from hicarn_jax import open_map
from hicarn_jax.callers.loops.field import MARGIN
from hicarn_jax.common.arrays import ratio
from hicarn_jax.common.intervals import read_loops
from hicarn_jax.contacts.band import Band, outer, partners, to_pixels
from hicarn_jax.contacts.coarsening import coarser_band
from hicarn_jax.contacts.expected import Expected
from hicarn_jax.contacts.thin import thin
from hicarn_jax.contacts.windows import blurred
from hicarn_jax.methods.multiscale.singletons import with_singletons
from hicarn_jax.simulation.chromosome import simulate_chromosome

LINES = ("GM12878", "K562", "HeLa", "HUVEC", "HMEC", "KBM7")
REACH = 2_000_000

_FINE = 5000
_SIMULATED_BINS = 2500
_SHALLOWEST = 0.12  # at 10 kb


class Unseen(NamedTuple):
    """The deep map's other reads, scaled to the example's depth, at which each is worth `unit`."""

    counts: np.ndarray
    unit: float


@dataclasses.dataclass(frozen=True)
class Example:
    """`loops` has both anchors, in base pairs from the band's start: from `start` of `chrom`."""

    band: Band
    loops: np.ndarray
    source: str
    chrom: str = ""
    start: int = 0
    unseen: Unseen | None = None
    spoiled: bool = False
    mirrored: bool = False

    @property
    def width(self) -> int:
        return REACH // self.band.resolution


@functools.cache
def listed(name: str) -> pd.DataFrame:
    return read_loops(data_dir() / "hic" / "lists" / f"{name}.bedpe.gz")


def listed_loops(name: str, chrom: str) -> np.ndarray:
    own = listed(name)[listed(name).chrom1 == chrom]
    return own[["start1", "end1", "start2", "end2"]].to_numpy().reshape(-1, 2, 2).mean(axis=2)


def real_maps(rng: np.random.Generator) -> Iterator[Example]:
    """Each chromosome at several depths and bin sizes."""
    for line, draws in (("GM12878", 6), ("K562", 2)):
        contacts = open_map(data_dir() / "hic" / "train25kb" / f"{line}.cool")
        for chrom in contacts.bins.sizes:
            deep = contacts.band(chrom, REACH // 25_000 + 2 * MARGIN + 2)
            loops, fine = listed_loops(f"{line}_loops_hg19", chrom), _in_fine_bins(deep, chrom)
            for shift in (0, 1):
                rates = coarser_band(Band(fine.counts[shift:], _FINE), 2)
                for share in _shares(rates, 0.5, 1.5 * draws, rng):
                    own, start = rates.counts * share * _uneven(rates, rng), shift * _FINE
                    unseen = Unseen(own, share * (10_000 / deep.resolution) ** 2)
                    yield Example(
                        _drawn(own, 10_000, rng), loops - start, line, chrom, start, unseen
                    )
            for kind, free in _without_loops(rates).items():
                for share in _shares(rates, 0.5, 4, rng):
                    reads = _drawn(free * share * _uneven(rates, rng), 10_000, rng)
                    yield Example(reads, loops[:0], kind, chrom)
            for band, count in ((deep, 2 * draws), (coarser_band(deep, 2), draws / 2)):
                for share in _shares(band, 1, count, rng):
                    thinned, unseen = _thinned(band, share, rng)
                    yield Example(thinned, loops, line, chrom, 0, unseen)
    # The unknown line's dots lie at GM12878's listed loops.
    for name in ("GM12878_chr10_shallow", "unknown_chr1", "unknown_five_ends"):
        contacts = open_map(data_dir() / "hic" / "train" / f"{name}.cool")
        for piece in contacts.bins.sizes:
            chrom, start = piece.split("_")[0], int(piece.split("_")[1])
            band = with_singletons(contacts.band(piece, REACH // 10_000 + MARGIN), rng)
            loops = listed_loops("GM12878_loops_hg19", chrom) - start
            for share in _shares(band, 1, 12, rng):
                thinned, unseen = _thinned(band, share, rng)
                yield Example(thinned, loops, name.split("_")[0], chrom, start, unseen)


def simulated_maps(rng: np.random.Generator, count: int) -> Iterator[Example]:
    """Sharp domains with and without dots, which teach that a corner is not a loop."""
    for _ in range(count):
        size = int(rng.choice([10_000, 10_000, 10_000, 25_000]))
        depth = _SHALLOWEST * 3000 ** rng.random() ** 1.8 * (size / 10_000) ** 2
        plain = rng.random() < 0.35
        per_mb = 0 if plain or rng.random() < 0.5 else rng.uniform(1.5, 4)
        truth = simulate_chromosome(
            _SIMULATED_BINS, rng, depth=depth, resolution=size, loops_per_mb=per_mb
        )
        rates, loops = (
            _plain_map(_SIMULATED_BINS, depth, rng) if plain else (truth.rates.counts, truth.loops)
        )
        kind = "plain" if plain else "nested"
        yield Example(_drawn(rates, size, rng), (loops + 0.5) * size, kind, unseen=Unseen(rates, 0))


def domain_maps(rng: np.random.Generator) -> Iterator[Example]:
    """Single deep domains at 10 kb. They show the shape of dots, but no loop's outside."""
    for name in ("GM12878_chr15_domains", "GM12878_chr1_domains", "K562_chr1_domains"):
        contacts = open_map(data_dir() / "hic" / "train" / f"{name}.cool")
        for piece in (piece for piece, size in contacts.bins.sizes.items() if size > 600_000):
            (chrom, start, _), band = piece.split("_"), contacts.band(piece, REACH // 10_000)
            for share in _shares(band, 0.25, 4, rng):
                thinned, unseen = _thinned(band, share, rng)
                yield Example(
                    thinned, np.zeros((0, 2)), name.split("_")[0], chrom, int(start), unseen
                )


def varied(example: Example, rng: np.random.Generator) -> Example:
    """Sometimes with the streaks of repeats, or with its reads in clumps; and either way round."""
    band = example.band
    if rng.random() < 0.4:
        band = _with_repeats(band, rng)
    if rng.random() < 0.35 and band.counts[:, 10].mean() < 1:
        band = _in_clumps(band, rng)
    example = dataclasses.replace(example, band=band, unseen=None, spoiled=band is not example.band)
    if rng.random() < 0.5:
        return example
    loops = len(band) * band.resolution - example.loops[:, ::-1]
    return dataclasses.replace(example, band=band.mirrored(), loops=loops, mirrored=True)


def _shares(band: Band, most: float, count: float, rng: np.random.Generator) -> np.ndarray:
    """Spread evenly over the logarithm of depth."""
    least = _SHALLOWEST * (band.resolution / 10_000) ** 2 / band.depth
    steps = (np.arange(round(count)) + rng.random(round(count))) / round(count)
    return least * (most / least) ** steps


def _drawn(rates: np.ndarray, size: int, rng: np.random.Generator) -> Band:
    return Band(rng.poisson(rates[:, : REACH // size + MARGIN]).astype(np.float32), size)


def _thinned(band: Band, share: float, rng: np.random.Generator) -> tuple[Band, Unseen]:
    counts, unit = band.counts[:, : REACH // band.resolution + MARGIN], share / (1 - share)
    kept = thin(counts, share, rng)
    return Band(kept, band.resolution), Unseen((counts - kept) * unit, unit)


def _uneven(band: Band, rng: np.random.Generator) -> np.ndarray:
    """Finer bins differ more in coverage."""
    factors = rng.lognormal(0, rng.uniform(0.1, 0.25), len(band))
    return outer(factors.astype(np.float32), band.width)


def _in_fine_bins(deep: Band, chrom: str) -> Band:
    """Each pixel's reads, shared among its parts: smoothly, and more at any line's loops."""
    factor, fit = deep.resolution // _FINE, Expected.of(deep)
    width = (deep.width - 1) * factor
    rows = np.arange(len(deep) * factor)[:, None]
    parents = rows // factor * deep.width + (rows % factor + np.arange(width)) // factor
    known = np.maximum(np.arange(deep.width), 0.33)
    logs = np.interp(np.log(np.arange(width) / factor + 0.02), np.log(known), np.log(fit.decay))
    expected = outer(np.repeat(fit.coverage, factor), width) * np.exp(logs).astype(np.float32)
    loops = np.vstack([listed_loops(f"{line}_loops_hg19", chrom) for line in LINES]) // _FINE
    marks, (first, second) = np.zeros_like(expected), loops[np.diff(loops)[:, 0] < width].T
    marks[first.astype(int), (second - first).astype(int)] = 1

    def shared(weights: np.ndarray) -> np.ndarray:
        sums = np.bincount(parents.ravel(), weights.ravel(), deep.counts.size)
        return weights * ratio(deep.counts.ravel(), sums).astype(np.float32)[parents]

    def level(rates: np.ndarray, sigma: float) -> np.ndarray:
        return ratio(blurred(rates, sigma), blurred(expected, sigma)) + 1e-3

    rates = shared(expected * level(shared(expected), 2.5))
    # Only what the deep map shows is sharpened, so that a list cannot put a dot in the map.
    excess = np.clip(level(rates, 2) / level(rates, 8) - 1, 0, 1)
    bells = np.minimum(blurred(marks, 1.3) * 2 * np.pi * 1.3**2, 1)
    return Band(shared(expected * level(rates, 1.5) * (1 + 1.5 * excess * bells)), _FINE)


def _without_loops(rates: Band) -> dict[str, np.ndarray]:
    """A real map with only its dots erased, and one blurred as if it had no cohesin."""
    expected = Expected.of(rates).pixels()
    fine, coarse = (ratio(blurred(rates.counts, s), blurred(expected, s)) for s in (1, 8))
    # An opening keeps whatever a line of 11 pixels fits under: stripes and corners.
    lines = np.ones((1, 11)), np.eye(11)[::-1]
    opened = np.maximum(*(grey_opening(fine, footprint=line) for line in lines))
    return {"erased": expected * opened, "blurred": expected * coarse}


def _plain_map(length: int, depth: float, rng: np.random.Generator) -> tuple[np.ndarray, ...]:
    """A power law, perhaps blocks, and dots of any size that need not be at their corners."""
    width = REACH // 10_000 + MARGIN
    edges = np.cumsum(rng.integers(15, rng.integers(30, 120), length))
    edges = edges[edges < length]
    block = edges.searchsorted(np.arange(length), "right") + 1
    contrast = rng.uniform(1.3, 3) if rng.random() < 0.7 else 1
    shape = np.where(block[:, None] == partners(block, width), contrast**0.5, contrast**-0.5)
    firsts = rng.integers(0, length - width, rng.choice([0, 0, 25, 50]))
    anywhere = np.column_stack([firsts, firsts + rng.integers(8, width - MARGIN, len(firsts))])
    corners = np.column_stack([edges[:-1], edges[1:] - 1])
    loops = np.vstack([anywhere, corners[rng.random(len(corners)) < len(firsts) / 100]])
    sigma, separation = rng.uniform(0.55, 1.6), np.arange(width)
    for first, second in loops:
        rows = np.arange(max(first - 6, 0), min(first + 7, length))[:, None]
        squares = (rows - first) ** 2 + (rows + separation - second) ** 2
        shape[rows[:, 0]] *= 1 + rng.lognormal(1.1, 0.4) * np.exp(-squares / (2 * sigma**2))
    coverage = rng.lognormal(0, rng.choice([0, 0.2]), length)
    decay = depth * (11 / (separation + 1)) ** rng.uniform(0.8, 1.5)
    return shape * outer(coverage, width) * decay, loops


def _with_repeats(band: Band, rng: np.random.Generator) -> Band:
    """Reads of one copy of a repeat, mapped to another: a piece of the diagonal, out of place."""
    counts, near = band.counts.copy(), band.counts[band.mask].mean(axis=0)
    kept = np.ones(len(band))
    for _ in range(rng.poisson(len(band) / 400)):
        size, apart = rng.integers(2, 16), rng.integers(8, band.width - 22)
        if len(band) <= apart + size:
            continue
        first = rng.integers(len(band) - apart - size)
        down, right = np.mgrid[:size, :size]
        off_line = abs(down - (right if rng.random() < 0.5 else size - 1 - right))
        patchy = np.outer(*rng.lognormal(-0.5, 1, (2, size)))
        rates = np.exp(rng.uniform(np.log(0.01), np.log(0.4))) * near[off_line] * patchy
        inside = (apart + right > down) & band.mask[first + down] & band.mask[first + apart + right]
        counts[first + down, apart + right - down] += rng.poisson(rates * inside)
        for copy in (first, first + apart):
            kept[copy : copy + size] = rng.uniform(0.05, 1, size) ** rng.choice([0.2, 1])
    return Band(thin(counts, outer(kept, band.width), rng), band.resolution)


def _in_clumps(band: Band, rng: np.random.Generator) -> Band:
    """As in pooled single nuclei: one contact gives many reads, some in the pixels beside it."""
    row, column, value = to_pixels(band.counts)
    ends = np.repeat(np.stack([row, column]), value.astype(int), axis=1)
    # One cell's contact brings its neighbours together, and then each read is duplicated.
    for blob, spill in ((rng.uniform(-1.5, 0.3), rng.uniform(0.3, 2)), (rng.uniform(-1, 0.6), 0)):
        sizes = np.ceil(rng.lognormal(blob, rng.uniform(0.4, 1.1), ends.shape[1])).astype(int)
        copies = np.repeat(ends, sizes - 1, axis=1)
        copies += np.rint(rng.normal(0, spill, copies.shape)).astype(int)
        ends = np.sort(np.hstack([ends, copies]), axis=0)
    row, column = ends[:, (ends[0] >= 0) & (ends[1] < len(band)) & (ends[1] - ends[0] < band.width)]
    counts = np.bincount(row * (band.width - 1) + column, minlength=band.counts.size)
    counts = counts.reshape(band.counts.shape) * outer(band.mask, band.width)
    return Band(counts.astype(np.float32), band.resolution)

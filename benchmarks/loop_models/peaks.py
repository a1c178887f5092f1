"""Trains the prior on six cell lines' listed loops, with their own peaks and with each other's."""

import functools

import numpy as np
import pandas as pd
from scipy.spatial import KDTree

from benchmarks.common import data_dir
from benchmarks.loop_models.fitting import fit_odds
from benchmarks.loop_models.maps import LINES, Example, listed_loops
from hicarn_jax.callers.loops.guide import Guide
from hicarn_jax.callers.loops.network import Layers
from hicarn_jax.callers.loops.prior import TRACKS, Pairs, Sites, peaks_per_mb
from hicarn_jax.common.tracks.builds import build_sizes
from hicarn_jax.common.tracks.reading import read_sites

CHROMS = tuple(f"chr{name}" for name in (*range(1, 21), "X"))

_WITH_PEAKS = ("GM12878", "K562", "HeLa", "HUVEC", "HCT116", "MCF7", "MCF10A")
_OWN_SHARE = 0.65
_NEAR = 17_500
_NEGATIVE_SHARE = 0.05


@functools.cache
def line_peaks(line: str) -> dict[str, pd.DataFrame]:
    folder = data_dir() / "epigenome"
    files = {track: sorted((folder / line / "peaks").glob(f"{track}.*")) for track in TRACKS}
    motifs = folder / "annotation" / "hg19.ctcf_motifs.bed.gz"
    sizes = {chrom: build_sizes("hg19")[chrom] for chrom in CHROMS}
    return read_sites({track: own for track, own in files.items() if own}, sizes, motifs=motifs)


def some_guide(line: str, chrom: str, rng: np.random.Generator) -> Guide:
    """Peaks as a user might have them: perhaps of other cells, fewer, unranked or unstranded."""
    own = line in _WITH_PEAKS and rng.random() < _OWN_SHARE
    name = line if own else str(rng.choice(_WITH_PEAKS))
    tracks = {track: table[table.chrom == chrom] for track, table in line_peaks(name).items()}
    if len(tracks) == 2 and rng.random() < 0.45:
        del tracks["RAD21" if rng.random() < 0.8 else "CTCF"]
    stranded, densities = rng.random() < 0.45, {}
    for track, table in tracks.items():
        weakest = max(rng.uniform(-0.8, 0.6), 0)
        table = table[table.strength > weakest]
        densities[track] = peaks_per_mb(line_peaks(name)[track]) * (1 - weakest)
        strength = (table.strength - weakest) / (1 - weakest) if rng.random() < 0.93 else 0.5
        tracks[track] = table.assign(strength=strength, strand=table.strand if stranded else ".")
    return Guide({chrom: tracks}, densities)


def some_pairs(example: Example, rng: np.random.Generator) -> Pairs:
    """From `some_guide`, in the example's own positions."""
    if not example.chrom:
        return _made_up_pairs(example, rng)
    line = example.source if example.source in LINES else LINES[0]
    pairs = some_guide(line, example.chrom, rng).pairs(example.chrom, example.start)
    assert pairs
    end = len(example.band) * example.band.resolution
    return pairs._replace(positions=end - pairs.positions[:, ::-1]) if example.mirrored else pairs


def _made_up_pairs(example: Example, rng: np.random.Generator) -> Pairs:
    """For a simulated map: strong peaks at most anchors, among weaker ones anywhere."""
    size, ends = len(example.band) * example.band.resolution, np.unique(example.loops)
    ends = ends[rng.random(len(ends)) < rng.uniform(0.7, 1)]
    others = rng.uniform(0, size, int(size * rng.uniform(1e-6, 15e-6)))
    signal = rng.random(len(ends) + len(others))
    signal[: len(ends)] += rng.uniform(0.3, 1)
    summits = np.append(ends + rng.uniform(-4000, 4000, len(ends)), others).astype(int)
    peaks = pd.DataFrame({"chrom": "", "summit": summits, "strand": "."})
    pairs = Guide.of({"CTCF": peaks.assign(strength=pd.Series(signal).rank(pct=True))}).pairs("")
    assert pairs
    return pairs


def train_prior(rng: np.random.Generator, chroms: tuple[str, ...] = CHROMS) -> Layers:
    parts = []
    for line, draws in zip(LINES, (7, 4, 3, 2, 1, 1), strict=True):
        for chrom in chroms * draws:
            guide = some_guide(line, chrom, rng)
            sites = Sites(guide.peaks[chrom], guide.densities)
            pairs = sites.pairs()
            labels = _labels(sites, pairs, listed_loops(f"{line}_loops_hg19", chrom))
            kept = labels | (rng.random(len(pairs)) < _NEGATIVE_SHARE)
            group = np.full(kept.sum(), LINES.index(line))
            parts.append((sites.features(pairs[kept]).astype(np.float16), labels[kept], group))
    inputs, labels, groups = map(np.concatenate, zip(*parts, strict=True))
    layers = fit_odds(
        inputs, labels, groups, sizes=(48, 24), steps=12_000, dropout=0.02, negatives=0.5
    )
    return [*layers[:-1], layers[-1] + np.log(_NEGATIVE_SHARE)]


def _labels(sites: Sites, pairs: np.ndarray, loops: np.ndarray) -> np.ndarray:
    """Each listed loop labels the strongest pair near it."""
    labels, strength = np.zeros(len(pairs), bool), sites.strengths[pairs].prod(axis=1)
    tree = KDTree(sites.positions[pairs], balanced_tree=False)
    for close in filter(None, tree.query_ball_point(loops, _NEAR, p=np.inf)):
        labels[close[strength[close].argmax()]] = True
    return labels

"""Trains the site networks on the ends of Arrowhead's domains, for predtad_shipped_model.py."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
import pandas as pd

import predtad
from benchmarks.predtad_data import ARROWHEAD_LINES, HELD_OUT, load_anchors, load_domains
from hicarn_jax.common.ranges import around, nearest
from hicarn_jax.common.tracks.peaks import Peaks
from predtad.features.context import mirror_order
from predtad.features.marks import sample_marks
from predtad.features.sites import SITE_CHANNELS, site_levels
from predtad.inputs.annotation import Annotation
from predtad.inputs.genome import Genome
from predtad.inputs.tracks import Sample
from predtad.model.network.descent import descend
from predtad.model.network.ensemble import Ensemble, encoded
from predtad.model.network.layers import WIDTH, initial_weights

_UNLABELLED_LINES = ("MCF7", "MCF10A", "HCT116")
_NETWORKS = 2
_STEPS, _WEIGHT_DECAY = 2500, 0.1
_CROPS, _CROP_LENGTH, _CROP_EDGE = 8, 512, 20
_MIRRORED_OUTPUTS = [0, 1, 3, 2, 4]
_HIDDEN = {"motifs": 0.5, "RAD21": 0.35, "genes": 0.6, "CTCF": 0.1}
_POORER_SHARE = 0.25
# For each line: its levels as it is and from a poorer library, and its labels.
Lesson = tuple[np.ndarray, np.ndarray, np.ndarray]


def train_sites(
    data_dir: Path, annotation: Annotation, lines: Sequence[str] = ARROWHEAD_LINES
) -> Ensemble:
    """From the domains of `lines`, and from the peaks of those and of three more.

    One list of calls misses many real boundaries, and most are shared. So a line's labels are
    half its own and half the mean of all, and a line that has none gets the mean.
    """
    samples = [load_anchors(name, data_dir) for name in (*lines, *_UNLABELLED_LINES)]
    genome, rng, lessons = samples[0].genome, np.random.default_rng(0), []
    labels = {name: _domain_labels(load_domains(name, data_dir, genome), genome) for name in lines}
    seen = ~genome.on([*HELD_OUT, "chrY"])
    for number, sample in enumerate(samples):
        whole, poorer = (
            site_levels(genome, sample_marks(one, annotation))[seen]
            for one in (sample, _poorer(sample, number, rng))
        )
        lessons.append((whole, poorer, _pooled(labels, sample.name).T[seen].astype(np.float32)))
    return Ensemble(SITE_CHANNELS, np.array([_train(lessons, seed) for seed in range(_NETWORKS)]))


def _train(lessons: list[Lesson], seed: int) -> np.ndarray:
    rng, mirror = np.random.default_rng(seed), mirror_order(SITE_CHANNELS)
    whole, poorer, labels = map(np.concatenate, zip(*lessons, strict=True))
    needs = np.array([[source in name for name in SITE_CHANNELS] for source in _HIDDEN])

    def batch() -> tuple[np.ndarray, np.ndarray]:
        bins = rng.integers(len(labels) - _CROP_LENGTH, size=_CROPS) + np.c_[:_CROP_LENGTH]
        levels = np.where(rng.random((_CROPS, 1)) < _POORER_SHARE, poorer[bins], whole[bins])
        truth, hidden = labels[bins], rng.random((_CROPS, len(_HIDDEN))) < list(_HIDDEN.values())
        # CTCF is hidden only where RAD21 is left.
        hidden[:, -1] &= ~hidden[:, 1] & ~np.isnan(
            levels[0, :, SITE_CHANNELS.index("RAD21: level")]
        )
        levels[:, hidden @ needs] = truth[:_CROP_EDGE] = truth[-_CROP_EDGE:] = np.nan
        levels[:, ::2] = levels[::-1, ::2][..., mirror]
        truth[:, ::2] = truth[::-1, ::2][..., _MIRRORED_OUTPUTS]
        return encoded(levels), truth.transpose(2, 0, 1)

    weights = initial_weights(2 * len(SITE_CHANNELS), rng, len(_MIRRORED_OUTPUTS))
    # The outputs after the first only guide the training, and are cut off.
    unused = (len(_MIRRORED_OUTPUTS) - 1) * (WIDTH + 1)
    return descend(weights, batch, _STEPS, _WEIGHT_DECAY)[:-unused]


def _domain_labels(domains: pd.DataFrame, genome: Genome) -> np.ndarray:
    """For each bin: an end within 40 kb, within 15 kb, a left end, a right end, inside a domain."""
    bins, ends = genome.bins(), predtad.load_boundaries(domains, genome, label_format="domains")

    def within(reach: int, places: pd.DataFrame) -> np.ndarray:
        return np.clip(0.5 + (reach - nearest(bins, places)[1]) / 20_000, 0, 1)

    left, right = (around(domains.chrom, domains[side].to_numpy(), 0) for side in ("start", "end"))
    cores = domains.assign(start=domains.start + 30_000, end=domains.end - 30_000)
    sides = [within(20_000, side) for side in (left, right)]
    labels = [within(40_000, ends), within(15_000, ends), *sides, genome.coverage(cores) > 0.5]
    return np.where(genome.on(domains.chrom), labels, np.nan)


def _pooled(labels: Mapping[str, np.ndarray], name: str) -> np.ndarray:
    mean = np.ma.masked_invalid(list(labels.values())).mean(axis=0).filled(np.nan)
    own = labels.get(name, mean)
    return np.where(np.isnan(own), mean, (own + mean) / 2)


def _poorer(sample: Sample, number: int, rng: np.random.Generator) -> Sample:
    """In turn: with no signal column, and from ever deeper shallow libraries."""
    return sample.with_tracks(
        {
            name: peaks.strongest(4000 * (number + 1), rng)
            if number % 4
            else Peaks(peaks.rows.assign(signal=1.0))
            for name, peaks in sample.tracks.items()
            if isinstance(peaks, Peaks)
        }
    )

"""Trains a network without each fold, on random crops."""

import dataclasses
import logging
from collections.abc import Iterator

import numpy as np

from predtad.features.context import ContextFeatures, mirror_order
from predtad.features.hiding import hidden_columns
from predtad.model.examples import Example, Split
from predtad.model.network.descent import descend
from predtad.model.network.ensemble import Ensemble, encoded
from predtad.model.network.layers import initial_weights
from predtad.model.sampling import sampled_bins
from predtad.model.settings import Settings

_LOG = logging.getLogger(__name__)
_CROPS, _CROP_LENGTH = 8, 256
_FEWEST_STEPS = 100
# A genome has only some 3,000 boundaries, which the network would soon know by heart.
_WEIGHT_DECAY, _CHANNEL_DROPOUT = 0.3, 0.15


@dataclasses.dataclass(frozen=True, eq=False)
class _Course:
    """One sample to learn from, at every bin of the training chromosomes."""

    levels: np.ndarray  # (bins, channels)
    labels: np.ndarray  # NaN where the network must not see them.
    tracks: list[str]


def fit_networks(
    examples: list[Example], split: Split, bins: np.ndarray, settings: Settings
) -> tuple[Ensemble, list[np.ndarray]]:
    """The networks and, if there are folds, each example's out-of-fold log odds at `bins`."""
    genome, rng = examples[0].sample.genome, np.random.default_rng(settings.seed)
    features = [one.features for one in examples if isinstance(one.features, ContextFeatures)]
    channels = list(dict.fromkeys(name for one in features for name in one.channels))
    every = sampled_bins(genome, split.chroms, 1)
    courses = [
        _Course(own.levels(every, channels), split.visible(e.labels)[every], list(e.sample.tracks))
        for e, own in zip(examples, features, strict=True)
    ]
    if not settings.folds:
        return Ensemble(channels, _train(courses, channels, settings, rng)[None]), []
    folds, members = np.unique(split.fold[bins]), []
    scores = [np.zeros(len(bins)) for _ in examples]
    for fold in folds:
        _LOG.info("Network: fold %d of %d.", fold + 1, len(folds))
        blind = np.where(split.fold[every] == fold, np.nan, 0)
        seen = [dataclasses.replace(one, labels=one.labels + blind) for one in courses]
        members.append(_train(seen, channels, settings, rng))
        network, unseen = Ensemble(channels, members[-1][None]), split.fold[bins] == fold
        for chrom in np.unique(genome.chrom_of_bin[bins[unseen]]):
            here = genome.chrom_of_bin[bins] == chrom
            rows = np.searchsorted(every, bins[here])
            for score, course in zip(scores, courses, strict=True):
                score[here & unseen] = network.scores(course.levels[rows])[unseen[here]]
    return Ensemble(channels, np.array(members)), scores


def _train(
    courses: list[_Course], channels: list[str], settings: Settings, rng: np.random.Generator
) -> np.ndarray:
    """The weights."""
    positions = sum(int((~np.isnan(one.labels)).sum()) for one in courses) // ContextFeatures.stride
    steps = max(_FEWEST_STEPS, settings.epochs * positions // (_CROPS * _CROP_LENGTH))
    crops = [_crops(one, channels, settings, rng) for one in courses]

    def batch() -> tuple[np.ndarray, np.ndarray]:
        chosen = [next(crops[number]) for number in rng.integers(len(crops), size=_CROPS)]
        levels, labels = (np.stack(part, axis=1) for part in zip(*chosen, strict=True))
        levels += settings.noise * (2 * rng.random(levels.shape, np.float32) - 1)
        return encoded(levels), labels[None]

    return descend(initial_weights(2 * len(channels), rng), batch, steps, _WEIGHT_DECAY)


def _crops(
    course: _Course, channels: list[str], settings: Settings, rng: np.random.Generator
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Levels and labels around labelled bins without end, every second crop mirrored."""
    labelled, mirror = np.flatnonzero(~np.isnan(course.labels)), mirror_order(channels)
    offsets = ContextFeatures.stride * (np.arange(_CROP_LENGTH) - _CROP_LENGTH // 2)
    count = 512
    while True:
        hidden = rng.random((count, len(channels))) < _CHANNEL_DROPOUT
        sparse = rng.random(count) < settings.dropout
        hidden[sparse] = hidden_columns(int(sparse.sum()), channels, course.tracks, rng)
        for number, centre in enumerate(rng.choice(labelled, count)):
            bins = (centre + offsets) % len(course.labels)
            levels, labels = course.levels[bins], course.labels[bins]
            levels[:, hidden[number]] = np.nan
            yield (levels[::-1, mirror], labels[::-1]) if number % 2 else (levels, labels)

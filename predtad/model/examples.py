"""What a model learns from, and which part of it is held out."""

import dataclasses
import functools

import numpy as np
import pandas as pd

from hicarn_jax.common.chroms import match_chrom
from hicarn_jax.common.errors import InputError
from predtad.features import Features, make_features
from predtad.inputs.annotation import Annotation
from predtad.inputs.genome import Genome
from predtad.inputs.labels import label_bins
from predtad.inputs.tracks import Sample
from predtad.model.settings import Settings


@dataclasses.dataclass(frozen=True, eq=False)
class Example:
    """A sample with its known boundaries."""

    sample: Sample
    boundaries: pd.DataFrame
    annotation: Annotation
    feature_set: str

    @functools.cached_property
    def features(self) -> Features:
        return make_features(self.feature_set, self.sample, self.annotation)

    @functools.cached_property
    def labels(self) -> np.ndarray:
        return label_bins(self.boundaries, self.sample)


@dataclasses.dataclass(frozen=True, eq=False)
class Split:
    """For each bin: whether it is held out, and its fold. `chroms` have bins to train on."""

    held_out: np.ndarray
    fold: np.ndarray
    chroms: list[str]

    def visible(self, labels: np.ndarray) -> np.ndarray:
        return np.where(self.held_out, np.nan, labels)


def make_split(genome: Genome, labels: np.ndarray, settings: Settings) -> Split:
    positives = {c: np.nansum(labels[span]) for c, span in genome.spans.items()}
    labelled = [chrom for chrom in genome.spans if positives[chrom]]
    if settings.split == "random":
        rng, held_out = np.random.default_rng(settings.seed), np.zeros(genome.n_bins, dtype=bool)
        for span in genome.spans.values():
            count = span.stop - span.start
            held_out[span] = rng.permutation(count) < 0.3 * count
        return Split(held_out, rng.integers(max(settings.folds, 1), size=genome.n_bins), labelled)
    where = "For test_chroms: the part of the genome with both boundaries and tracks"
    tests = [match_chrom(str(chrom), labelled, where) for chrom in settings.test_chroms]
    chroms = [chrom for chrom in labelled if chrom not in tests]
    if len(chroms) < 2:
        raise InputError(
            f"training needs boundaries and tracks on two chromosomes besides test_chroms, "
            f"and has them on {len(chroms)}."
        )
    fold = np.zeros(genome.n_bins, dtype=int)
    for place, chrom in enumerate(sorted(chroms, key=lambda c: (-genome.sizes[c], c))):
        fold[genome.spans[chrom]] = place % max(settings.folds, 1)
    return Split(genome.on(tests), fold, chroms)

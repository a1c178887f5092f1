"""What the report of `evaluate` shows beside the scores."""

import dataclasses
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.linalg import orthogonal_procrustes

from hicarn_jax.callers.structure.building import evened
from hicarn_jax.callers.structure.folding import distance_correlation, fold
from hicarn_jax.contacts.pileup import Pileup
from hicarn_jax.evaluation.scoring import ChromosomeScores


class AlignedFold(NamedTuple):
    """The `points` of the `bins` that the truth has too, turned to match the truth's."""

    bins: np.ndarray
    points: np.ndarray
    correlation: float


@dataclasses.dataclass(frozen=True)
class Exhibits:
    """By label, the truth first. `folds` are of the excerpt of the `largest` chromosome."""

    largest: ChromosomeScores
    domain_sizes: dict[str, np.ndarray]  # base pairs
    pileups: dict[str, Pileup]
    folds: dict[str, AlignedFold]

    @classmethod
    def of(cls, parts: Sequence[ChromosomeScores], resolution: int) -> "Exhibits":
        largest = max(parts, key=lambda part: part.pixels[0])
        bands = largest.excerpt.bands
        paths = [one.points for one in fold(evened(band).square() for band in bands.values())]
        sizes, pileups = {}, {}
        for label in bands:
            found = [part.features[label] for part in parts]
            domains = np.concatenate([one.partition.domains for one in found])
            sizes[label] = np.diff(domains)[:, 0] * resolution
            pileups[label] = Pileup.joined([one.pileup for one in found])
        folds = {label: _aligned(own, paths[0]) for label, own in zip(bands, paths, strict=True)}
        return cls(largest, sizes, pileups, folds)


def _aligned(points: np.ndarray, truth: np.ndarray) -> AlignedFold:
    bins = np.flatnonzero(np.isfinite(points[:, 0] + truth[:, 0]))
    if not len(bins):
        return AlignedFold(bins, points[bins], np.nan)
    # The truth lies along its longest axes.
    reference = truth[bins] - truth[bins].mean(axis=0)
    reference = reference @ np.linalg.svd(reference, full_matrices=False)[2].T
    turned = points[bins] @ orthogonal_procrustes(points[bins], reference)[0]
    return AlignedFold(bins, turned, distance_correlation(points, truth)[0])

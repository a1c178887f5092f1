"""From the scores of the trees and networks to smooth, calibrated probabilities."""

import dataclasses
from collections.abc import Sequence

import numpy as np
from scipy import ndimage, special

from predtad.features.density import tent
from predtad.inputs.genome import Genome

_DEPTHS_APART = 0.2  # Of shortfall, without which its effect cannot be learned.


@dataclasses.dataclass(frozen=True)
class Calibration:
    """A logistic regression on the scores, fitted where the booster had not seen the labels.

    With `smooth` it takes the scores at several scales. It then also learns that boundaries
    keep their distance from one another, and any offset that the boundary caller has. With
    `by_depth` it allows for a shallow CTCF library, whose few peaks would pass for few boundaries.
    """

    smooth: bool
    weights: list[float]
    intercept: float
    by_depth: bool = False

    @classmethod
    def fit(
        cls,
        genome: Genome,
        scores: list[np.ndarray],
        labels: list[np.ndarray],
        shortfalls: Sequence[float],
        *,
        smooth: bool,
    ) -> "Calibration":
        from sklearn.linear_model import LogisticRegression

        terms, truth, by_depth = [], [], max(shortfalls) - min(shortfalls) > _DEPTHS_APART
        for score, label, shortfall in zip(scores, labels, shortfalls, strict=True):
            known = np.flatnonzero(~np.isnan(score + label))[::2]
            terms.append(_terms(genome, score, smooth, shortfall if by_depth else None)[known])
            truth.append(label[known])
        regression = LogisticRegression(C=1.0, solver="newton-cholesky")
        regression.fit(np.concatenate(terms), np.concatenate(truth))
        return cls(smooth, regression.coef_[0].tolist(), float(regression.intercept_[0]), by_depth)

    def apply(self, genome: Genome, scores: np.ndarray, shortfall: float) -> np.ndarray:
        terms = _terms(genome, scores, self.smooth, shortfall if self.by_depth else None)
        return special.expit(terms @ self.weights + self.intercept)


def _terms(genome: Genome, scores: np.ndarray, smooth: bool, shortfall: float | None) -> np.ndarray:
    if not smooth:
        return scores[:, None]
    terms = np.concatenate([_scales(scores[span]) for span in genome.spans.values()])
    if shortfall is None:
        return terms
    return np.column_stack([terms, np.full(len(terms), shortfall), shortfall * terms[:, 1]])


def _scales(score: np.ndarray) -> np.ndarray:
    chance = special.expit(score)
    slopes = (
        width * ndimage.gaussian_filter1d(score, width, order=1, mode="nearest") for width in (3, 8)
    )
    return np.column_stack(
        [
            *(tent(score, width, "nearest") for width in (7, 13, 25, 49, 99)),
            *(tent(chance, width, "nearest") for width in (7, 17, 49)),
            *slopes,
        ]
    )

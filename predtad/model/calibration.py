"""From the booster's scores to smooth, calibrated probabilities, and from those to boundaries."""

import dataclasses

import numpy as np
import pandas as pd
from scipy import ndimage, special

from predtad.features.density import tent
from predtad.inputs.genome import BIN, Genome
from predtad.inputs.labels import HALF_WIDTH, boundaries_at

_REACH = HALF_WIDTH // BIN


@dataclasses.dataclass(frozen=True)
class Calibration:
    """A logistic regression on the scores, fitted where the booster had not seen the labels.

    With `smooth` it takes the scores at several scales. It then also learns that boundaries
    keep their distance from one another, and any offset that the boundary caller has.
    """

    smooth: bool
    weights: list[float]
    intercept: float

    @classmethod
    def fit(
        cls, genome: Genome, scores: list[np.ndarray], labels: list[np.ndarray], *, smooth: bool
    ) -> "Calibration":
        from sklearn.linear_model import LogisticRegression

        terms, truth = [], []
        for score, label in zip(scores, labels, strict=True):
            known = np.flatnonzero(~np.isnan(score + label))[::2]
            terms.append(_terms(genome, score, smooth)[known])
            truth.append(label[known])
        regression = LogisticRegression(C=1.0, solver="newton-cholesky")
        regression.fit(np.concatenate(terms), np.concatenate(truth))
        return cls(smooth, regression.coef_[0].tolist(), float(regression.intercept_[0]))

    def apply(self, genome: Genome, scores: np.ndarray) -> np.ndarray:
        return special.expit(_terms(genome, scores, self.smooth) @ self.weights + self.intercept)


def call_boundaries(genome: Genome, probability: np.ndarray, threshold: float) -> pd.DataFrame:
    """Summits of at least `threshold` that are the highest within 100 kb."""
    height, crest = np.nan_to_num(probability), np.zeros(genome.n_bins, dtype=bool)
    for span in genome.spans.values():
        # A boundary is a plateau of twenty bins: smoothing finds its middle.
        smooth = tent(height[span], 7, "nearest").round(9)
        highest = smooth == ndimage.maximum_filter1d(smooth, 2 * _REACH + 1)
        crest[span][1:-1] = highest[1:-1] & (smooth[1:-1] > smooth[:-2])
    found = crest & (height >= threshold) & (height > 0)
    bins = genome.bins()[found]
    return boundaries_at(
        genome, bins.chrom.astype(str), bins.start.to_numpy() + BIN // 2, height[found]
    )


def _terms(genome: Genome, scores: np.ndarray, smooth: bool) -> np.ndarray:
    if not smooth:
        return scores[:, None]
    return np.concatenate([_scales(scores[span]) for span in genome.spans.values()])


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

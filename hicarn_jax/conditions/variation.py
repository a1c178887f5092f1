"""How much a feature's strength varies between libraries of one condition.

The variance of its log has three terms, which all features share: counting noise, a constant, and
a term that grows with the structure around it, because libraries differ in contrast.
"""

import dataclasses
import itertools
from collections.abc import Sequence

import numpy as np
from scipy.optimize import nnls

from hicarn_jax.common.arrays import ratio
from hicarn_jax.contacts.pileup import Pileup, geometric_mean

# The share by which one library's features may all be stronger than another's. Seven pairs of
# libraries (Gorkin et al. 2019) differ by up to 0.14, which is this times the root of 2.
CONTRAST_SPREAD = 0.1
PRIOR_DEGREES = 4  # what a shared variance counts for, beside the replicates' own

_PRIOR_READS = 0.5
_ROUNDS = 10
_MOST_DEVIATIONS = 3  # a residual counts for no more, so that true changes hardly move the fit
_FEWEST_RESIDUALS = 30


def sensitivity(enrichment: np.ndarray, kind: str) -> np.ndarray:
    """How far a change of contrast moves the log of an enrichment.

    It scales a loop's excess over its flanks, and the depth of a boundary's valley.
    """
    enrichment = np.fmax(enrichment, 1)
    return 1 - 1 / enrichment if kind == "loops" else np.log(enrichment)


@dataclasses.dataclass(frozen=True)
class Levels:
    """By library and position: the centre's `reads`, and what its flanks say that it would hold.

    `counting` is the variance of `relative`. It is infinite where a library has too few pixels.
    """

    reads: np.ndarray
    background: np.ndarray
    pooled: np.ndarray  # reads over background, in all libraries together
    counting: np.ndarray

    @classmethod
    def of(cls, pileups: Sequence[Pileup], scatters: np.ndarray) -> "Levels":
        reads, expected, pixels = np.stack([(p.reads, p.expected, p.pixels) for p in pileups], 1)
        known = (2 * pixels >= pileups[0].stencil.masks.sum(axis=(1, 2))).all(axis=-1)
        flanks = reads[..., 1:] + _PRIOR_READS
        centre = reads[..., 0] * known
        background = expected[..., 0] * geometric_mean(ratio(flanks, expected[..., 1:])) * known
        pooled = ratio(centre.sum(axis=0), background.sum(axis=0))
        # From the reads that each would have if all were alike, which holds however few they are.
        counting = ratio(1.0, pooled * background, np.inf)
        counting += (1 / flanks).sum(axis=-1) / flanks.shape[-1] ** 2
        return cls(centre, background, pooled, counting * scatters)

    @property
    def relative(self) -> np.ndarray:
        """Each library's level over the pooled one."""
        return ratio(self.reads, self.pooled * self.background)


@dataclasses.dataclass(frozen=True)
class Variation:
    """A library's variance is `counting` times its counting noise, plus the square of `constant`,
    plus that of `contrast` times the relief."""

    counting: float = 1.0
    constant: float = 0.0
    contrast: float = 0.0

    @classmethod
    def of(
        cls, levels: Levels, relief: np.ndarray, sides: np.ndarray, control: np.ndarray
    ) -> "Variation":
        """From the differences between replicates, or else between the two maps' `control`s."""
        pairs = list(itertools.combinations(range(len(sides)), 2))
        replicates = [(one, other) for one, other in pairs if sides[one] == sides[other]]
        if replicates:
            return cls._fitted(levels, relief, replicates)
        # Where there is structure, a true change cannot be told from a library's contrast. So only
        # what is left where there is none counts as noise.
        controls = dataclasses.replace(levels, counting=np.where(control, levels.counting, np.inf))
        return dataclasses.replace(cls._fitted(controls, relief, pairs), contrast=0.0)

    def variance(self, counting: np.ndarray, relief: np.ndarray) -> np.ndarray:
        return self.counting * counting + self.constant**2 + self.contrast**2 * relief

    @classmethod
    def _fitted(
        cls, levels: Levels, relief: np.ndarray, pairs: list[tuple[int, int]]
    ) -> "Variation":
        """Squared differences are regressed on the three terms, none of which can be negative."""
        fit, relative = cls(), levels.relative
        for _ in range(_ROUNDS):
            products, count = np.zeros((3, 4)), 0
            for one, other in pairs:
                counting = (levels.counting[one] + levels.counting[other]) / 2
                known = np.isfinite(counting)
                counting, near = counting[known], relief[known]
                variance = fit.variance(counting, near)
                squares = (relative[one] - relative[other])[known] ** 2 / 2
                excess = np.minimum(squares, _MOST_DEVIATIONS**2 * variance) - counting
                terms = np.stack([counting, np.ones_like(near), near, excess]) / variance
                products += terms[:3] @ terms.T
                count += len(counting)
            if count < _FEWEST_RESIDUALS:
                break
            root = np.linalg.cholesky(products[:, :3] + 1e-6 * np.eye(3))
            extra, constant, contrast = nnls(root.T, np.linalg.solve(root, products[:, 3]))[0]
            fit = cls(1 + extra, np.sqrt(constant), np.sqrt(contrast))
        return fit

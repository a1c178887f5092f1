"""Changes that are everywhere: in loop strength, in insulation and in distance decay."""

from collections.abc import Callable, Sequence

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from hicarn_jax.common.arrays import ratio
from hicarn_jax.conditions.pileups import resampled_sums
from hicarn_jax.conditions.variation import CONTRAST_SPREAD, PRIOR_DEGREES, sensitivity
from hicarn_jax.contacts.band import Band
from hicarn_jax.contacts.hidden_reads import FIRST_DIAGONAL
from hicarn_jax.contacts.pileup import Pileup

COLUMNS = ["a", "b", "log2_change", "low", "high"]

_BLOCK = 2_000_000  # of a chromosome, which is resampled as one
_DECAY_SPREAD = 0.1  # between libraries, in log2; like CONTRAST_SPREAD, the most that was seen
_FEWEST_UNITS = 3


def distance_edges(width: int) -> np.ndarray:
    """Classes of separation in bins, which halve from `width` down."""
    edges = np.rint(width / 2 ** np.arange(np.log2(width))).astype(int)
    return np.union1d(edges[edges > FIRST_DIAGONAL], [FIRST_DIAGONAL])


def reads_by_distance(band: Band, width: int) -> np.ndarray:
    """By block of the chromosome, and class of separation."""
    blocks = np.arange(0, len(band), max(min(_BLOCK // band.resolution, len(band) // 5), 1))
    by_block = np.add.reduceat(band.counts[:, :width], blocks, dtype=np.float64)
    return np.add.reduceat(by_block, distance_edges(width)[:-1], axis=1)


def strength_change(
    pileups: Sequence[Pileup], tested: np.ndarray, sides: np.ndarray, rng: np.random.Generator
) -> tuple[pd.DataFrame, np.ndarray]:
    """One row, on the enrichment of the `tested` features together; and each library's.

    A feature counts by its expected reads in all libraries, so long loops add little noise.
    """

    def enrichments(sums: np.ndarray) -> np.ndarray:
        levels = ratio(sums[..., 0, :], sums[..., 1, :], np.nan)
        return pileups[0].stencil.enrichment(levels)[..., None]

    def usual_spread(logs: np.ndarray) -> np.ndarray:
        return CONTRAST_SPREAD * sensitivity(2**logs, pileups[0].stencil.kind) / np.log(2)

    reads, expected = np.stack([(one.reads, one.expected) for one in pileups], axis=2)[:, tested]
    weights = expected.sum(axis=1, keepdims=True) * (expected > 0)
    units = np.stack([weights * ratio(reads, expected), weights], axis=2)
    return _change(units, enrichments, usual_spread, sides, rng), enrichments(units.sum(0))[:, 0]


def decay_change(reads: np.ndarray, sides: np.ndarray, rng: np.random.Generator) -> pd.DataFrame:
    """A row for each class of separation, on its share of `reads` (block, library, class)."""

    def shares(sums: np.ndarray) -> np.ndarray:
        return ratio(sums, sums.sum(axis=-1, keepdims=True), np.nan)

    units = reads[reads.any(axis=(1, 2))]
    return _change(units, shares, lambda logs: np.full_like(logs, _DECAY_SPREAD), sides, rng)


def _change(
    units: np.ndarray,
    measure: Callable[[np.ndarray], np.ndarray],
    usual_spread: Callable[[np.ndarray], np.ndarray],
    sides: np.ndarray,
    rng: np.random.Generator,
) -> pd.DataFrame:
    """`measure` turns sums of `units` into values by library and row.

    The 95% interval adds two variances: from resampling the units, and between libraries.
    """

    def by_condition(sums: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        values = measure(sums)
        logs = np.log2(np.where(values > 0, values, np.nan))
        return logs, logs[..., sides == 0, :].mean(axis=-2), logs[..., sides == 1, :].mean(axis=-2)

    logs, a, b = by_condition(units.sum(axis=0))
    margin = np.full_like(a, np.nan)
    if len(units) >= _FEWEST_UNITS:
        _, drawn_a, drawn_b = by_condition(resampled_sums(units, rng))
        resampled = np.ma.masked_invalid(drawn_b - drawn_a).var(axis=0).filled(np.nan)
        degrees, squares = len(sides) - 2, ((logs - np.stack([a, b])[sides]) ** 2).sum(axis=0)
        prior = PRIOR_DEGREES * usual_spread((a + b) / 2) ** 2
        between = np.maximum((prior + squares) / (PRIOR_DEGREES + degrees), ratio(squares, degrees))
        margin = np.hypot(
            stdtrit(len(units) - 1, 0.975) * np.sqrt(resampled * len(units) / (len(units) - 1)),
            stdtrit(PRIOR_DEGREES + degrees if degrees else np.inf, 0.975)
            * np.sqrt(between * (1 / np.bincount(sides)).sum()),
        )
    columns = 2**a, 2**b, b - a, b - a - margin, b - a + margin
    return pd.DataFrame(dict(zip(COLUMNS, columns, strict=True)))

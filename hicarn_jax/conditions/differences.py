"""Tests each feature for a difference between two conditions."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy.special import stdtr

from hicarn_jax.common.arrays import ratio
from hicarn_jax.conditions.measuring import Chromosome
from hicarn_jax.conditions.study import SIDES
from hicarn_jax.conditions.variation import (
    CONTRAST_SPREAD,
    PRIOR_DEGREES,
    Levels,
    Variation,
    sensitivity,
)
from hicarn_jax.contacts.pileup import Pileup, Stencil

_LEAST_LOG2 = 0.1  # of a change, and of a feature's strength where it is stronger
_LEAST_ERRORS = 2  # that strength, in its counting errors
_FLOOR_READS = 0.5
_SPREAD_DEGREES = 10  # of Student's t: unlike counting noise, libraries vary with heavy tails


def tested_features(
    kind: str, parts: Sequence[Chromosome], sides: np.ndarray
) -> tuple[pd.DataFrame, list[Pileup]]:
    """Every feature with its `differences`, and each library's pile-up of them."""
    positions = [part.positions[kind] for part in parts]
    by_library = list(zip(*(part.libraries for part in parts), strict=True))
    # Each chromosome's features and then its controls, as its positions are.
    pileups = [
        Pileup.joined([each[kind] for one in own for each in (one.features, one.controls)])
        for own in by_library
    ]
    lengths = [len(one.anchors) for one in positions]
    scatters = np.repeat([[one.scatter for one in own] for own in by_library], lengths, axis=1)
    control = np.concatenate(
        [np.arange(len(one.anchors)) >= len(one.features) for one in positions]
    )
    levels, stencil = Levels.of(pileups, scatters), pileups[0].stencil
    strength = sensitivity(np.where(levels.pooled > 0, levels.pooled, 1) ** stencil.sign, kind)
    nearby = np.concatenate([one.relief for one in positions])
    relief = np.where(control, nearby, np.maximum(nearby, strength**2))
    variation = Variation.of(levels, relief, sides, control)
    table = differences(levels, relief, variation, sides, stencil)
    features = pd.concat([one.features for one in positions])
    features = features.assign(**{name: own[~control].to_numpy() for name, own in table.items()})
    piled = [Pileup.joined([one.features[kind] for one in own]) for own in by_library]
    return features, piled


def differences(
    levels: Levels, relief: np.ndarray, variation: Variation, sides: np.ndarray, stencil: Stencil
) -> pd.DataFrame:
    """For each position: a, b, log2_change (B over A), score, p, and whether it is `present`.

    The score is the change over its standard error. It is NaN where a condition has no data.
    """
    conditions = np.eye(2)[sides].T
    weights = 1 / variation.variance(levels.counting, relief)
    totals = conditions @ weights
    means = ratio(conditions @ (weights * levels.relative), totals, np.nan)
    counting = ratio(1.0, conditions @ (1 / (variation.counting * levels.counting)), np.nan)
    # A feature whose own replicates disagree gets more than the shared variance.
    misfit = np.nansum(weights * (levels.relative - means[sides]) ** 2, axis=0)
    degrees = np.maximum(np.count_nonzero(weights, axis=0) - 2, 0)
    own = np.maximum((PRIOR_DEGREES + misfit) / (PRIOR_DEGREES + degrees), 1)
    # A batch can shift the contrast of all its libraries, which replicates do not average out.
    batch = np.maximum(CONTRAST_SPREAD**2 - variation.contrast**2 / conditions.sum(axis=1), 0)
    variance = own * ratio(1.0, totals, np.nan).sum(axis=0) + batch.sum() * relief
    score = stencil.sign * (means[1] - means[0]) / np.sqrt(variance)
    beyond_counting = np.maximum(1 - counting.sum(axis=0) / variance, 1e-3)
    floor = ratio(_FLOOR_READS, conditions @ levels.background, np.nan)
    strengths = stencil.sign * np.log2(np.maximum(means * levels.pooled, floor))
    least = np.maximum(_LEAST_ERRORS * np.sqrt(counting) / np.log(2), _LEAST_LOG2)
    a, b = 2**strengths if stencil.kind == "loops" else strengths
    return pd.DataFrame({"a": a, "b": b}).assign(
        log2_change=strengths[1] - strengths[0],
        score=score,
        p=2 * stdtr(_SPREAD_DEGREES / beyond_counting**2, -np.abs(score)),
        present=np.where(score > 0, *(strengths >= least)[::-1]),
    )


def decided(table: pd.DataFrame, fdr: float) -> pd.DataFrame:
    """With q, stronger_in and differs, and without `present`."""
    q = q_values(table.p.to_numpy(), np.sign(table.score.to_numpy()))
    differs = (q <= fdr) & table.present & (table.log2_change.abs() >= _LEAST_LOG2)
    stronger = np.take(SIDES, (table.score > 0).to_numpy(int))
    return table.drop(columns="present").assign(q=q, stronger_in=stronger, differs=differs)


def q_values(p: np.ndarray, signs: np.ndarray) -> np.ndarray:
    """Benjamini and Hochberg's for each direction apart, so that losses let in no false gains.

    Unchanged features go either way alike. So twice the number that go the other way bounds
    theirs (Storey 2002), which adds power when most features change. No q is under its p.
    """
    q = np.ones(len(p))
    for sign in (-1, 1):
        own = np.flatnonzero(signs == sign)
        own = own[np.argsort(p[own])]
        unchanged = min(len(p), 2 * (len(p) - len(own) + 1))
        rates = p[own] * unchanged / np.arange(1, len(own) + 1)
        q[own] = np.minimum.accumulate(rates[::-1])[::-1]
    return np.clip(q, p, 1)

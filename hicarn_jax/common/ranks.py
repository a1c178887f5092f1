"""Ranks and correlations of many rows at once."""

import numpy as np

from hicarn_jax.common.arrays import ratio


def mean_ranks(values: np.ndarray) -> np.ndarray:
    """Ranks from 1 along the last axis; ties share their mean.

    Several times as fast as SciPy's, whose sort is stable, and a second quicker to import.
    """
    order = np.argsort(values, axis=-1)
    ordered = np.take_along_axis(values, order, -1)
    first = np.ones(values.shape, bool)
    first[..., 1:] = ordered[..., 1:] != ordered[..., :-1]
    starts = np.flatnonzero(first)
    sizes = np.diff(starts, append=first.size)
    shared = starts % max(values.shape[-1], 1) + (sizes + 1) / 2
    ranks = np.empty(values.shape)
    np.put_along_axis(ranks, order, shared.repeat(sizes).reshape(values.shape), -1)
    return ranks


def pearson(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Along the last axis. NaN where either is constant."""
    first, second = (
        one - one.mean(axis=-1, keepdims=True, dtype=np.float64) for one in (first, second)
    )
    spread = np.sqrt((first * first).sum(axis=-1) * (second * second).sum(axis=-1))
    return ratio((first * second).sum(axis=-1), spread, np.nan)


def spearman(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    return pearson(mean_ranks(first), mean_ranks(second))

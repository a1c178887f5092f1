"""The loops and boundaries of two enhanced bands of one depth, measured in both."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from hicarn_jax.callers.domains import insulation
from hicarn_jax.callers.loops.field import MATCH_BINS, LoopField, anchors, q_values, strongest
from hicarn_jax.common.arrays import moving_sums, ratio
from hicarn_jax.contacts.band import Band
from hicarn_jax.contacts.expected import balanced
from hicarn_jax.contacts.windows import diamond_sums

_USUAL_SHARE = 0.95
_LEAST_LOG2_CHANGE = 0.1


class Differences(NamedTuple):
    """Tables of positions in bins, then `a`, `b`, `log2_change` (B over A) and `score`.

    The score is the change over a rough counting error. Splits of one map calibrate it.
    """

    loops: pd.DataFrame
    boundaries: pd.DataFrame


def differences(bands: tuple[Band, Band], good: np.ndarray, width: int, window: int) -> Differences:
    """Loops under `width` bins long, and boundaries of insulation over `window` bins."""
    fields = [LoopField(band, band.width, good) for band in bands]
    return Differences(_loops(fields, width), _boundaries(fields, bands, window))


def tested(table: pd.DataFrame, chance: np.ndarray, splits: int, fdr: float) -> pd.DataFrame:
    """Adds `q`, `stronger_in` and `differs`. `chance` has the scores of all `splits` splits."""
    sizes = table.score.abs().sort_values(ascending=False)
    as_large = len(chance) - np.sort(np.abs(chance)).searchsorted(sizes.to_numpy())
    # One more than were seen, since a few splits cannot show that the number is zero.
    table = table.assign(q=pd.Series(q_values((as_large + 1) / splits), sizes.index, float))
    # Among many true changes, the rate alone would let through some that any split shows.
    usual = np.quantile(np.abs(chance), _USUAL_SHARE) if len(chance) else 0
    clear = (table.score.abs() > usual) & (table.log2_change.abs() >= _LEAST_LOG2_CHANGE)
    stronger = np.where(table.score > 0, "B", "A")
    return table.assign(stronger_in=stronger, differs=clear & (table.q <= fdr))


def _loops(fields: list[LoopField], width: int) -> pd.DataFrame:
    found = pd.concat([field.find(width) for field in fields]).sort_values("z", ascending=False)
    pixels = anchors(found)[strongest(anchors(found), MATCH_BINS)]
    a, b = (field.measure(pixels) for field in fields)
    table = a[["bin1", "bin2"]].assign(a=a.enrichment, b=b.enrichment)
    change = np.log2(b.enrichment.clip(lower=0.01) / a.enrichment.clip(lower=0.01))
    return _scored(table, change, a.reads + b.reads).sort_values(["bin1", "bin2"])


def _boundaries(fields: list[LoopField], bands: tuple[Band, Band], window: int) -> pd.DataFrame:
    near = slice(2 * window + 1)
    # A steeper decay alone would make every boundary shallower, so both get the same.
    decay = np.sqrt(fields[0].background.decay * fields[1].background.decay)
    calls, depths, reads = [], [], 0.0
    for field, band in zip(fields, bands, strict=True):
        counts = band.counts[:, near] * ratio(decay, field.background.decay)[near]
        even = balanced(Band(counts, band.resolution), field.background.weights(field.good))
        score = insulation.insulation_score(even, window)
        at, strengths = insulation.boundaries(score, window // 2, insulation.DEFAULT_MIN_STRENGTH)
        calls.append(pd.DataFrame({"bin": at, "strength": strengths}))
        depths.append(_valley_depth(score, window))
        reads = reads + diamond_sums(band.counts, window, own_row=False)
    bins = pd.concat(calls).sort_values("strength", ascending=False)[["bin"]].to_numpy(np.int64)
    at = np.sort(bins[strongest(bins, MATCH_BINS + 1), 0])
    table = pd.DataFrame({"bin": at, "a": depths[0][at], "b": depths[1][at]})
    return _scored(table, table.b - table.a, np.asarray(reads)[at]).dropna()


def _valley_depth(score: np.ndarray, window: int) -> np.ndarray:
    """How far the log2 score lies below its mean half a window to a window away."""
    sides = ((-window, -(window // 2)), (window // 2, window))
    sums, counts = (
        sum(moving_sums(values, *side) for side in sides)
        for values in (np.nan_to_num(score), np.isfinite(score))
    )
    return ratio(np.asarray(sums), np.asarray(counts), np.nan) - score


def _scored(table: pd.DataFrame, change: pd.Series, reads: np.ndarray) -> pd.DataFrame:
    return table.assign(log2_change=change, score=change * np.log(2) * np.sqrt(reads) / 2)

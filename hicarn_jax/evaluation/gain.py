"""Turns errors on held-out reads into a gain in reads, and that into a sentence."""

import dataclasses
import functools
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from hicarn_jax.common.arrays import ratio

PREDICTORS = ("raw", "smoother", "model")

_RESAMPLES = 400
_INTERVAL = (0.05, 0.95)
_WORTHWHILE_GAIN = 1.1
_WIDEST_INTERVAL = 2.5  # high over low; past it only the low end is quoted
_FEWEST_READS = 500


class Gain(NamedTuple):
    """With its 90% interval. Infinite where the error is too small for the reads to show."""

    estimate: float
    low: float
    high: float


class Verdict(NamedTuple):
    text: str
    helps: bool
    beats_smoother: bool
    gain: Gain


@dataclasses.dataclass(frozen=True)
class Tally:
    """Sums by block of rows, by range of separations, and (last axis) by predictor.

    `error` is the squared error against the true rates. A raw map's is its number of reads.
    """

    pixels: np.ndarray
    error: np.ndarray
    deviance: np.ndarray

    @classmethod
    def mean(cls, tallies: Sequence["Tally"]) -> "Tally":
        return cls(*(np.mean(field, axis=0) for field in _fields(tallies)))

    @classmethod
    def joined(cls, tallies: Sequence["Tally"]) -> "Tally":
        return cls(*(np.concatenate(field) for field in _fields(tallies)))

    def of_range(self, index: int) -> "Tally":
        return Tally(*(one[:, index : index + 1] for one in dataclasses.astuple(self)))

    def gain(self, predictor: str, kept: float) -> Gain:
        """For the whole map, though the predictor saw a share `kept` of its reads."""
        place, total = PREDICTORS.index(predictor), self.error.sum(axis=(0, 1))
        errors = self.resampled[0]
        shares = np.quantile(ratio(errors[:, place], errors[:, 0], 1), _INTERVAL[::-1])
        shares = np.array([total[place] / total[0] if total[0] else 1, *shares])
        # On simulated maps, what a model adds falls about as the root of the depth.
        return Gain(*(1 + (ratio(1, shares, np.inf) - 1) * np.sqrt(kept)).tolist())

    def rows(self, kept: float) -> list[dict[str, Any]]:
        deviances = ratio(self.deviance.sum(axis=(0, 1)), self.pixels.sum(), np.nan)
        return [
            {"predictor": name, "deviance": deviance}
            | dict(zip(("gain", "gain_low", "gain_high"), self.gain(name, kept), strict=True))
            for name, deviance in zip(PREDICTORS, deviances, strict=True)
        ]

    @functools.cached_property
    def resampled(self) -> tuple[np.ndarray, np.ndarray]:
        """Total error and deviance, in each of many bootstrap samples of the blocks."""
        blocks = np.hstack([self.error.sum(axis=1), self.deviance.sum(axis=1)])
        blocks, rng = blocks[self.pixels.any(axis=1)], np.random.default_rng(0)
        draws = (rng.integers(max(len(blocks), 1), size=len(blocks)) for _ in range(_RESAMPLES))
        totals = np.array([np.bincount(draw, minlength=len(blocks)) @ blocks for draw in draws])
        return totals[:, : len(PREDICTORS)], totals[:, len(PREDICTORS) :]


def verdict_on_pixels(tally: Tally, kept: float, scatter: float) -> Verdict:
    gain = tally.gain("model", kept)
    raw, smoother, model = tally.resampled[1].T
    beats_raw, beats_smoother = (
        bool(np.quantile(model - other, _INTERVAL[1]) < 0) for other in (raw, smoother)
    )
    reads = tally.error[..., 0].sum()
    unknown = Gain(np.nan, np.nan, np.nan)
    too_wide = scatter == 1 and gain.low <= 1 < gain.high / _WIDEST_INTERVAL
    if reads < _FEWEST_READS or too_wide:
        return Verdict("too few reads to tell whether enhancement helps.", False, False, gain)
    if scatter < 1 or (scatter == 1 and np.isinf(gain.low)):
        text = (
            "its counts scatter less than reads do, as if rescaled and then rounded, so hidden "
            "reads would overstate what enhancement gains. Check the map from before that step."
        )
        return Verdict(text, False, False, unknown)
    # A gain is a small difference of two noises, which an estimated scatter leaves in doubt.
    gain = gain if scatter == 1 else unknown
    if gain.low <= 1 or gain.estimate < _WORTHWHILE_GAIN or not beats_raw:
        text = (
            "enhancement does not help. The raw reads predict hidden ones about as well as the "
            "model does, so use the raw map."
        )
        return Verdict(text, False, beats_smoother, gain)
    amount = (
        f"at least {_round(gain.low)}"
        if gain.high > _WIDEST_INTERVAL * gain.low
        else f"about {_round(gain.estimate)}"
    )
    worth = (
        f"The average pixel gets as true as with {amount} times the reads, which does not hold "
        "for boundaries or loops."
        if scatter == 1
        else "Its reads come in duplicates or clumps, so how much cannot be measured."
    )
    rival = "A plain smoother does worse." if beats_smoother else "A plain smoother does as well."
    return Verdict(f"enhancement helps. {worth} {rival}", True, beats_smoother, gain)


def _round(gain: float) -> str:
    return f"{gain:.1f}" if gain < 3 else f"{gain:.0f}"


def _fields(tallies: Sequence[Tally]) -> list[tuple[np.ndarray, ...]]:
    return list(zip(*(dataclasses.astuple(tally) for tally in tallies), strict=True))

"""How many features more reads would show, from how calls grow with depth in training maps."""

import json
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from hicarn_jax.callers.domains.finding import default_window

READS_FACTORS = (1, 2, 4, 8, 16)
FEWEST_SEEN = 5  # to forecast from
CURVES = Path(__file__).parent.parent / "pretrained" / "forecast.json"

_REACH = 1.645  # of a 90% interval, in standard deviations
_NOMINAL_BIN = 10_000


class Growth(NamedTuple):
    """At a depth `d`, a share `exp(-(turn / d) ** steepness)` of a map's features is called.

    Their number per Mb is a gamma variable, of this `mean` and `shape`, that each call informs as
    much as `trust` independent ones. The last three are the parts of a forecast's variance.
    """

    turn: float
    steepness: float
    mean: float
    shape: float
    trust: float
    drift: float
    bend: float
    churn: float

    @classmethod
    def shipped(cls, kind: str) -> "Growth":
        return cls(**json.loads(CURVES.read_text())[kind])

    def share(self, depth: ArrayLike) -> np.ndarray:
        return np.exp(-((self.turn / np.maximum(depth, 1e-6)) ** self.steepness))

    def expect(
        self, seen: ArrayLike, megabases: ArrayLike, depth: ArrayLike, factor: ArrayLike
    ) -> tuple[np.ndarray, np.ndarray]:
        """The calls with `factor` times the reads, and the standard deviation of log(1 + calls)."""
        now, then = self.share(depth), self.share(np.multiply(depth, factor))
        usual = self.mean * np.asarray(megabases) + 1e-9
        held = (self.shape + self.trust * np.asarray(seen)) / (
            self.shape / usual + self.trust * now
        )
        calls = seen + held * (then - now)
        new = 1 - (1 + np.asarray(seen)) / (1 + calls)
        return calls, np.sqrt(self.drift + self.bend * new**2 + self.churn / (1 + calls))

    def forecast(self, seen: int, megabases: float, depth: float, level: float) -> np.ndarray:
        """Rows of calls and their 90% interval, for `READS_FACTORS`. The first was measured.

        `level` is how common the features look, against the usual. With too few of them seen, the
        interval takes in the range of all maps of that depth.
        """
        factors = np.array(READS_FACTORS)
        calls, spread = self.expect(seen, megabases * min(level, 1), depth, factors)
        low, high = (np.expm1(np.log1p(calls) + side * spread) for side in (-_REACH, _REACH))
        if seen < FEWEST_SEEN:
            usual = self.mean * megabases * self.share(depth * factors)
            fold = np.exp(_REACH * np.sqrt(1 / self.shape + self.bend))
            low, high = np.minimum(low, usual / fold), np.maximum(high, usual * fold)
        rows = np.column_stack([np.rint(calls), np.floor(np.maximum(low, 0)), np.ceil(high)])
        rows[factors == 1] = seen
        return rows.astype(int)


def nominal_depth(kind: str, depth: float, resolution: int) -> float:
    """The depth, in independent reads, at which a 10 kb map would give its caller as many."""
    scale = _NOMINAL_BIN / resolution
    if kind != "boundaries":
        return depth * scale**2
    windows = default_window("topdom", resolution), default_window("topdom", _NOMINAL_BIN)
    return depth * scale * windows[0] / windows[1]

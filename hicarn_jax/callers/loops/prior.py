"""Where ChIP-seq peaks alone would put loops."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import expit

from hicarn_jax.callers.loops.network import output, shipped
from hicarn_jax.common.arrays import moving_sums

TRACKS = ("CTCF", "RAD21")
SITE_SIZE = 10_000  # the peaks of one such bin are one site
SPANS = range(3, 201)  # of a pair, in those bins

_WINDOWS = ((0, 0), (-1, -1), (1, 1), (-4, -2), (2, 4), (-15, -5), (5, 15))
_MOST_SITES = 0.3  # of the bins: a file that has more gives its strongest
_PAIRS_AT_ONCE = 1 << 13
_LEAST_CHANCE = 3e-4


class Pairs(NamedTuple):
    """Rows of two positions in base pairs, and the chance that each is a loop."""

    positions: np.ndarray
    chance: np.ndarray


class Sites:
    """One chromosome's peaks. Each frame of `tracks` has summit, strength and strand.

    `densities` has each track's peaks per Mb in the whole file: a rank means more among few.
    """

    def __init__(self, tracks: dict[str, pd.DataFrame], densities: dict[str, float]) -> None:
        peaks = pd.concat(tracks, names=["track"]).reset_index("track")
        bins, weights = peaks.summit.to_numpy() // SITE_SIZE, peaks.strength.to_numpy() ** 2
        ctcf, strand = (peaks.track == "CTCF").to_numpy(), peaks.strand.to_numpy()
        channels = ctcf, ~ctcf, ctcf & (strand == "+"), ctcf & (strand == "-")
        weights = weights + 1e-3
        sums = [np.bincount(bins, weights * own) for own in channels]
        total = sums[0] + sums[1]
        self.bins = _strongest_bins(total)
        middles = np.bincount(bins, weights * peaks.summit)[self.bins] / total[self.bins]
        self.positions, self.strengths = middles.astype(np.int64), total[self.bins]
        windows = [moving_sums(one, *ends)[self.bins] for one in sums for ends in _WINDOWS]
        best = np.zeros((2, len(total)))
        np.maximum.at(best, ((~ctcf).astype(int), bins), weights)
        own = np.vstack(
            [np.sqrt(np.maximum(windows, 0)), best[:, self.bins], best[:, self.bins] ** 4]
        )
        self._own = own.T.astype(np.float32)
        # Strong sites between two others are what stops a loop.
        running = np.cumsum([*sums, *(best**4), *(best[0] ** 4 * (one > 0) for one in sums[2:])], 1)
        self._before, self._after = (
            running.take(self.bins + step, axis=1, mode="clip").T.astype(np.float32)
            for step in (-2, 1)
        )
        known = [np.log1p(densities.get(track, 0)) for track in TRACKS]
        self._general = np.array([*known, sums[2].any()], np.float32)

    def pairs(self) -> np.ndarray:
        """Rows of two sites' numbers."""
        starts, stops = (self.bins.searchsorted(self.bins + n) for n in (SPANS.start, SPANS.stop))
        firsts = np.repeat(np.arange(len(starts)), stops - starts)
        return np.column_stack(
            [firsts, starts[firsts] + np.arange(len(firsts)) - firsts.searchsorted(firsts)]
        )

    def features(self, pairs: np.ndarray) -> np.ndarray:
        first, second = pairs.T
        span = (self.bins[second] - self.bins[first]).astype(np.float32)[:, None]
        between = np.log1p(np.maximum(self._before[second] - self._after[first], 0))
        general = np.broadcast_to(self._general, (len(pairs), len(self._general)))
        return np.hstack(
            [self._own[first], self._own[second], between, np.log(span), 5 / span, general]
        )

    def likely_pairs(self) -> Pairs:
        pairs, layers = self.pairs(), shipped("peaks")
        pieces = np.array_split(pairs, 1 + len(pairs) // _PAIRS_AT_ONCE)
        chance = expit(np.concatenate([output(layers, self.features(one)) for one in pieces]))
        kept = chance > _LEAST_CHANCE
        return Pairs(self.positions[pairs[kept]], chance[kept])


def peaks_per_mb(peaks: pd.DataFrame) -> float:
    """Over the megabases that have any, since a file may cover a part of a genome."""
    return len(peaks) / max(peaks.groupby(["chrom", peaks.summit // 1_000_000]).ngroups, 1)


def _strongest_bins(total: np.ndarray) -> np.ndarray:
    bins = np.flatnonzero(total)
    most = max(int(_MOST_SITES * len(total)), 100)
    return np.sort(bins[np.argsort(-total[bins], kind="stable")[:most]])

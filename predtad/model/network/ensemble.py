"""Trained networks, and how tracks are shown to them."""

import dataclasses

import numpy as np

from predtad.features.context import mirror_order
from predtad.model.network.layers import REACH, forward

_MISSING_FLAG = 0.3
_PIECE = 2048  # Positions at a time: they stay in the cache, which halves the time.


@dataclasses.dataclass(frozen=True, eq=False)
class Ensemble:
    """One network for each fold. Their mean is better than one trained on all the folds."""

    channels: list[str]
    weights: np.ndarray  # A row for each network.

    def scores(self, levels: np.ndarray) -> np.ndarray:
        """Log odds along one chromosome from (positions, channels), read both ways."""
        pieces = []
        for first in range(0, len(levels), _PIECE):
            margin = min(first, REACH)
            piece = self._both_ways(levels[first - margin : first + _PIECE + REACH])
            pieces.append(piece[margin : margin + _PIECE])
        return np.concatenate(pieces)

    def _both_ways(self, levels: np.ndarray) -> np.ndarray:
        mirrored = levels[::-1, mirror_order(self.channels)]
        inputs = encoded(np.stack([levels, mirrored], axis=1))
        both = np.mean([forward(one, inputs, 2)[0] for one in self.weights], axis=0)
        return (both[::2] + both[1::2][::-1]) / 2


def encoded(levels: np.ndarray) -> np.ndarray:
    """From (positions, crops, channels) with NaN, to a value and a flag for each channel."""
    values = np.ascontiguousarray(levels.reshape(-1, levels.shape[-1]).T)
    missing = np.isnan(values)
    return np.concatenate([np.where(missing, 0, values - 0.5), missing * np.float32(_MISSING_FLAG)])

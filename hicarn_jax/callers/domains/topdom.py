"""Domains by the method of Shin et al. 2016, and the concordance of two sets of them."""

import dataclasses
import itertools

import numpy as np
from scipy.special import ndtr

from hicarn_jax.common.arrays import moving_sums, ratio, runs
from hicarn_jax.common.ranks import mean_ranks
from hicarn_jax.contacts.band import Band
from hicarn_jax.contacts.windows import diamond_sums

DEFAULT_WINDOW = 100_000

_SIGNIFICANCE = 0.05
_ENDS_AT_ONCE = 16
_VALUES_AT_ONCE = 1 << 19


@dataclasses.dataclass(frozen=True)
class Partition:
    """Part `k` runs from bin `edges[k]` up to `edges[k + 1]`."""

    edges: np.ndarray
    tags: np.ndarray  # "domain", "boundary" or "gap"
    signal: np.ndarray  # for each bin; NaN in gaps

    @property
    def domains(self) -> np.ndarray:
        """Rows of start and stop."""
        return np.column_stack([self.edges[:-1], self.edges[1:]])[self.tags == "domain"]


def topdom(band: Band, window: int) -> Partition:
    """`window` is in bins, and `band` has more than twice as many diagonals."""
    ones = np.ones(len(band))
    cells = moving_sums(ones, 1 - window, 0) * moving_sums(ones, 1, window)
    signal = ratio(diamond_sums(band.counts, window, own_row=True), cells)
    present = Band(band.counts[:, : window + 1], band.resolution).mask
    stretches = runs(present)
    test = _RankSumTest(band, window, stretches)
    minima = np.array(
        [start + at for start, stop in stretches for at in _minima(signal[start:stop])], int
    )
    kept = minima[test.significant(minima)]
    edges = np.unique(np.concatenate([[0, len(band)], stretches.ravel(), kept + 1]))
    tags = np.where(present[edges[:-1]], "domain", "gap").astype("U8")
    # Nearly every domain fails at its middle bin, which spares testing the others.
    parts = np.flatnonzero(tags == "domain")
    for part in parts[test.significant((edges[parts] + edges[parts + 1] - 1) // 2)]:
        if test.significant(np.arange(edges[part], edges[part + 1])).all():
            tags[part] = "boundary"
    return Partition(edges, tags, np.where(present, signal, np.nan))


def concordance(first: np.ndarray, second: np.ndarray) -> float:
    """Of two partitions of one span, given by their edges: 1 if they are the same."""
    parts = (len(first) - 1) * (len(second) - 1)
    if parts == 1:
        return 1.0
    edges = np.union1d(first, second)
    sizes = [np.diff(one)[np.searchsorted(one, edges[:-1], "right") - 1] for one in (first, second)]
    shared = np.diff(edges).astype(float) ** 2 / sizes[0] / sizes[1]
    return float((shared.sum() - 1) / (np.sqrt(parts) - 1))


def _minima(signal: np.ndarray) -> list[int]:
    step = np.abs(np.diff(signal)).mean() if len(signal) > 3 else 0
    if not step:
        return []
    heights, turns = signal / step, [0]
    while turns[-1] < len(signal) - 1:
        turns.append(turns[-1] + _segment_length(heights[turns[-1] :]))
    found = {at for at in turns[1:-1] if signal[at] < min(signal[at - 1], signal[at + 1])}
    for start, end in itertools.pairwise(turns[:-1]):
        lowest = start + int(signal[start : end + 1].argmin())
        if signal[lowest] < min(signal[start], signal[end]):
            found.add(lowest)
    return sorted(found)


def _segment_length(heights: np.ndarray) -> int:
    """How far a line from the first point grows before its length less its misfit falls."""
    for first in range(1, len(heights) - 1, _ENDS_AT_ONCE):
        rise = heights[: first + _ENDS_AT_ONCE + 1] - heights[0]
        along = np.arange(len(rise))
        ends = along[first:, None]
        off_line = np.abs(rise[first:, None] * along - ends * rise) * (along < ends)
        length = np.hypot(along[first:], rise[first:])
        score = length - off_line.sum(axis=1) / length
        falls = score[1:] < score[:-1]
        if falls.any():
            return first + int(falls.argmax())
    return len(heights) - 1


class _RankSumTest:
    """Whether the contacts across a bin rank below those on either side of it."""

    def __init__(self, band: Band, window: int, stretches: np.ndarray) -> None:
        values = band.counts[:, : 2 * window + 1].astype(np.float64)
        pairs = np.maximum(len(band) - np.arange(values.shape[1]), 2)
        means = values.sum(axis=0) / pairs
        variances = np.maximum((values**2).sum(axis=0) - pairs * means**2, 0) / (pairs - 1)
        self._scores = ratio(values - means, np.sqrt(variances))
        self._stretches = stretches
        rows, columns = np.triu_indices(2 * window + 1, 1)
        across = (rows <= window) & (columns > window)
        used = ~across | (rows > 0)
        self._rows, self._columns = rows[used] - window, columns[used] - window
        self._across = across[used]

    def significant(self, bins: np.ndarray) -> np.ndarray:
        pieces = np.array_split(bins, 1 + len(bins) * len(self._rows) // _VALUES_AT_ONCE)
        return np.concatenate([self._p_values(piece) < _SIGNIFICANCE for piece in pieces])

    def _p_values(self, bins: np.ndarray) -> np.ndarray:
        own = self._stretches[np.searchsorted(self._stretches[:, 0], bins, "right") - 1]
        rows = bins[:, None] + self._rows
        inside = (rows >= own[:, :1]) & (bins[:, None] + self._columns < own[:, 1:])
        scores = self._scores[rows * inside, self._columns - self._rows]
        total, across = inside.sum(axis=1), (inside & self._across).sum(axis=1)
        # Cells outside the stretch rank last, and so leave the other ranks as they are.
        centred = (mean_ranks(np.where(inside, scores, np.inf)) - (total[:, None] + 1) / 2) * inside
        variance = ratio(across * (total - across) * (centred**2).sum(axis=1), total * (total - 1))
        return ndtr(ratio(centred[:, self._across].sum(axis=1) + 0.5, np.sqrt(variance), np.inf))

"""A genome's chromosomes, laid end to end as one line of 10 kb bins."""

import dataclasses
import functools
from collections.abc import Iterable, Iterator

import numpy as np
import pandas as pd

from hicarn_jax.common.ranges import centres
from hicarn_jax.common.tracks.builds import Assembly

BIN = 10_000


@dataclasses.dataclass(frozen=True, eq=False)
class Genome(Assembly):
    """Each chromosome's last, partial bin is left out."""

    @functools.cached_property
    def spans(self) -> dict[str, slice]:
        """Each chromosome's bins."""
        edges = np.cumsum([0, *(size // BIN for size in self.sizes.values())]).tolist()
        return {chrom: slice(*edges[n : n + 2]) for n, chrom in enumerate(self.sizes)}

    @property
    def n_bins(self) -> int:
        return sum(size // BIN for size in self.sizes.values())

    @functools.cached_property
    def chrom_of_bin(self) -> np.ndarray:
        """The number, in `sizes`, of each bin's chromosome."""
        return np.repeat(np.arange(len(self.sizes)), [n // BIN for n in self.sizes.values()])

    def bins(self) -> pd.DataFrame:
        firsts = np.array([span.start for span in self.spans.values()])
        start = (np.arange(self.n_bins) - firsts[self.chrom_of_bin]) * BIN
        chrom = pd.Categorical.from_codes(self.chrom_of_bin, list(self.sizes))
        return pd.DataFrame({"chrom": chrom, "start": start, "end": start + BIN})

    def on(self, chroms: Iterable[str]) -> np.ndarray:
        """Which bins lie on these chromosomes."""
        requested = set(chroms)
        return np.array([chrom in requested for chrom in self.sizes])[self.chrom_of_bin]

    def by_chromosome(self, bins: np.ndarray) -> Iterator[tuple[slice, slice]]:
        """For each chromosome that has some of the sorted `bins`: its span, and which they are."""
        for span in self.spans.values():
            first, last = np.searchsorted(bins, [span.start, span.stop])
            if first < last:
                yield span, slice(first, last)

    def chrom_numbers(self, chroms: pd.Series) -> np.ndarray:
        codes, names = pd.factorize(chroms)
        return pd.Index(list(self.sizes)).get_indexer(names)[codes]

    def along(self, chroms: pd.Series, positions: pd.Series | np.ndarray) -> np.ndarray:
        """Base pairs along the whole line, held within each chromosome's bins."""
        edges = BIN * np.array([0, *(span.stop for span in self.spans.values())])
        numbers = self.chrom_numbers(chroms)
        first, last = edges[numbers], edges[numbers + 1]
        return np.clip(first + np.asarray(positions, dtype=np.int64), first, last)

    def coverage(self, frame: pd.DataFrame, weights: np.ndarray | float = 1.0) -> np.ndarray:
        """For each bin, the sum of each interval's weight times the share of the bin it covers."""
        weights = np.broadcast_to(weights, len(frame))
        whole, part = np.zeros(self.n_bins + 1), np.zeros(self.n_bins + 1)
        for column, sign in (("start", 1), ("end", -1)):
            index, offset = np.divmod(self.along(frame.chrom, frame[column]), BIN)
            whole += sign * np.bincount(index, weights, self.n_bins + 1)
            part += sign * np.bincount(index, weights * offset, self.n_bins + 1)
        # Rounding clears what the running sum leaves behind in empty bins.
        return np.round(np.cumsum(whole) - part / BIN, 9)[:-1]

    def touching(self, frame: pd.DataFrame, weights: np.ndarray | float = 1.0) -> np.ndarray:
        """For each bin, the summed weights of the intervals that reach into it."""
        start = frame.start // BIN * BIN
        end = np.maximum(-(-frame.end // BIN) * BIN, start + BIN)
        return self.coverage(frame.assign(start=start, end=end), weights)

    def bin_of(self, frame: pd.DataFrame) -> np.ndarray:
        """The bin that holds each interval's centre."""
        stops = np.array([span.stop for span in self.spans.values()])
        last = stops[self.chrom_numbers(frame.chrom)] - 1
        return np.minimum(self.along(frame.chrom, centres(frame)) // BIN, last)

    def windows(self, values: np.ndarray, frame: pd.DataFrame, reach: int) -> pd.DataFrame:
        """A row of bins for each interval, to `reach` on each side of its centre, or NaN."""
        middle = self.bin_of(frame)[:, None]
        bins = middle + np.arange(-reach // BIN, reach // BIN)
        inside = np.clip(bins, 0, self.n_bins - 1)
        valid = (inside == bins) & (self.chrom_of_bin[inside] == self.chrom_of_bin[middle])
        return pd.DataFrame(np.where(valid, values[inside], np.nan), index=frame.index)

    def in_gaps(self, *kinds: str) -> np.ndarray:
        """Which bins touch a gap of one of these kinds, or of any kind if none is named."""
        return self.touching(self.gaps[self.gaps.kind.isin(kinds)] if kinds else self.gaps) > 0

    def in_long_run(self, mask: np.ndarray, length: int) -> np.ndarray:
        """Which bins lie in a stretch of at least `length` base pairs where `mask` holds."""
        breaks = (np.diff(mask, prepend=False) != 0) | (np.diff(self.chrom_of_bin, prepend=0) != 0)
        run = np.cumsum(breaks)
        return mask & (np.bincount(run)[run] * BIN >= length)

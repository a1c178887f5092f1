"""A library's plain figures: its contacts, their decay, its coverage and its noise."""

import dataclasses
from collections.abc import Sequence

import numpy as np

from hicarn_jax.common.arrays import ratio
from hicarn_jax.contacts.band import Band
from hicarn_jax.contacts.contact_map import ContactMap
from hicarn_jax.contacts.expected import Expected
from hicarn_jax.contacts.hot_pixels import hot_pixels

_CLOSE = 20_000
_SLOPE_SPAN = (100_000, 1_000_000)
# Rao et al. 2014 take a map's resolution as the finest at which 80% of bins have 1,000 contacts.
_USEFUL_CONTACTS, _USEFUL_SHARE = 1000, 0.8
_BIN_SIZES = [step * 10**power for power in range(3, 7) for step in (1, 2, 2.5, 5)]


@dataclasses.dataclass(frozen=True)
class Coverage:
    """What one chromosome's band shows."""

    decay: np.ndarray
    factors: np.ndarray  # of the bins with reads
    masked: int  # of the bins from its first contact to its last
    span: int
    hot_pixels: int
    pull_down: bool

    @classmethod
    def of(cls, stored: Band, calm: Band) -> "Coverage":
        """`calm` is `stored` without its hot pixels, and without its empty ends."""
        expected = Expected.of(calm)
        return cls(
            expected.decay,
            expected.coverage[calm.mask],
            int(np.count_nonzero(~expected.well_covered)),
            len(calm),
            len(hot_pixels(stored)[1]),
            expected.pull_down is not None,
        )


@dataclasses.dataclass(frozen=True)
class Quality:
    """Shares are of all contacts with an end on a chosen chromosome. NaN is unknown."""

    contacts: int
    cis: float
    trans: float  # NaN if the file has none, as when they were left out
    under_20kb: float
    decay_slope: float  # of log contacts on log separation, from 100 kb to 1 Mb
    coverage_spread: float  # the upper decile of bins' coverage over the lower
    masked_bins: float
    scatter: float
    hot_pixels: int
    pull_down: bool
    decay: np.ndarray = dataclasses.field(repr=False)
    resolution: int = dataclasses.field(repr=False)
    poor_bin_contacts: float = dataclasses.field(repr=False)  # independent ones; 20% have fewer

    @classmethod
    def of(
        cls, contacts: ContactMap, chroms: Sequence[str], parts: Sequence[Coverage], scatter: float
    ) -> "Quality":
        size, (total, cis, close), bin_totals = contacts.bins.resolution, *_sums(contacts, chroms)
        decay = np.average([one.decay for one in parts], 0, [len(one.factors) for one in parts])
        low, high = np.quantile(np.concatenate([one.factors for one in parts]), (0.1, 0.9))
        return cls(
            contacts=round(total),
            cis=cis / total,
            trans=1 - cis / total if cis < total else np.nan,
            under_20kb=close / total if size <= _CLOSE else np.nan,
            decay_slope=_slope(decay, size),
            coverage_spread=float(ratio(high, low, np.nan)),
            masked_bins=sum(one.masked for one in parts) / sum(one.span for one in parts),
            scatter=scatter,
            hot_pixels=sum(one.hot_pixels for one in parts),
            pull_down=2 * sum(one.span for one in parts if one.pull_down)
            > sum(one.span for one in parts),
            decay=decay,
            resolution=size,
            poor_bin_contacts=np.quantile(bin_totals[bin_totals > 0], 1 - _USEFUL_SHARE) / scatter,
        )

    def figures(self) -> dict[str, float]:
        return {one.name: getattr(self, one.name) for one in dataclasses.fields(self) if one.repr}

    def finest_bin(self, reads_factor: float) -> int:
        """In base pairs, with that many times the reads."""
        needed = self.resolution * _USEFUL_CONTACTS / (self.poor_bin_contacts * reads_factor)
        return int(next((size for size in _BIN_SIZES if size >= needed), _BIN_SIZES[-1]))


def _sums(contacts: ContactMap, chroms: Sequence[str]) -> tuple[np.ndarray, np.ndarray]:
    """All contacts, those in cis and those that are close; and each chosen bin's contacts."""
    bins = contacts.bins
    chosen = np.isin(np.array(list(bins.sizes)), chroms)[bins.chrom_of_bin]
    sums, totals = np.zeros(3), np.zeros(len(bins))
    for chunk in contacts.all_pixels():
        row, column, value = chunk.where(chosen[chunk.row] | chosen[chunk.column])
        cis, separation = bins.chrom_of_bin[row] == bins.chrom_of_bin[column], column - row
        # The ends of a contact lie anywhere in their bins, so the last diagonal counts in part.
        close = np.clip(_CLOSE / bins.resolution + 0.5 - separation, 0, 1) * cis
        sums += value.sum(dtype=float), value.sum(where=cis, dtype=float), close @ value
        totals += np.bincount(row, value, len(bins))
        totals += np.bincount(column, value * (separation > 0), len(bins))
    return sums, totals[chosen]


def _slope(decay: np.ndarray, resolution: int) -> float:
    first, last = (round(end / resolution) for end in _SLOPE_SPAN)
    at = np.unique(np.geomspace(max(first, 2), max(last, 2), 10).round().astype(int))
    at = at[at < len(decay)]
    at = at[decay[at] > 0]
    return float(np.polyfit(np.log(at), np.log(decay[at]), 1)[0]) if len(at) > 2 else np.nan

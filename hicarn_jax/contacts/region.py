"""A stretch of one chromosome: as people type it, and as a band."""

import dataclasses
from collections.abc import Iterable, Mapping

import numpy as np

from hicarn_jax.common import region
from hicarn_jax.common.arrays import moving_sums
from hicarn_jax.common.chroms import match_chrom
from hicarn_jax.contacts.band import Band
from hicarn_jax.contacts.contact_map import ContactMap
from hicarn_jax.contacts.limits import check_analysed_band

_EXCERPT_BINS = 200


class Region(region.Region):
    @classmethod
    def parse(cls, text: str, contacts: ContactMap) -> "Region":
        return cls.within(text, contacts.bins.sizes, contacts.path)


def chroms_of(regions: Iterable[str]) -> list[str]:
    """What names the chromosome of a map that does not name its own."""
    return list({text.strip().partition(":")[0] for text in regions})


def read_region(
    contacts: ContactMap,
    chrom: str,
    bins: range,
    width: int,
    *,
    factor: int = 1,
    weights: np.ndarray | None = None,
) -> Band:
    """The contacts within `bins`, summed into bins `factor` times the size.

    `width` is the number of those larger diagonals, and `weights` are the chromosome's.
    """
    chrom = match_chrom(chrom, contacts.bins.sizes, contacts.path)
    span = contacts.bins.spans[chrom][bins.start : bins.stop]
    length = -(-len(bins) // factor)
    check_analysed_band(length, width)
    counts = np.zeros((length, width), np.float32)
    for chunk in contacts.pixels(chrom, width=width * factor):
        if len(chunk.row) and chunk.row[0] >= span.stop:
            break
        row, column, value = chunk.where((chunk.row >= span.start) & (chunk.column < span.stop))
        if weights is not None:
            first = span.start - bins.start
            value = value * weights[row - first] * weights[column - first]
        row, column = (row - span.start) // factor, (column - span.start) // factor
        near = column - row < width
        np.add.at(counts, (row[near], (column - row)[near]), value[near].astype(np.float32))
    return Band(counts, contacts.bins.resolution * factor)


@dataclasses.dataclass(frozen=True)
class Excerpt:
    """One short stretch of several maps, kept for a report's picture."""

    chrom: str
    start: int  # base pairs
    bands: dict[str, Band]

    @classmethod
    def at(cls, chrom: str, offset: int, bands: Mapping[str, Band], rows: range) -> "Excerpt":
        """`rows` of bands whose first row is bin `offset` of `chrom`."""
        start = max(rows.start, 0)
        cut = {label: band.crop(start, rows.stop) for label, band in bands.items()}
        return cls(chrom, (offset + start) * next(iter(cut.values())).resolution, cut)

    @classmethod
    def fullest(cls, chrom: str, offset: int, bands: Mapping[str, Band]) -> "Excerpt":
        """The stretch with the fewest empty bins that is nearest the middle: not the prettiest."""
        first = next(iter(bands.values()))
        size = min(_EXCERPT_BINS, first.width)
        mappable = moving_sums(first.mask, 0, size - 1)
        starts = np.flatnonzero(mappable == mappable.max())
        start = int(starts[np.abs(starts - (len(first) - size) / 2).argmin()])
        return cls.at(chrom, offset, bands, range(start, start + size))

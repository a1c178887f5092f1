"""A stretch of one chromosome, as a band."""

import dataclasses
from collections.abc import Iterable, Mapping

import numpy as np

from hicarn_jax.common.arrays import moving_sums
from hicarn_jax.common.chroms import match_chrom
from hicarn_jax.contacts.band import Band, pixel_weights
from hicarn_jax.contacts.contact_map import ContactMap
from hicarn_jax.contacts.limits import check_analysed_band

_EXCERPT_BINS = 200


def chroms_of(regions: Iterable[str]) -> list[str]:
    """What names the chromosome of a map that does not name its own."""
    return list({text.strip().partition(":")[0] for text in regions})


def read_region(
    contacts: ContactMap, chrom: str, bins: range, width: int, *, weights: np.ndarray | None = None
) -> Band:
    """The contacts within `bins`, times `weights`, which are the chromosome's."""
    check_analysed_band(len(bins), width)
    band = contacts.band(match_chrom(chrom, contacts.bins.sizes, contacts.path), width, rows=bins)
    if weights is None:
        return band
    return Band(
        band.counts * pixel_weights(weights[bins.start : bins.stop], width), band.resolution
    )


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

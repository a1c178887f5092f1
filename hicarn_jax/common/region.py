"""A stretch of one chromosome."""

import dataclasses
from collections.abc import Mapping
from typing import Self

from hicarn_jax.common.chroms import match_chrom
from hicarn_jax.common.errors import InputError
from hicarn_jax.common.lengths import parse_span


@dataclasses.dataclass(frozen=True)
class Region:
    """In base pairs, from zero; `end` is the first one outside."""

    chrom: str
    start: int
    end: int

    def __str__(self) -> str:
        return f"{self.chrom}:{self.start}-{self.end}"

    @classmethod
    def within(cls, text: str, sizes: Mapping[str, int], where: object) -> Self:
        """Takes chr4, chr4:40,000,000-42,500,000, 4:40M-42.5M and chr4:40-42.5Mb.

        `where` names the source of the chromosomes' `sizes` in an error.
        """
        name, colon, span = text.strip().rpartition(":")
        if not colon or text in sizes:
            chrom = match_chrom(text, sizes, where)
            return cls(chrom, 0, sizes[chrom])
        chrom = match_chrom(name, sizes, where)
        start, end = parse_span(chrom, span)
        if not start < min(end, sizes[chrom]):
            raise InputError(
                f"the region {text} is empty: it runs from {start:,} to {end:,}, and {chrom} has "
                f"{sizes[chrom]:,} bp."
            )
        return cls(chrom, start, min(end, sizes[chrom]))

    def bins(self, resolution: int) -> range:
        """Those of its chromosome that it touches."""
        return range(self.start // resolution, -(-self.end // resolution))

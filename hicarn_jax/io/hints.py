"""What the user says about a file that does not carry its chromosome or its resolution."""

import dataclasses
from pathlib import Path

from hicarn_jax.common.errors import InputError
from hicarn_jax.common.lengths import parse_span


@dataclasses.dataclass(frozen=True)
class Hints:
    """`part` is what follows `::` in the file's name."""

    path: Path
    part: str = ""
    chroms: tuple[str, ...] = ()
    resolution: int | None = None

    def complete(self, resolution: int | None = None) -> tuple[str, int]:
        """The user's chromosome, and the file's `resolution` or else the user's."""
        named = [self.part.partition(":")[0]] if self.part else self.chroms
        chrom = named[0] if len(named) == 1 else None
        resolution = resolution or self.resolution
        if chrom and resolution:
            return chrom, resolution
        missing = {} if chrom else {"which one chromosome it holds": "--chroms=chr1"}
        missing |= {} if resolution else {"its bin size": "--resolution=10000"}
        raise InputError(
            f"{self.path} does not say {' or '.join(missing)}. State that, as in "
            f"{' and '.join(missing.values())}."
        )

    def first_bin(self, length: int, resolution: int) -> int:
        """Where a matrix of `length` bins starts: at zero, unless `part` is a region."""
        chrom, colon, span = self.part.partition(":")
        if not colon:
            return 0
        start, end = parse_span(chrom, span)
        if start % resolution or -(-(end - start) // resolution) != length:
            raise InputError(
                f"{self.path} has {length} bins, and {self.part} is not that many whole bins of "
                f"{resolution} bp. Mend the region or --resolution."
            )
        return start // resolution

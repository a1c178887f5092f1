"""What the user says about a file that does not carry its chromosome or its resolution."""

import dataclasses
import logging
from pathlib import Path

from hicarn_jax.common.errors import InputError
from hicarn_jax.common.lengths import parse_span
from hicarn_jax.common.region import Region

_BASES = {"0-based": 0, "1-based": 1}

_log = logging.getLogger(__name__)


@dataclasses.dataclass(frozen=True)
class Hints:
    """`part` is what follows `::` in the file's name, and `base` the number of its first bin."""

    path: Path
    part: str = ""
    chroms: tuple[str, ...] = ()
    resolution: int | None = None
    base: int | None = None

    @classmethod
    def of(cls, path: Path, part: str, chroms: tuple[str, ...], resolution: int | None) -> "Hints":
        words = part.split("::")
        base = next((_BASES[word] for word in words if word in _BASES), None)
        part = "::".join(word for word in words if word not in _BASES)
        return cls(path, part, chroms, resolution, base)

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

    def region_bins(self, resolution: int) -> range | None:
        """The bins of the region that `part` names, if it names one."""
        chrom, colon, span = self.part.partition(":")
        if not colon:
            return None
        start, end = parse_span(chrom, span)
        if start % resolution:
            raise InputError(
                f"{self.part} does not start on a bin of {resolution} bp. Mend the region or "
                "--resolution."
            )
        return Region(chrom, start, end).bins(resolution)

    def shift(self, lowest: int, highest: int, resolution: int) -> int:
        """What turns the file's own bin numbers into the chromosome's, which count from 0."""
        region, base = self.region_bins(resolution), self.base
        # Numbers that are too high for the region count from the start of the chromosome.
        own = region if region and highest <= len(region) else None
        if region and not own and not region.start <= lowest <= highest <= region.stop:
            raise InputError(f"{self.path} has bins {lowest} to {highest}, outside {self.part}.")
        if base == 1 and lowest == 0:
            raise InputError(f"{self.path} has a bin 0, so it is not 1-based.")
        if base is None and lowest > 0:
            name = "::".join(filter(None, [self.path.name, self.part]))
            remedy = f"Name it as {name}::0-based or {name}::1-based."
            if lowest == 1:
                raise InputError(f"{self.path} has no bin 0, so may count from 0 or 1. {remedy}")
            _log.warning(f"{self.path} starts at bin {lowest}, taken to count from 0. {remedy}")
        return (own.start if own else 0) - (base or 0)

"""The builds known by name, from the tables that bioframe ships."""

import dataclasses
import functools
from collections.abc import Mapping

import pandas as pd

from hicarn_jax.common.chroms import plain_name

BUILDS = ("hg19", "hg38", "mm10", "mm39", "mm9", "hs1")
_OTHER_NAMES = {"grch37": "hg19", "grch38": "hg38", "grcm38": "mm10", "grcm39": "mm39"}


def no_gaps() -> pd.DataFrame:
    return pd.DataFrame({"chrom": [], "start": [], "end": [], "kind": []}).astype(
        {"chrom": str, "start": int, "end": int, "kind": str}
    )


@dataclasses.dataclass(frozen=True, eq=False)
class Assembly:
    """The chromosomes that rows are placed on. `name` stands for them in messages."""

    name: str
    sizes: dict[str, int]
    gaps: pd.DataFrame = dataclasses.field(default_factory=no_gaps)  # chrom, start, end, kind
    has_gap_table: bool = False  # If not, `gaps` holds only the centromeres, roughly.


def build_named(assembly: object) -> str | None:
    name = assembly.strip().lower() if isinstance(assembly, str) else ""
    return name if name in BUILDS else _OTHER_NAMES.get(name)


@functools.cache
def build_sizes(build: str) -> dict[str, int]:
    import bioframe

    sizes = bioframe.assembly_info(build).chromsizes
    return {chrom: int(size) for chrom, size in sizes.items() if chrom != "chrM"}


def name_of_sizes(sizes: Mapping[str, int]) -> str | None:
    """The build that has chromosomes of exactly these lengths, if there is one."""
    given = {plain_name(chrom): size for chrom, size in sizes.items()}
    for build in BUILDS:
        known = {plain_name(chrom): size for chrom, size in build_sizes(build).items()}
        shared = given.keys() & known.keys()
        if shared and all(given[chrom] == known[chrom] for chrom in shared):
            return build
    return None


def build_centromeres(build: str) -> pd.DataFrame:
    import bioframe

    bands = bioframe.assembly_info(build).cytobands
    if bands is None:
        # Mouse chromosomes other than Y start with 3 Mb of unsequenced centromere.
        chroms = [chrom for chrom in build_sizes(build) if chrom != "chrY"]
        return pd.DataFrame({"chrom": chroms, "start": 0, "end": 3_000_000, "kind": "centromere"})
    return bands[bands.stain == "acen"].assign(kind="centromere")[list(no_gaps())]

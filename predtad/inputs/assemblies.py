"""A genome from a build's name or a sizes file, with its gaps."""

import dataclasses
import logging
import re
from collections.abc import Mapping
from pathlib import Path

import pandas as pd

from hicarn_jax.common.errors import InputError, listing
from hicarn_jax.common.intervals import CHROM_NAMES, read_intervals
from hicarn_jax.common.tables import Source, label_of, read_table
from hicarn_jax.common.tracks.builds import (
    BUILDS,
    build_centromeres,
    build_named,
    build_sizes,
    name_of_sizes,
    no_gaps,
)
from hicarn_jax.common.tracks.placing import place
from predtad.inputs.genome import Genome

_LOG = logging.getLogger(__name__)
_NOT_A_CHROMOSOME = re.compile(r"^chrUn|^[Tt]otal$|_(random|alt|fix|hap\d+|decoy)$")
SHORTEST_CHROMOSOME = 500_000
LARGEST_GENOME = 50 * 10**9


def load_genome(assembly: Source | Mapping[str, int], gaps: Source | None = None) -> Genome:
    """Lays a genome out in 10 kb bins. Sequences under 500 kb are left out.

    Args:
        assembly: hg19, hg38, mm9, mm10, mm39 or hs1; or chromosome sizes, as a file, a data
            frame or a mapping.
        gaps: UCSC's gap table or a BED. Without it, a known build's centromeres are its `acen`
            bands, or a mouse chromosome's first 3 Mb.

    Returns:
        The genome that the other functions take.
    """
    if build := build_named(assembly):
        genome = Genome(build, build_sizes(build), build_centromeres(build))
    else:
        sizes = dict(assembly) if isinstance(assembly, Mapping) else _read_sizes(assembly)
        genome = Genome(name_of_sizes(sizes) or "the given genome", _chromosomes(sizes))
    if gaps is None:
        return genome
    frame = place(read_intervals(gaps), genome, label_of(gaps), quiet=True)
    kind = frame["name"].str.lower() if "name" in frame else "gap"
    frame = frame.assign(kind=kind)[list(no_gaps())]
    # UCSC keeps hg38's centromeres in another table.
    if not (frame.kind == "centromere").any():
        rough = genome.gaps.assign(kind="centromere band")
        frame = pd.concat([frame, rough], ignore_index=True)
    return dataclasses.replace(genome, gaps=frame, has_gap_table=True)


def _read_sizes(source: Source) -> dict[str, int]:
    if not isinstance(source, pd.DataFrame) and not Path(source).expanduser().exists():
        raise InputError(
            f"the assembly {str(source)!r} is neither a file of chromosome sizes "
            f"nor one of {listing(BUILDS)}."
        )
    table = read_table(source, known=(*CHROM_NAMES[:3], "size", "length"))
    columns = table.positions
    if len(columns) < 2:
        raise InputError(f"{table.source} needs two columns: chromosome and length.")
    length = table.find("size", "length") or columns[1]
    name = table.find(*CHROM_NAMES[:3]) or columns[0]
    sizes = table.numbers(length, whole=True)
    if (bad := ~(sizes > 0)).any():
        table.refuse(bad, length, "is not a chromosome's length")
    if (bad := table.text(name).duplicated()).any():
        table.refuse(bad, name, "comes twice, so this is not a file of chromosome sizes")
    return dict(zip(table.text(name), map(int, sizes), strict=True))


def _chromosomes(sizes: dict[str, int]) -> dict[str, int]:
    kept = {
        chrom: int(size)
        for chrom, size in sizes.items()
        if size >= SHORTEST_CHROMOSOME and not _NOT_A_CHROMOSOME.search(chrom)
    }
    if not kept:
        raise InputError(f"the genome has no chromosome of {SHORTEST_CHROMOSOME:,} bp or more.")
    if sum(kept.values()) > LARGEST_GENOME:
        raise InputError(f"the genome is larger than the limit of {LARGEST_GENOME // 10**9} Gb.")
    if len(kept) < len(sizes):
        _LOG.info("Left out %d short or unplaced sequences.", len(sizes) - len(kept))
    return kept

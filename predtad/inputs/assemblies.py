"""Genomes by name, from the tables that bioframe ships, or from a sizes file."""

import dataclasses
import functools
import logging
import re
from collections.abc import Mapping
from pathlib import Path

import numpy as np
import pandas as pd

from hicarn_jax.common.chroms import plain_name
from hicarn_jax.common.errors import InputError, listing
from hicarn_jax.common.intervals import CHROM_NAMES
from hicarn_jax.common.tables import drop_rows
from predtad.genome import Genome, no_gaps
from predtad.inputs.sources import Source, intervals_from, label_of, table_from

_LOG = logging.getLogger(__name__)
BUILDS = ("hg19", "hg38", "mm10", "mm39", "mm9", "hs1")
_OTHER_NAMES = {"grch37": "hg19", "grch38": "hg38", "grcm38": "mm10", "grcm39": "mm39"}
_NOT_A_CHROMOSOME = re.compile(r"^chrUn|^[Tt]otal$|_(random|alt|fix|hap\d+|decoy)$")
SHORTEST_CHROMOSOME = 500_000
LARGEST_GENOME = 50 * 10**9
# A bin of a Hi-C map, or a boundary widened around one, may run past the chromosome's end.
_END_SLACK = 200_000


def load_genome(assembly: Source | Mapping[str, int], gaps: Source | None = None) -> Genome:
    """A build's name, or chromosome sizes; `gaps` is UCSC's gap table or a BED file."""
    if build := build_named(assembly):
        genome = Genome(build, build_sizes(build), _centromeres(build))
    else:
        sizes = dict(assembly) if isinstance(assembly, Mapping) else _read_sizes(assembly)
        genome = Genome(name_of_sizes(sizes) or "the given genome", _chromosomes(sizes))
    if gaps is None:
        return genome
    frame = place(intervals_from(gaps), genome, label_of(gaps), quiet=True)
    kind = frame["name"].str.lower() if "name" in frame else "gap"
    frame = frame.assign(kind=kind)[list(no_gaps())]
    # UCSC keeps hg38's centromeres in another table.
    if not (frame.kind == "centromere").any():
        rough = genome.gaps.assign(kind="centromere band")
        frame = pd.concat([frame, rough], ignore_index=True)
    return dataclasses.replace(genome, gaps=frame, has_gap_table=True)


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


def check_sizes(sizes: Mapping[str, int], genome: Genome, source: str) -> None:
    """For files that state their chromosomes' lengths."""
    given = {plain_name(chrom): size for chrom, size in sizes.items()}
    shared = [chrom for chrom in genome.sizes if plain_name(chrom) in given]
    if not shared or any(given[plain_name(chrom)] != genome.sizes[chrom] for chrom in shared):
        other = name_of_sizes(sizes) or "another genome"
        raise InputError(f"{source} has the chromosome lengths of {other}, not of {genome.name}.")


def place(
    frame: pd.DataFrame, genome: Genome, source: str, *, mapped: bool = False, quiet: bool = False
) -> pd.DataFrame:
    """The rows on the genome's chromosomes, spelled its way. Another build's are refused.

    `mapped` says that the rows come from sequence, and so cannot lie in assembly gaps.
    """
    spelling = {plain_name(chrom): chrom for chrom in genome.sizes}
    codes, names = pd.factorize(frame.chrom)
    spelled = [n if n in genome.sizes else spelling.get(plain_name(n), "") for n in names]
    if not any(spelled):
        raise InputError(
            f"{source} has no chromosome of {genome.name}: it has {listing(names, 4)}, "
            f"where {genome.name} has {listing(genome.sizes, 4)}."
        )
    size = np.array([genome.sizes.get(chrom, -1) for chrom in spelled])[codes]
    placed = frame.assign(chrom=pd.array(spelled, dtype=str).take(codes))
    beyond = (size > 0) & ((frame.start >= size) | (frame.end > size + _END_SLACK)).to_numpy()
    if beyond.any():
        _refuse_if_foreign(frame, genome, source, beyond)
    if (elsewhere := (size < 0) | beyond).any():
        why = f"lie outside the chromosomes of {genome.name}"
        placed = placed[~elsewhere] if quiet else drop_rows(placed, elsewhere, source, why)
    if mapped and genome.has_gap_table:
        _refuse_if_in_gaps(placed, genome, source)
    return placed


def _refuse_if_foreign(
    frame: pd.DataFrame, genome: Genome, source: str, beyond: np.ndarray
) -> None:
    build = _build_that_fits(frame, genome)
    if build or beyond.mean() > 0.001:
        row = frame[beyond].iloc[0]
        evidence = f"{beyond.sum():,} row(s), such as {row.chrom}:{row.start:,}, lie past the end"
        _refuse(source, genome, build, f"{evidence} of their chromosome")


def _refuse_if_in_gaps(frame: pd.DataFrame, genome: Genome, source: str) -> None:
    unsequenced = genome.coverage(genome.gaps[genome.gaps.kind != "centromere band"]) >= 1
    inside = unsequenced[genome.bin_of(frame)]
    if inside.sum() >= 10 and inside.mean() > 0.003:
        evidence = f"{inside.sum():,} rows lie in its assembly gaps"
        _refuse(source, genome, _build_that_fits(frame, genome), evidence)


def _refuse(source: str, genome: Genome, build: str | None, evidence: str) -> None:
    verdict = f"looks like {build}, not" if build else "is not from"
    raise InputError(
        f"{source} {verdict} {genome.name}: {evidence}. "
        "Name the right assembly, or lift peaks with a chain file."
    )


def _build_that_fits(frame: pd.DataFrame, genome: Genome) -> str | None:
    """Of the other builds that hold every row, the one whose ends the rows come nearest."""
    last = frame.groupby("chrom").start.max().groupby(plain_name).max()
    room = {}
    for build in set(BUILDS) - {genome.name}:
        sizes = pd.Series(build_sizes(build)).rename(plain_name)
        slack = (sizes - last).dropna()
        autosomes = [name for name in last.index if name.isdigit()]
        if len(slack) and (slack > 0).all() and set(autosomes) <= set(sizes.index):
            room[build] = slack.median()
    best = min(room, key=room.__getitem__, default=None)
    return best if best and room[best] < 3_000_000 else None


def _read_sizes(source: Source) -> dict[str, int]:
    if not isinstance(source, pd.DataFrame) and not Path(source).expanduser().exists():
        raise InputError(
            f"the assembly {str(source)!r} is neither a file of chromosome sizes "
            f"nor one of {listing(BUILDS)}."
        )
    table = table_from(source, (*CHROM_NAMES[:3], "size", "length"))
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


def _centromeres(build: str) -> pd.DataFrame:
    import bioframe

    bands = bioframe.assembly_info(build).cytobands
    if bands is None:
        # Mouse chromosomes other than Y start with 3 Mb of unsequenced centromere.
        chroms = [chrom for chrom in build_sizes(build) if chrom != "chrY"]
        return pd.DataFrame({"chrom": chroms, "start": 0, "end": 3_000_000, "kind": "centromere"})
    return bands[bands.stain == "acen"].assign(kind="centromere")[list(no_gaps())]

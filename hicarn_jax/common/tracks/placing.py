"""Puts rows on a genome's chromosomes, and refuses those of another build."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from hicarn_jax.common.chroms import plain_name
from hicarn_jax.common.errors import InputError, listing
from hicarn_jax.common.ranges import covered
from hicarn_jax.common.tables import drop_rows
from hicarn_jax.common.tracks.builds import BUILDS, Assembly, build_sizes, name_of_sizes

# A bin of a Hi-C map, or a boundary widened around one, may run past the chromosome's end.
_END_SLACK = 200_000


class MisplacedError(InputError):
    """The rows are sound, but of another build or otherwise not where they belong."""


def check_sizes(sizes: Mapping[str, int], genome: Assembly, source: str) -> None:
    """For files that state their chromosomes' lengths."""
    given = {plain_name(chrom): size for chrom, size in sizes.items()}
    shared = [chrom for chrom in genome.sizes if plain_name(chrom) in given]
    if not shared or any(given[plain_name(chrom)] != genome.sizes[chrom] for chrom in shared):
        other = name_of_sizes(sizes) or "another genome"
        raise MisplacedError(
            f"{source} has the chromosome lengths of {other}, not of {genome.name}."
        )


def place(
    frame: pd.DataFrame, genome: Assembly, source: str, *, mapped: bool = False, quiet: bool = False
) -> pd.DataFrame:
    """The rows on the genome's chromosomes, spelled its way. Another build's are refused.

    `mapped` says that the rows come from sequence, and so cannot lie in assembly gaps.
    """
    spelling = {plain_name(chrom): chrom for chrom in genome.sizes}
    codes, names = pd.factorize(frame.chrom)
    spelled = [n if n in genome.sizes else spelling.get(plain_name(n), "") for n in names]
    if not any(spelled):
        raise MisplacedError(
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
    frame: pd.DataFrame, genome: Assembly, source: str, beyond: np.ndarray
) -> None:
    build = _build_that_fits(frame, genome)
    if build or beyond.mean() > 0.001 or _crowd_a_chromosome(frame, beyond, 3):
        row = frame[beyond].iloc[0]
        evidence = f"{beyond.sum():,} row(s), such as {row.chrom}:{row.start:,}, lie past the end"
        _refuse(source, genome, build, f"{evidence} of their chromosome")


def _refuse_if_in_gaps(frame: pd.DataFrame, genome: Assembly, source: str) -> None:
    inside = covered(frame, genome.gaps[genome.gaps.kind != "centromere band"])
    if (inside.sum() >= 10 and inside.mean() > 0.003) or _crowd_a_chromosome(frame, inside, 10):
        evidence = f"{inside.sum():,} rows lie in its assembly gaps"
        _refuse(source, genome, _build_that_fits(frame, genome), evidence)


def _crowd_a_chromosome(frame: pd.DataFrame, strays: np.ndarray, fewest: int) -> bool:
    """As when one chromosome of a file is of another build."""
    own = pd.Series(strays).groupby(frame.chrom.to_numpy())
    return bool(((own.sum() >= fewest) & (own.mean() > 0.005)).any())


def _refuse(source: str, genome: Assembly, build: str | None, evidence: str) -> None:
    verdict = f"looks like {build}, not" if build else "is not from"
    raise MisplacedError(
        f"{source} {verdict} {genome.name}: {evidence}. "
        "Name the right assembly, or lift peaks with a chain file."
    )


def _build_that_fits(frame: pd.DataFrame, genome: Assembly) -> str | None:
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

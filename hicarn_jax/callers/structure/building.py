"""Builds 3D structures of regions of a map, and compares them with another's."""

import dataclasses
import itertools
import logging
import os
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.ndimage import gaussian_filter1d

from hicarn_jax.callers.structure.folding import FEWEST_BINS, distance_correlation, fold
from hicarn_jax.callers.structure.pdb import Structure, read_pdb, write_pdb
from hicarn_jax.common.arrays import ratio
from hicarn_jax.common.chroms import plain_name
from hicarn_jax.common.errors import InputError, listing
from hicarn_jax.common.lengths import Length
from hicarn_jax.common.output import PathLike, optional_files
from hicarn_jax.common.region import Region
from hicarn_jax.common.spreadsheet import write_tsv
from hicarn_jax.contacts.band import Band, bin_totals
from hicarn_jax.contacts.chromosomes import in_bins, shared_chroms
from hicarn_jax.contacts.contact_map import ContactMap
from hicarn_jax.contacts.expected import Expected, balanced, pull_down_of
from hicarn_jax.contacts.hidden_reads import FIRST_DIAGONAL
from hicarn_jax.contacts.hot_pixels import tamed
from hicarn_jax.contacts.pull_down import PROTOCOLS
from hicarn_jax.contacts.region import chroms_of, read_region
from hicarn_jax.io.read import MapSource
from hicarn_jax.io.sources import chrom_weights, open_alike, unequal_depths

MOST_BINS = 2500

_NEIGHBOURHOOD = 2.0  # bins

_log = logging.getLogger(__name__)


@dataclasses.dataclass(frozen=True)
class Structures:
    """`table` has a row for each structure, with its correlations if it was compared."""

    structures: list[Structure]
    table: pd.DataFrame


def build_structures(
    source: MapSource,
    target: PathLike | None = None,
    *,
    region: str | Sequence[str],
    against: MapSource | None = None,
    split: Length | None = None,
    alpha: float | None = None,
    balance: bool = True,
    max_distance: Length | None = None,
    resolution: Length | None = None,
) -> Structures:
    """3D structures of regions, by 3DMax.

    Args:
        source: A raw, balanced or enhanced map.
        target: A .pdb file to write. For x.pdb, the table goes to x.tsv.
        region: One or several, as in "chr4:40M-42M".
        against: Another map, or a .pdb of the same regions, to compare with.
        split: Cut the regions into pieces of this length.
        alpha: Distances are contacts to the power `-alpha`. By default the best from 0.1 to 2.
        balance: Use the file's weights, or else even out the coverage of neighbouring bins.
        max_distance: Use contacts closer than this. By default all, or all that are enhanced.
        resolution: The bin size. By default the file's only one, or else 10 kb.

    Returns:
        The structures, and a table with a row for each.
    """
    if alpha is not None and not 0 < alpha <= 4:
        raise InputError(f"--alpha is above 0 and at most 4, not {alpha:g}.")
    pdb = against if isinstance(against, str | os.PathLike) else ""
    stored = read_pdb(pdb) if Path(pdb).suffix.lower() == ".pdb" else None
    regions = [region] if isinstance(region, str) else list(region)
    sources = [source] if stored or not against else [source, against]
    maps = open_alike(sources, resolution, chroms_of(regions))
    unequal_depths(maps)
    size = maps[0].bins.resolution
    wholes = [Region.within(one, maps[0].bins.sizes, maps[0].path) for one in regions]
    if not wholes:
        raise InputError("name a region, as in chr4:40M-45M.")
    shared_chroms(maps, [whole.chrom for whole in wholes])
    step = None if split is None else in_bins("split", split, size, FEWEST_BINS)
    pieces = [_pieces(whole, step, size) for whole in wholes]
    width = _width(maps, max_distance, max(len(group[0].bins(size)) for group in pieces))
    inputs = [one.path for one in maps] + ([pdb] if stored else [])
    with optional_files(target, [".pdb"], inputs, [".tsv"]) as files:
        weighted = balance and all(one.weights() for one in maps)
        built = [_build(one, pieces, width, alpha, balance, weighted) for one in maps]
        structures = _placed(built[0], maps[0])
        table = pd.DataFrame(
            dataclasses.asdict(one.region)
            | {"bins": np.isfinite(one.points[:, 0]).sum(), "alpha": one.alpha, "fit": one.fit}
            for one in structures
        )
        if against:
            others = {_key(other): other for other in stored or built[1]}
            if missing := [one.region for one in structures if _key(one) not in others]:
                raise InputError(f"{against} has no structure of {listing(missing)} at {size} bp.")
            table[["pearson", "spearman"]] = [
                compare_structures(one, others[_key(one)]) for one in structures
            ]
        if files:
            write_pdb(structures, files[0])
            write_tsv(table, files[1])
    return Structures(structures, table)


def compare_structures(first: Structure, second: Structure) -> tuple[float, float]:
    """How alike two structures of the same bins are, whatever their turn, mirror and scale.

    Args:
        first: A structure from `build_structures`.
        second: Another, of the same region.

    Returns:
        The Pearson and Spearman correlations of their pairwise distances.
    """
    if _key(first) != _key(second):
        raise InputError(f"{first.region} and {second.region} do not have the same bins.")
    return distance_correlation(first.points, second.points)


def evened(band: Band) -> Band:
    """Without the jitter in coverage from one bin to the next.

    Slow changes stay: the core of a fold truly has more contacts than its rim, and balancing
    that away bends the structure.
    """
    if not band.mask.any():
        return band
    # Logarithms, so that a few close encounters are not taken for coverage.
    present = band.counts > 0
    present[:, :FIRST_DIAGONAL] = False
    logs = np.log(np.where(present, band.counts, 1))
    logs -= ratio(logs.sum(axis=0), present.sum(axis=0)).astype(np.float32) * present
    level = ratio(bin_totals(logs), bin_totals(present * np.float32(1)))
    good = Expected.of(band).well_covered
    around = ratio(*(gaussian_filter1d(one, _NEIGHBOURHOOD) for one in (level * good, 1.0 * good)))
    return balanced(band, np.exp(around - level) * good)


def _key(structure: Structure) -> tuple[str, int, range]:
    size = structure.resolution
    return plain_name(structure.region.chrom), size, structure.region.bins(size)


def _pieces(whole: Region, step: int | None, size: int) -> list[Region]:
    bins = whole.bins(size)
    step = min(step or len(bins), len(bins))
    if not FEWEST_BINS <= step <= MOST_BINS:
        advice = (
            "a longer region"
            if step < FEWEST_BINS
            else "--split=5000000, or a coarser --resolution"
        )
        raise InputError(
            f"a structure takes {FEWEST_BINS} to {MOST_BINS:,} bins, and {whole} would have "
            f"{step:,} of {size} bp. Pass {advice}."
        )
    return [
        Region(whole.chrom, at * size, min((at + step) * size, whole.end)) for at in bins[::step]
    ]


def _width(maps: Sequence[ContactMap], max_distance: Length | None, longest: int) -> int:
    size = maps[0].bins.resolution
    if max_distance is not None:
        return min(in_bins("max_distance", max_distance, size, FEWEST_BINS), longest)
    # Past its band an enhanced map holds single reads, which would seem closer than the
    # fractions of a read just inside it.
    reach = min(
        (one.enhancement.max_distance // size for one in maps if one.enhancement), default=longest
    )
    if reach < longest:
        _log.warning(
            f"Only contacts below {reach * size:,} bp are enhanced, and only they are used: "
            "longer distances follow from them. To use more, enhance with a larger --max_distance."
        )
    return min(max(reach, FEWEST_BINS), longest)


def _build(
    contacts: ContactMap,
    pieces: list[list[Region]],
    width: int,
    alpha: float | None,
    balance: bool,
    weighted: bool,
) -> list[Structure]:
    size, weights = contacts.bins.resolution, contacts.weights() if weighted else None

    def matrices(group: list[Region]) -> Iterator[np.ndarray]:
        chrom = group[0].chrom
        bins, own = (
            Region(chrom, group[0].start, group[-1].end).bins(size),
            chrom_weights(contacts, weights, chrom),
        )
        band = tamed(read_region(contacts, chrom, bins, width, weights=own))
        if band.mask.any() and pull_down_of(band):
            raise InputError(
                f"{contacts.path} looks like a map from {PROTOCOLS}, whose contacts say more of "
                "the baits than of distances. A structure needs plain Hi-C or Micro-C."
            )
        if balance and own is None:
            band = evened(band)
        for piece in (one.bins(size) for one in group):
            yield band.crop(piece.start - bins.start, piece.stop - bins.start).square()

    folds = fold(itertools.chain.from_iterable(map(matrices, pieces)), alpha)
    return [
        Structure(region, size, one.points, one.alpha, float(one.fit))
        for region, one in zip(itertools.chain(*pieces), folds, strict=True)
    ]


def _placed(structures: list[Structure], contacts: ContactMap) -> list[Structure]:
    empty = [one.region for one in structures if np.isnan(one.alpha)]
    if len(empty) == len(structures):
        raise InputError(f"{contacts.path} has too few contacts in {listing(empty)} to fold.")
    if empty:
        _log.warning(f"Too few contacts to fold, and left out: {listing(empty)}.")
    return [one for one in structures if not np.isnan(one.alpha)]

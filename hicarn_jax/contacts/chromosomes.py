"""Walks through the chromosomes of one or several maps, a band at a time."""

import logging
from collections.abc import Callable, Iterator, Sequence
from typing import TypeVar

import numpy as np
from tqdm.auto import tqdm

from hicarn_jax.common.chroms import Chroms, plain_name
from hicarn_jax.common.errors import InputError, listing
from hicarn_jax.common.lengths import Length, to_bp
from hicarn_jax.common.threads import limited_threads, map_ahead, usable_cores
from hicarn_jax.contacts.band import Band
from hicarn_jax.contacts.contact_map import ContactMap
from hicarn_jax.contacts.hot_pixels import tamed
from hicarn_jax.contacts.limits import check_analysed_band

MAX_DISTANCE = 2_000_000

_MOST_WORKERS = 3  # each holds a chromosome

_log = logging.getLogger(__name__)

Result = TypeVar("Result")


def each_chromosome(
    work: Callable[[str, list[Band]], Result | None],
    maps: Sequence[ContactMap],
    chroms: Chroms,
    width: int,
    *,
    fewest_bins: int,
    raw: bool = False,
    as_stored: bool = False,
    doing: str = "",
) -> Iterator[Result]:
    """`work(chrom, bands)` for each chromosome, in threads, while the next ones are read.

    The bands have no hot pixels, unless they are asked for `as_stored`.
    Chromosomes with under `fewest_bins` mappable bins in the first map, and those for which
    `work` gives None, are left out and named in one line. `doing` labels a progress bar.
    """
    shared, spans = shared_chroms(maps, chroms), maps[0].bins.spans
    long_enough = [chrom for chrom in shared if len(spans[chrom]) >= fewest_bins]
    check_analysed_band(max((len(spans[chrom]) for chrom in long_enough), default=0), width)

    def read(chrom: str) -> tuple[str, list[Band]]:
        pairs = zip(maps, shared[chrom], strict=True)
        bands = [one.band(name, width, raw=raw) for one, name in pairs]
        return chrom, bands if as_stored else list(map(tamed, bands))

    def run(item: tuple[str, list[Band]]) -> Result | None:
        return work(*item) if np.count_nonzero(item[1][0].mask) >= fewest_bins else None

    done = set()
    workers = min(usable_cores(), _MOST_WORKERS)
    results = map_ahead(run, map(read, long_enough), workers)
    total = sum(len(spans[chrom]) for chrom in long_enough)
    with (
        limited_threads(),
        tqdm(
            total=total, desc=doing, unit="bin", unit_scale=True, leave=False, delay=2, disable=None
        ) as bar,
    ):
        for chrom, result in zip(long_enough, results, strict=True):
            bar.update(len(spans[chrom]))
            if result is not None:
                done.add(chrom)
                yield result
    if not done:
        raise InputError(
            f"nothing to analyse in {listing(one.path for one in maps)}: no chromosome has "
            f"enough contacts. It takes {fewest_bins} covered bins of {maps[0].bins.resolution} bp."
        )
    if left_out := [chrom for chrom in shared if chrom not in done]:
        _log.warning(f"Too short or too empty, and left out: {listing(left_out)}.")


def in_bins(
    name: str, length: Length | None, resolution: int, fewest: int, default: int = MAX_DISTANCE
) -> int:
    """A length in base pairs as the nearest number of bins. `default` grows to `fewest` bins."""
    length = to_bp(length, name)
    bins = int((default if length is None else length) / resolution + 0.5)
    if bins < fewest and length is not None:
        raise InputError(
            f"--{name} is in base pairs and needs {fewest} bins of {resolution} bp. Pass "
            f"{fewest * resolution} or more, not {length}."
        )
    return max(bins, fewest)


def shared_chroms(
    maps: Sequence[ContactMap], chroms: Chroms, *, quiet: bool = False
) -> dict[str, list[str]]:
    """For each chosen chromosome that all the maps have, each map's spelling of it."""
    first = maps[0]
    for one in maps:
        one.select(chroms)
    spellings = [{plain_name(name): name for name in one.bins.sizes} for one in maps]
    shared, missing = {}, []
    for chrom in first.select(chroms):
        if not all(plain_name(chrom) in known for known in spellings):
            missing.append(chrom)
            continue
        shared[chrom] = [
            chrom if chrom in one.bins.sizes else known[plain_name(chrom)]
            for one, known in zip(maps, spellings, strict=True)
        ]
        for one, name in zip(maps, shared[chrom], strict=True):
            if len(one.bins.spans[name]) != len(first.bins.spans[chrom]):
                raise InputError(
                    f"{chrom} is {first.bins.sizes[chrom]:,} bp in {first.path} but "
                    f"{one.bins.sizes[name]:,} in {one.path}. Use maps of one assembly."
                )
    if not shared:
        raise InputError(f"{listing(one.path for one in maps)} have no chromosome in common.")
    if missing and not quiet:
        _log.warning(f"Not in every map, and left out: {listing(missing)}.")
    return shared

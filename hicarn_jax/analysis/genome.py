"""Walks through the chromosomes of one or several maps, a band at a time."""

import logging
from collections.abc import Callable, Iterator, Sequence
from typing import TypeVar

import numpy as np
from tqdm.auto import tqdm

from hicarn_jax.analysis.sources import Chroms, shared_chroms
from hicarn_jax.common.errors import InputError, listing
from hicarn_jax.common.threads import map_ahead, single_threaded_blas, usable_cores
from hicarn_jax.contacts.band import Band
from hicarn_jax.contacts.contact_map import ContactMap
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
    doing: str = "",
) -> Iterator[Result]:
    """`work(chrom, bands)` for each chromosome, in threads, while the next ones are read.

    Chromosomes with under `fewest_bins` mappable bins in the first map, and those for which
    `work` gives None, are left out and named in one line. `doing` labels a progress bar.
    """
    shared, spans = shared_chroms(maps, chroms), maps[0].bins.spans
    long_enough = [chrom for chrom in shared if len(spans[chrom]) >= fewest_bins]
    check_analysed_band(max((len(spans[chrom]) for chrom in long_enough), default=0), width)

    def read(chrom: str) -> tuple[str, list[Band]]:
        pairs = zip(maps, shared[chrom], strict=True)
        return chrom, [one.band(name, width, raw=raw) for one, name in pairs]

    def run(item: tuple[str, list[Band]]) -> Result | None:
        return work(*item) if np.count_nonzero(item[1][0].mask) >= fewest_bins else None

    done = set()
    workers = min(usable_cores(), _MOST_WORKERS)
    results = map_ahead(run, map(read, long_enough), workers)
    total = sum(len(spans[chrom]) for chrom in long_enough)
    with (
        single_threaded_blas(),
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
    name: str, length: int | None, resolution: int, fewest: int, default: int = MAX_DISTANCE
) -> int:
    """A length in base pairs as the nearest number of bins. `default` grows to `fewest` bins."""
    bins = int((default if length is None else length) / resolution + 0.5)
    if bins < fewest and length is not None:
        raise InputError(
            f"--{name} is in base pairs and needs {fewest} bins of {resolution} bp. Pass "
            f"{fewest * resolution} or more, not {length}."
        )
    return max(bins, fewest)

"""Reads dumps that are named as in GEO, such as chr22_5kb.RAWobserved, and folders of them."""

import collections
import functools
import logging
import re
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import numpy as np
from cooler.util import natsorted

from hicarn_jax.common.errors import InputError, listing
from hicarn_jax.contacts.contact_map import SIZES_INFERRED, ContactMap
from hicarn_jax.io.hints import Hints
from hicarn_jax.io.norm_vectors import with_norms
from hicarn_jax.io.spool import Spool, SpooledMap, places
from hicarn_jax.io.triplet_reader import read_triplets

_NAME = re.compile(
    r"(?P<first>chr[^\W_]+)(_(?P<second>(chr)?(\d+|[XYM])))?_(?P<size>\d+)(?P<unit>[km])b"
    r"\.RAWobserved(\.txt)?(\.gz)?",
    re.IGNORECASE,
)
# GEO has each map twice. Rao et al. analysed this one, of well-mapped reads.
_USUAL_FILTER = "MAPQGE30"

_log = logging.getLogger(__name__)


class _Dump(NamedTuple):
    path: Path
    first: str
    second: str
    resolution: int


def is_geo_dump(path: Path) -> bool:
    return bool(_NAME.fullmatch(path.name))


def geo_maps(hints: Hints) -> dict[int, Callable[[], ContactMap]]:
    """A reader for each resolution. In a folder, `hints.part` picks a subfolder by its name."""
    path = hints.path
    files = sorted(path.rglob("*")) if path.is_dir() else [path]
    dumps = [_dump(file, name) for file in files if (name := _NAME.fullmatch(file.name))]
    if path.is_dir():
        dumps = _one_filter(dumps, hints)
    if not any(dump.first == dump.second for dump in dumps):
        raise InputError(
            f"{path} is a folder with no Juicer dump such as chr1_10kb.RAWobserved. Name a map."
            if path.is_dir()
            else f"{path} holds only contacts between two chromosomes. Name GEO's whole folder."
        )
    sizes = {dump.resolution for dump in dumps if dump.first == dump.second}
    return {
        size: functools.partial(_open, path, [one for one in dumps if one.resolution == size])
        for size in sorted(sizes)
    }


def _dump(path: Path, name: re.Match[str]) -> _Dump:
    first, second = name["first"], name["second"] or name["first"]
    unit = 1000 if name["unit"].lower() == "k" else 1_000_000
    return _Dump(path, first, first[:3] + second.removeprefix(first[:3]), int(name["size"]) * unit)


def _one_filter(dumps: list[_Dump], hints: Hints) -> list[_Dump]:
    requested = hints.part or _USUAL_FILTER
    chosen = [dump for dump in dumps if requested in dump.path.relative_to(hints.path).parts]
    if hints.part and not chosen:
        raise InputError(f"{hints.path} has no dumps in a subfolder {hints.part}.")
    if not hints.part and 0 < len(chosen) < len(dumps):
        _log.info(f"{hints.path}: reading {requested}. For all reads, name {hints.path}::MAPQG0.")
    return chosen or dumps


def _open(source: Path, dumps: list[_Dump]) -> ContactMap:
    copies = collections.defaultdict(list)
    for dump in dumps:
        copies[dump.first, dump.second].append(dump.path)
    for paths in (paths for paths in copies.values() if len(paths) > 1):
        raise InputError(f"{source} holds several samples: {listing(paths, 2)}. Name one's folder.")
    cis = {dump.first: dump.path for dump in dumps if dump.first == dump.second}
    numbers = {chrom: number for number, chrom in enumerate(natsorted(cis))}
    spool, resolution = Spool(source), dumps[0].resolution
    if strays := [dump for dump in dumps if not {dump.first, dump.second} <= cis.keys()]:
        _log.warning(
            f"{source}: left out {listing(dump.path.name for dump in strays)}, since one of the "
            "two chromosomes has no dump of its own."
        )
    for dump in (dump for dump in dumps if dump not in strays):
        # In a folder, an empty file is an empty chromosome.
        for first, second, values in read_triplets(dump.path) if dump.path.stat().st_size else ():
            if (stray := np.concatenate([first, second]) % resolution).any():
                raise InputError(
                    f"{dump.path} has positions that are {stray.max()} bp off the {resolution} bp "
                    "bins that its name states. Rename it."
                )
            rows = places(numbers[dump.first], first // resolution)
            spool.add(rows, places(numbers[dump.second], second // resolution), values)
    bins, weights = with_norms({chrom: cis[chrom] for chrom in numbers}, spool, resolution)
    return SpooledMap(spool, bins, metadata=SIZES_INFERRED, weights=weights)

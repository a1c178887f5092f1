"""Opens the maps that an analysis is given, and matches their bins, names and depths."""

import logging
from collections.abc import Iterator, Sequence, ValuesView
from typing import Any

import numpy as np

from hicarn_jax.common.chroms import Chroms, match_chrom
from hicarn_jax.common.errors import InputError, listing
from hicarn_jax.common.lengths import Length
from hicarn_jax.contacts.contact_map import ContactMap, Weights, lengthened
from hicarn_jax.io.read import MapSource, locate, open_map

_EQUAL_DEPTHS = 1.2

_log = logging.getLogger(__name__)

MapSources = MapSource | Sequence[MapSource]


def listed(given: Any) -> list[Any]:
    """None, one or several maps (or files, or data frames) as a list."""
    if given is None:
        return []
    several = isinstance(given, Sequence | Iterator | ValuesView) and not isinstance(given, str)
    return list(given) if several else [given]


def open_alike(
    sources: Sequence[MapSource], resolution: Length | None, chroms: Chroms = None
) -> list[ContactMap]:
    """Several maps at one resolution: by default the coarsest of those they open at alone."""
    maps = [open_map(source, resolution, chroms) for source in sources]
    coarsest = max(one.bins.resolution for one in maps)
    maps = [
        one if one.bins.resolution == coarsest else open_map(source, coarsest, chroms)
        for source, one in zip(sources, maps, strict=True)
    ]
    return [lengthened(one, maps) for one in maps]


def labels_of(sources: Sequence[MapSource], labels: Sequence[str] | None = None) -> list[str]:
    """A different name for each map: as given, or its file's name, or else its whole path."""
    if labels:
        if not len(labels) == len(set(labels)) == len(sources):
            raise InputError(f"give {len(sources)} different labels, not {listing(labels)}.")
        return list(labels)
    places = [(path, f"::{part}" if part.strip("/") else "") for path, part in map(locate, sources)]
    paths = [f"{path}{part}" for path, part in places]
    names = [f"{path.name}{part}" for path, part in places]
    unique = [n if names.count(n) == 1 else path for n, path in zip(names, paths, strict=True)]
    return [n if unique.count(n) == 1 else f"{n} ({at})" for at, n in enumerate(unique, 1)]


def chrom_weights(contacts: ContactMap, weights: Weights | None, chrom: str) -> np.ndarray | None:
    """One chromosome's part of a map's weights, if it has any: a .hic file may lack some."""
    if weights is None:
        return None
    span = contacts.bins.spans[match_chrom(chrom, contacts.bins.sizes, contacts.path)]
    own = weights.values[span.start : span.stop]
    return np.nan_to_num(own) if np.isfinite(own).any() else None


def unequal_depths(maps: Sequence[ContactMap]) -> list[str]:
    """A warning, logged too, if the enhanced maps among these come from unequal depths."""
    records = {one.path: record for one in maps if (record := one.enhancement)}
    # Depth is per pixel, so it goes with the square of the bin size.
    depths = [record.input_depth / record.resolution**2 for record in records.values()]
    if not depths or max(depths) <= _EQUAL_DEPTHS * min(depths):
        return []
    named = listing(f"{path.name}: {record.input_depth:.3g}" for path, record in records.items())
    warning = (
        f"These maps were enhanced from unequal depths (reads a pixel at 100 kb; {named}). Loops "
        "fade more in the shallower one, so a difference between them may be depth alone. To "
        "compare two conditions, run `hicarn compare` on the raw maps."
    )
    _log.warning(warning)
    return [warning]

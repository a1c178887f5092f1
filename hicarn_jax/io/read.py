"""Opens a contact map of any format, at the right resolution."""

import functools
import os
from collections.abc import Callable, Iterable
from pathlib import Path

import h5py

from hicarn_jax.common.chroms import chrom_names
from hicarn_jax.common.errors import InputError, listing
from hicarn_jax.common.output import PathLike
from hicarn_jax.contacts.contact_map import CoarsenedMap, ContactMap
from hicarn_jax.io.hints import Hints

DEFAULT_RESOLUTION = 10_000


def open_map(
    source: PathLike, resolution: int | None = None, chroms: Iterable[str] | str | None = None
) -> ContactMap:
    """Opens a map in any format of docs/formats.md; `file::part` names one map inside a file.

    With no `resolution` it takes the file's only map, or else 10 kb. A resolution that the
    file lacks is summed from a finer one that divides it. A file that does not carry its
    chromosome or its bin size takes them from `chroms` and `resolution`.
    """
    name, _, part = os.fspath(source).partition("::")
    path = Path(name).expanduser()
    if resolution is not None and resolution <= 0:
        raise InputError(f"the resolution is a positive number of base pairs, not {resolution}.")
    maps = _stored_maps(Hints(path, part, chrom_names(chroms), resolution))
    requested = resolution or (next(iter(maps)) if len(maps) == 1 else DEFAULT_RESOLUTION)
    divisors = [stored for stored in maps if requested % stored == 0]
    if not divisors:
        nearest = min(maps, key=lambda stored: abs(stored - requested))
        raise InputError(
            f"{path} has no {requested} bp map (it has {listing(sorted(maps), 12)}). Pass "
            f"--resolution={nearest}, or rebin the pairs at {requested} bp with `cooler cload`."
        )
    stored = maps[max(divisors)]()
    return stored if requested in maps else CoarsenedMap(stored, requested)


def _stored_maps(hints: Hints) -> dict[int, Callable[[], ContactMap]]:
    """Each reader is imported only for its own format, as most of them need pandas."""
    path = hints.path
    if not path.exists():
        raise InputError(f"no file {path}.")
    if path.is_dir() or ".rawobserved" in path.name.lower():
        from hicarn_jax.io.juicer_reader import geo_maps, is_geo_dump

        if path.is_dir() or is_geo_dump(path):
            return geo_maps(hints)
    with path.open("rb") as file:
        magic = file.read(4)
    if magic == b"HIC\0":
        from hicarn_jax.io.hic_reader import HicMap, hic_resolutions

        return {size: functools.partial(HicMap, path, size) for size in hic_resolutions(path)}
    if h5py.is_hdf5(path):
        from hicarn_jax.io.cool_reader import CoolMap, cool_groups

        groups = cool_groups(path, hints.part).items()
        return {size: functools.partial(CoolMap, path, name, size) for size, name in groups}
    if magic == b"PK\3\4":
        from hicarn_jax.io.npz import open_npz

        only = open_npz(hints)
    else:
        from hicarn_jax.io.text_formats import open_text

        only = open_text(hints, hints.resolution or DEFAULT_RESOLUTION)
    return {only.bins.resolution: lambda: only}

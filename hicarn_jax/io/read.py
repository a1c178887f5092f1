"""Opens a contact map of any format, at the right resolution."""

import functools
import os
import sys
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any, Union

import h5py

from hicarn_jax.common.chroms import Chroms, chrom_names
from hicarn_jax.common.errors import InputError, listing
from hicarn_jax.common.lengths import Length, to_bp
from hicarn_jax.common.output import PathLike
from hicarn_jax.contacts.coarsening import CoarsenedMap
from hicarn_jax.contacts.contact_map import ContactMap
from hicarn_jax.io.hints import Hints

if TYPE_CHECKING:
    import cooler
    import hictkpy

MapSource = Union[PathLike, "cooler.Cooler", "hictkpy.File", ContactMap]

DEFAULT_RESOLUTION = 10_000


def open_map(
    source: MapSource, resolution: Length | None = None, chroms: Chroms = None
) -> ContactMap:
    """Opens a map in any format of docs/reference/formats.md.

    Args:
        source: A path, `file::part` for one map inside a file, a `cooler.Cooler`, a
            `hictkpy.File`, or a map that is already open.
        resolution: The bin size, as in 5000 or "5kb". By default that of the source's only map,
            or else 10 kb. One that the source lacks is summed from a finer one that divides it.
            It is required for a file that does not state its bin size.
        chroms: The name of the one chromosome of a file that does not name it.

    Returns:
        The map, which reads its pixels on demand.
    """
    resolution = to_bp(resolution, "resolution")
    if resolution == 0:
        raise InputError("--resolution is a positive number of base pairs, not 0.")
    path, part = locate(source)
    if isinstance(source, ContactMap):
        maps: dict[int, Callable[[], ContactMap]] = {source.bins.resolution: lambda: source}
    else:
        maps = _stored_maps(Hints.of(path, part, chrom_names(chroms), resolution))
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


def locate(source: MapSource) -> tuple[Path, str]:
    """The file that a map is in, and the name of the map inside it, if it has one."""
    if isinstance(source, ContactMap):
        return source.path, ""
    name, _, part = _uri(source).partition("::")
    return Path(name).expanduser(), part


def _uri(source: Any) -> str:
    if isinstance(source, str | os.PathLike):
        return os.fspath(source)
    # Whoever holds such an object has imported its library; nobody else should wait for that.
    if "cooler" in sys.modules and isinstance(source, sys.modules["cooler"].Cooler):
        return source.uri
    if "hictkpy" in sys.modules and isinstance(source, sys.modules["hictkpy"].File):
        inside = f"::/resolutions/{source.resolution()}" if source.is_hic() else ""
        return f"{source.uri()}{inside}"
    raise InputError(
        "a map is a path, a cooler.Cooler, a hictkpy.File or the result of open_map, not "
        f"{type(source).__name__}. To enhance a matrix in memory, use enhance_array."
    )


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

        sizes = hic_resolutions(path, hints.part)
        return {size: functools.partial(HicMap, path, size) for size in sizes}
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

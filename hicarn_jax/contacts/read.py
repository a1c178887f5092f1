"""Opens a contact map of any format, at the right resolution."""

import functools
import os
from collections.abc import Callable
from pathlib import Path

import h5py

from hicarn_jax.common.errors import InputError, listing
from hicarn_jax.common.output import PathLike
from hicarn_jax.contacts.contact_map import CoarsenedMap, ContactMap

DEFAULT_RESOLUTION = 10_000


def open_map(source: PathLike, resolution: int | None = None) -> ContactMap:
    """Opens a .cool, .mcool or .hic file; `file::group` names one map inside a file.

    With no `resolution` it takes the file's only map, or else 10 kb. A resolution that the
    file lacks is summed from a finer one that divides it.
    """
    name, _, group = os.fspath(source).partition("::")
    path = Path(name).expanduser()
    if resolution is not None and resolution <= 0:
        raise InputError(f"the resolution is a positive number of base pairs, not {resolution}.")
    maps = _stored_maps(path, group)
    wanted = resolution or (next(iter(maps)) if len(maps) == 1 else DEFAULT_RESOLUTION)
    divisors = [stored for stored in maps if wanted % stored == 0]
    if not divisors:
        nearest = min(maps, key=lambda stored: abs(stored - wanted))
        raise InputError(
            f"{path} has no {wanted} bp map (it has {listing(sorted(maps), 12)}). Pass "
            f"--resolution={nearest}, or rebin the pairs at {wanted} bp with `cooler cload`."
        )
    stored = maps[max(divisors)]()
    return stored if wanted in maps else CoarsenedMap(stored, wanted)


def _stored_maps(path: Path, group: str) -> dict[int, Callable[[], ContactMap]]:
    if not path.is_file():
        raise InputError(f"{path} is a folder, not a map." if path.is_dir() else f"no file {path}.")
    with path.open("rb") as file:
        is_hic = file.read(4) == b"HIC\0"
    # Each library is imported only for its own format: cooler takes most of a second.
    if is_hic:
        from hicarn_jax.contacts.hic_reader import HicMap, hic_resolutions

        return {size: functools.partial(HicMap, path, size) for size in hic_resolutions(path)}
    if not h5py.is_hdf5(path):
        raise InputError(
            f"{path} is not a .cool, .mcool or .hic file. Text and pairs become one with "
            "`cooler load` or `cooler cload pairs`."
        )
    from hicarn_jax.contacts.cool_reader import CoolMap, cool_groups

    try:
        groups = cool_groups(path, group)
    except (OSError, KeyError) as error:
        raise InputError(f"{path} is cut short or damaged ({error}). Fetch it again.") from error
    return {size: functools.partial(CoolMap, path, name) for size, name in groups.items()}

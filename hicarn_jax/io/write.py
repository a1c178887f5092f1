"""Writes a contact map in the format that the file's ending names."""

import contextlib
import dataclasses
import logging
from collections.abc import Iterable, Iterator, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np

from hicarn_jax.common.errors import InputError, listing
from hicarn_jax.common.output import PathLike, atomic_file, check_writable
from hicarn_jax.common.threads import usable_cores
from hicarn_jax.contacts.bins import BinColumn, Bins
from hicarn_jax.contacts.coarsening import CoarsenedMap, coarser_weights
from hicarn_jax.contacts.contact_map import ContactMap, Weights
from hicarn_jax.contacts.limits import check_dense
from hicarn_jax.io.read import open_map

ENDINGS = (".cool", ".mcool", ".hic", ".npz")

_ZOOMED = (".mcool", ".hic")
_ZOOM_KILOBASES = (2, 5, 10, 20, 25, 50, 100, 250, 500, 1000, 2500, 5000, 10_000)
_MOST_WORKERS = 4

_log = logging.getLogger(__name__)


@dataclasses.dataclass
class MapWriter:
    """Call `write` once. `metadata` may change until the `create_map` block ends."""

    path: Path
    bins: Bins
    metadata: dict[str, Any]
    _dtype: type = np.float32

    def write(
        self,
        chunks: Iterable[tuple[np.ndarray, ...]],
        dtype: type = np.float32,
        extra: Sequence[str] = (),
    ) -> None:
        """Each chunk is `Pixels`, and then the `extra` columns, for a cooler's finest level.

        Every format starts as a cooler, which coarsening and balancing can read in parts.
        """
        from hicarn_jax.io.cool_writer import write_cool

        write_cool(self.path, self._group(self.bins.resolution), self.bins, chunks, dtype, extra)
        self._dtype = dtype

    def _finish(
        self, balance: bool, like: Weights | None, columns: Mapping[str, BinColumn]
    ) -> None:
        weights = self._add_levels(balance, like)
        if is_cooler(self.path):
            from hicarn_jax.io.cool_writer import annotate_cool

            for size in self._resolutions:
                own = columns if size == self.bins.resolution else {}
                annotate_cool(self.path, self._group(size), self.metadata, weights.get(size), own)
            return
        levels = [open_map(self.path, size) for size in reversed(self._resolutions)]
        converted = self.path.with_name(f"{self.path.name}.converted")
        if self._ending == ".hic":
            from hicarn_jax.io.hic_writer import write_hic

            write_hic(converted, levels, self.metadata, weights)
        else:
            from hicarn_jax.io.npz import write_npz

            write_npz(converted, levels[0], self.metadata, weights.get(self.bins.resolution))
        converted.replace(self.path)

    def _add_levels(self, balance: bool, like: Weights | None) -> dict[int, Weights]:
        """Makes the coarser levels and all levels' weights, several at a time.

        Each level starts in a file of its own: HDF5 cannot read one that is open for writing.
        """
        finest, *coarser = self._resolutions
        levels: dict[int, Future[ContactMap]] = {}
        weights: dict[int, Future[Weights]] = {}

        def make(size: int) -> ContactMap:
            if size == finest:
                return open_map(self.path, finest)
            source = max(one for one in self._resolutions if one < size and size % one == 0)
            return self._level(CoarsenedMap(levels[source].result(), size))

        def weigh(size: int) -> Weights:
            if size == finest:
                return self._balanced(levels[size].result(), like)
            start = coarser_weights(weights[finest].result(), self.bins, size)
            return self._balanced(levels[size].result(), start)

        # A task waits only for those that were queued before it.
        pool = ThreadPoolExecutor(min(usable_cores(), _MOST_WORKERS))
        try:
            levels[finest] = pool.submit(make, finest)
            if balance:
                weights[finest] = pool.submit(weigh, finest)
            for size in coarser:
                levels[size] = pool.submit(make, size)
            for size in coarser if balance else ():
                weights[size] = pool.submit(weigh, size)
            found = {size: one.result() for size, one in weights.items()}
            files = {size: levels[size].result().path for size in coarser}
        finally:
            pool.shutdown(cancel_futures=True)
        for size, file in files.items():
            _move_group(file, self.path, self._group(size))
        return found

    def _level(self, coarse: ContactMap) -> ContactMap:
        from hicarn_jax.io.cool_writer import write_cool

        size = coarse.bins.resolution
        file = self.path.with_name(f"{self.path.name}.{size}.cool")
        # Sums of many pixels outgrow 32 bits.
        wide = np.int64 if self._dtype is np.int32 else self._dtype
        write_cool(file, self._group(size), coarse.bins, coarse.all_pixels(), wide)
        return open_map(file, size)

    def _balanced(self, level: ContactMap, like: Weights | None) -> Weights:
        from hicarn_jax.contacts.balance import balance

        if self._ending == ".hic":
            # Readers of this format expect each chromosome balanced alone, diagonal included.
            like = like or balance(level, None, self.path.parent)
            like = Weights(like.values, cis_only=True, ignore_diags=0)
        return balance(level, like, self.path.parent)

    @property
    def _ending(self) -> str:
        return self.path.suffix.lower()

    @property
    def _resolutions(self) -> list[int]:
        finest, longest = self.bins.resolution, max(self.bins.sizes.values())
        standard = [1000 * size for size in _ZOOM_KILOBASES if 1000 * size % finest == 0]
        coarser = [size for size in standard if size > finest] or [2 * finest, 10 * finest]
        useful = [size for size in coarser if 10 * size <= longest]
        return [finest, *useful] if self._ending in _ZOOMED else [finest]

    def _group(self, resolution: int) -> str:
        return f"/resolutions/{resolution}" if self._ending in _ZOOMED else "/"


def check_target(path: PathLike) -> None:
    """Call it before opening the input: reading a large text map is itself minutes of work."""
    if Path(path).suffix.lower() not in ENDINGS:
        raise InputError(f"cannot tell the format of {path}. End it in {', '.join(ENDINGS)}.")
    check_writable(path)


def is_cooler(path: PathLike) -> bool:
    return Path(path).suffix.lower() in (".cool", ".mcool")


def holds_one_chromosome(path: PathLike) -> bool:
    return Path(path).suffix.lower() == ".npz"


@contextlib.contextmanager
def create_map(
    path: PathLike,
    bins: Bins,
    *,
    metadata: Mapping[str, Any] | None = None,
    balance: bool = False,
    like: Weights | None = None,
    inputs: Iterable[PathLike] = (),
    columns: Mapping[str, BinColumn | None] | None = None,
) -> Iterator[MapWriter]:
    """The file appears when the block ends. `like` gives `balance` its bad bins.

    `columns` are the `bin_columns` of the map that this one is made from.
    """
    check_target(path)
    if holds_one_chromosome(path):
        if len(bins.sizes) > 1:
            raise InputError(f"{path} can hold only one chromosome. Choose it with --chroms.")
        check_dense(len(bins), path)
    kept = {name: one for name, one in (columns or {}).items() if one and is_cooler(path)}
    if lost := [name for name in columns or () if name not in kept]:
        _log.warning(
            f"{path} will lack the input's column(s) {listing(lost)}. Only columns of bins are "
            "kept, and only in a .cool or .mcool with the same bins."
        )
    with atomic_file(path, inputs=inputs) as scratch:
        writer = MapWriter(scratch, bins, dict(metadata or {}))
        yield writer
        writer._finish(balance, like, kept)


def _move_group(file: Path, path: Path, group: str) -> None:
    import h5py

    with h5py.File(file) as source, h5py.File(path, "r+") as target:
        source.copy(group, target, group)
    file.unlink()

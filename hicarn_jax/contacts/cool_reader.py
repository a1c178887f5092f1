"""Reads .cool and .mcool files."""

from collections.abc import Iterator
from pathlib import Path

import cooler
import numpy as np

from hicarn_jax.common.errors import InputError, damaged
from hicarn_jax.contacts.bins import Bins, Pixels
from hicarn_jax.contacts.contact_map import ContactMap, Weights
from hicarn_jax.contacts.labelled_bins import varying_bins
from hicarn_jax.contacts.limits import check_bins

CHUNK_PIXELS = 1 << 19

# In order of preference. All but the first come from .hic files, and divide.
_WEIGHT_COLUMNS = ("weight", "SCALE", "KR", "ICE", "VC_SQRT", "VC")


def cool_groups(path: Path, group: str = "") -> dict[int, str]:
    """The HDF5 group of each resolution in a file, or of `group` alone."""
    found = cooler.fileops.list_coolers(str(path))
    if not found:
        raise InputError(
            f"{path} is an HDF5 file with no cooler in it. If it is HiCExplorer's .h5, convert "
            "it with `hicConvertFormat --outputFormat cool`."
        )
    names = [name for name in found if not group or name.strip("/") == group.strip("/")]
    if not names:
        raise InputError(f"{path} has no map at {group}. It has {', '.join(found[:8])}.")
    groups = {cooler.Cooler(f"{path}::{name}").binsize: name for name in names}
    if None in groups:
        raise varying_bins(path)
    if len(groups) < len(names):
        raise InputError(f"{path} holds several samples. Name one, as in {path}::{names[0]}.")
    return {int(resolution): name for resolution, name in groups.items()}


class CoolMap(ContactMap):
    def __init__(self, path: Path, group: str = "/") -> None:
        self.path = path
        self._cooler = cooler.Cooler(f"{path}::{group}")
        info = self._cooler.info
        sizes = {str(chrom): int(size) for chrom, size in self._cooler.chromsizes.items()}
        assembly = str(info.get("genome-assembly") or "unknown")
        self.bins = Bins(sizes, int(self._cooler.binsize), assembly)
        self.metadata = info["metadata"] if isinstance(info.get("metadata"), dict) else {}
        check_bins(len(self.bins), self.bins.resolution)
        with self._cooler.open() as file:
            self._row_starts = file["indexes/bin1_offset"][:]
            if "count" not in file["pixels"]:
                raise InputError(f"{path} has no `count` column of pixels.")
        if len(self._row_starts) != len(self.bins) + 1:
            raise varying_bins(path)
        if not self._row_starts[-1]:
            raise InputError(f"{path} has no contacts.")

    def weights(self) -> Weights | None:
        with self._cooler.open() as file:
            for name in (name for name in _WEIGHT_COLUMNS if name in file["bins"]):
                column = file["bins"][name]
                values = column[:].astype(np.float64)
                good = np.isfinite(values) & (values > 0)
                if not good.any():
                    continue
                values[~good] = np.nan
                from_hic = name != "weight"
                return Weights(
                    1 / values if column.attrs.get("divisive_weights", from_hic) else values,
                    cis_only=bool(column.attrs.get("cis_only", from_hic)),
                    ignore_diags=int(column.attrs.get("ignore_diags", 0 if from_hic else 2)),
                )
        return None

    def _read(self, chrom: str, width: int | None) -> Iterator[Pixels]:
        span, starts = self.bins.spans[chrom], self._row_starts
        first = span.start
        while starts[first] < starts[span.stop]:
            fits = int(np.searchsorted(starts, starts[first] + CHUNK_PIXELS, "right")) - 1
            stop = min(max(fits, first + 1), span.stop)
            # The index gives the rows, which saves inflating a third of the file.
            rows = np.arange(first, stop, dtype=np.int32).repeat(np.diff(starts[first : stop + 1]))
            stored = slice(starts[first], starts[stop])
            try:
                with self._cooler.open() as file:
                    columns = file["pixels/bin2_id"][stored].astype(np.int32)
                    chunk = Pixels(rows, columns, file["pixels/count"][stored])
            except OSError as error:
                raise damaged(self.path, error) from error
            below = columns < rows
            if below.any() and self._cooler.storage_mode != "square":
                raise InputError(f"{self.path} claims an upper triangle, but has pixels below it.")
            yield chunk.where(~below) if below.any() else chunk
            first = stop

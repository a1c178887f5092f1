"""Bins that a file lists one by one, with their coordinates."""

from pathlib import Path

import numpy as np
import pandas as pd

from hicarn_jax.common.errors import InputError
from hicarn_jax.contacts.bins import Bins, varying_bins
from hicarn_jax.contacts.limits import check_bins
from hicarn_jax.io.spool import places


def place_bins(table: pd.DataFrame, path: Path) -> tuple[Bins, np.ndarray]:
    """The genome and each row's place in it, from `chrom`, `start` and `end` (NaN if unknown)."""
    numbers, names = pd.factorize(table["chrom"])
    if "" in names:
        raise InputError(f"{path} has a bin with no chromosome.")
    starts, ends = table["start"].to_numpy(np.int64), table["end"].to_numpy(float)
    steps = np.abs(np.diff(starts))[np.diff(numbers) == 0]
    if not steps.any():
        raise InputError(f"{path} has no two bins on one chromosome.")
    resolution = int(steps[steps > 0].min())
    # Starts count from 0, or from 1 as cworld's do.
    origin = int(starts[0] % resolution == 1)
    ends = np.where(np.isnan(ends), starts - origin + resolution, ends)
    # Some programs end a bin on the first base of the next.
    ends -= (ends - starts + origin == resolution + 1).astype(int)
    sizes = pd.Series(ends).groupby(numbers).max().to_numpy(np.int64)
    inner = ends < sizes[numbers]
    widths = ends - starts + origin
    uneven = (widths > resolution) | (inner & (widths < resolution - 1))
    if ((starts - origin) % resolution).any() or uneven.any():
        raise varying_bins(path)
    bins = Bins(dict(zip(names, sizes.tolist(), strict=True)), resolution)
    check_bins(len(bins), resolution)
    return bins, places(numbers, starts // resolution)

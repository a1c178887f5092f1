"""Bins as the columns of BED and BEDPE."""

import numpy as np
import pandas as pd

from hicarn_jax.contacts.bins import Bins


def intervals(
    bins: Bins, chrom: str, starts: np.ndarray, stops: np.ndarray, suffix: str = ""
) -> pd.DataFrame:
    """BED's three columns for runs of a chromosome's bins."""
    first, last = (np.asarray(one, np.int64) * bins.resolution for one in (starts, stops))
    frame = pd.DataFrame({"start": first, "end": np.minimum(last, bins.sizes[chrom])})
    frame.insert(0, "chrom", chrom)
    return frame.add_suffix(suffix)


def bedpe(bins: Bins, chrom: str, ends: np.ndarray) -> pd.DataFrame:
    """BEDPE's six columns for rows of two bins."""
    halves = [intervals(bins, chrom, end, end + 1, str(n)) for n, end in enumerate(ends.T, 1)]
    return pd.concat(halves, axis=1)

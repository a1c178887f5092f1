"""CTCF motifs, and the strands that they give to peaks."""

import numpy as np
import pandas as pd

from hicarn_jax.common.errors import InputError
from hicarn_jax.common.intervals import read_intervals
from hicarn_jax.common.ranges import around, nearest
from hicarn_jax.common.tables import Source, drop_rows, label_of
from hicarn_jax.common.tracks.builds import Assembly
from hicarn_jax.common.tracks.placing import place

_MOTIF_REACH = 100


def read_motifs(source: Source, genome: Assembly) -> pd.DataFrame:
    label, frame = label_of(source), read_intervals(source)
    if "strand" not in frame:
        raise InputError(f"{label} needs each motif's strand in its sixth column, or in 'strand'.")
    frame = drop_rows(frame, ~frame.strand.isin(["+", "-"]), label, "have no strand")
    frame = place(frame, genome, label, mapped=True)[["chrom", "start", "end", "strand"]]
    return frame.sort_values(["chrom", "start", "strand"], ignore_index=True)


def strands_of(sites: pd.DataFrame, motifs: pd.DataFrame) -> np.ndarray:
    """For each site, the strand of the nearest motif within 100 bp of its summit, or "."."""
    which, distance = nearest(around(sites.chrom, sites.summit, 0), motifs)
    return np.where(distance <= _MOTIF_REACH, motifs.strand.to_numpy()[which], ".")

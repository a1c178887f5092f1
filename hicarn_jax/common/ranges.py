"""Arithmetic on frames of chrom, start and end.

bioframe has the like, but takes 1.4 s to import, and its closest, cluster and merge take 3 to 9
times as long on a peak file. They also go by intervals' ends, where we need their centres.
"""

import numpy as np
import pandas as pd


def centres(frame: pd.DataFrame) -> np.ndarray:
    return ((frame.start + frame.end) // 2).to_numpy()


def around(chroms: pd.Series, positions: np.ndarray, reach: np.ndarray | int) -> pd.DataFrame:
    """Intervals from `reach` before each position to `reach` after it."""
    return pd.DataFrame({"chrom": chroms, "start": positions - reach, "end": positions + reach})


def nearest(frame: pd.DataFrame, others: pd.DataFrame) -> tuple[np.ndarray, np.ndarray]:
    """For each row: which row of `others` has the nearest centre, and how far away that is.

    They are -1 and infinity where `others` has nothing on the row's chromosome.
    """
    which, distance = np.full(len(frame), -1), np.full(len(frame), np.inf)
    here, there = centres(frame), centres(others)
    candidates = others.groupby("chrom", observed=True).indices
    for chrom, rows in frame.groupby("chrom", observed=True).indices.items():
        if chrom in candidates:
            order = candidates[chrom][np.argsort(there[candidates[chrom]], kind="stable")]
            halfway = (there[order[1:]] + there[order[:-1]]) / 2
            which[rows] = order[np.searchsorted(halfway, here[rows])]
            distance[rows] = np.abs(there[which[rows]] - here[rows])
    return which, distance


def overlap_groups(frame: pd.DataFrame) -> np.ndarray:
    """A number for each row, shared by rows that overlap. The rows must be sorted."""
    reach = frame.groupby("chrom", sort=False, observed=True).end.cummax().to_numpy()
    chrom = pd.factorize(frame.chrom)[0]
    fresh = (frame.start.to_numpy()[1:] >= reach[:-1]) | (chrom[1:] != chrom[:-1])
    return np.cumsum(np.r_[0, fresh])[: len(frame)]


def merged(frame: pd.DataFrame) -> pd.DataFrame:
    ordered = frame.sort_values(["chrom", "start"])
    return ordered.groupby(overlap_groups(ordered)).agg(
        chrom=("chrom", "first"), start=("start", "min"), end=("end", "max")
    )


def covered(frame: pd.DataFrame, regions: pd.DataFrame) -> np.ndarray:
    """Which rows have their centre in one of the `regions`."""
    inside, here = np.zeros(len(frame), bool), centres(frame)
    rows = frame.groupby("chrom", observed=True).indices
    for chrom, own in merged(regions).groupby("chrom", observed=True):
        if chrom in rows:
            edges = own[["start", "end"]].to_numpy().ravel()
            inside[rows[chrom]] = np.searchsorted(edges, here[rows[chrom]], side="right") % 2 == 1
    return inside

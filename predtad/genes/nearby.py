"""Genes near boundaries, with those of the two adjacent domains first."""

import bioframe
import numpy as np
import pandas as pd

from hicarn_jax.common.ranges import centres
from predtad.changes.classes import GAINED, LOST
from predtad.changes.comparison import Comparison

WINDOW = 1_000_000


def near_pairs(boundaries: pd.DataFrame, genes: pd.DataFrame, window: int = WINDOW) -> pd.DataFrame:
    """boundary and gene (row numbers), and the distance between their nearest ends."""
    reach = boundaries.assign(start=boundaries.start - window - 1, end=boundaries.end + window + 1)
    sides = (frame[["chrom", "start", "end"]].reset_index(drop=True) for frame in (reach, genes))
    found = bioframe.overlap(
        *(side.astype({"chrom": object}) for side in sides),
        how="inner",
        return_input=False,
        return_index=True,
    )
    boundary, gene = (found[column].to_numpy(dtype=int) for column in ("index", "index_"))
    after = genes.start.to_numpy()[gene] - boundaries.end.to_numpy()[boundary]
    before = boundaries.start.to_numpy()[boundary] - genes.end.to_numpy()[gene]
    distance = np.maximum(np.maximum(after, before), 0)
    return pd.DataFrame({"boundary": boundary, "gene": gene, "distance": distance})


def genes_near_changes(
    comparison: Comparison, genes: pd.DataFrame, window: int = WINDOW
) -> pd.DataFrame:
    """A row for each gene and each lost or gained boundary near it, the likeliest first.

    A gene is `adjacent` if it starts in one of the two domains that the boundary parts, in a
    sample that has the boundary.
    """
    changes = comparison.changes[comparison.changes.change.isin([LOST, GAINED])]
    normal, other = list(comparison.boundaries.values())[:2]
    is_lost = (changes.change == LOST).to_numpy()[:, None]
    limits = np.where(is_lost, _neighbours(changes, normal), _neighbours(changes, other))
    pairs = near_pairs(changes, genes, window)
    gene = genes.iloc[pairs.gene].reset_index(drop=True)
    change, limits = changes.iloc[pairs.boundary].reset_index(drop=True), limits[pairs.boundary]
    table = gene.assign(
        change=change.change,
        boundary=change.chrom + ":" + change.start.astype(str) + "-" + change.end.astype(str),
        strength=change.strength,
        marginal=change.marginal,
        adjacent=gene.tss.between(limits[:, 0], limits[:, 1]) | (pairs.distance == 0),
        distance=pairs.distance,
    )
    order = {
        "adjacent": False,
        "distance": True,
        "strength": False,
        "symbol": True,
        "boundary": True,
    }
    table = table.sort_values(list(order), ascending=list(order.values()), ignore_index=True)
    first = ["symbol", "change", "boundary", "strength", "marginal", "adjacent", "distance"]
    rest = [column for column in table if column not in (*first, "tss")]
    return table[first + rest].set_axis(table.index + 1).reset_index(names="rank")


def _neighbours(changes: pd.DataFrame, boundaries: pd.DataFrame) -> np.ndarray:
    """The centres of the nearest boundaries that lie outside each change, left and right."""
    limits = np.tile([-np.inf, np.inf], (len(changes), 1))
    for chrom, rows in changes.groupby("chrom").indices.items():
        stops = np.r_[-np.inf, np.sort(centres(boundaries[boundaries.chrom == chrom])), np.inf]
        limits[rows, 0] = stops[np.searchsorted(stops, changes.start.to_numpy()[rows]) - 1]
        limits[rows, 1] = stops[np.searchsorted(stops, changes.end.to_numpy()[rows], "right")]
    return limits

"""Genes near boundaries, with those of the two adjacent domains first."""

import bioframe
import numpy as np
import pandas as pd

from hicarn_jax.common.gene_tables import as_genes
from hicarn_jax.common.lengths import Length, to_bp
from hicarn_jax.common.ranges import centres
from hicarn_jax.common.tables import Source
from predtad.changes.classes import GAINED, LOST
from predtad.changes.comparison import Comparison
from predtad.genes.expression import DOWN, UP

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
    comparison: Comparison, genes: Source, window: Length = WINDOW, *, uncertain: bool = False
) -> pd.DataFrame:
    """Ranks the genes near lost and gained boundaries.

    Coding genes that are up or down come first, then other coding genes. Within each kind,
    those that are `adjacent` lead: they start in one of the two domains that the boundary
    parts. Then distance decides, then the fold change, and then the change's strength.

    Args:
        comparison: From `compare_called` or `compare_predicted`.
        genes: From `read_genes` or `join_expression`, or a file of genes.
        window: How far from a boundary to look, as in 1000000 or "1M".
        uncertain: Also take the uncertain changes, ranked after the others.

    Returns:
        A row for each gene and each change near it: rank, symbol, change, boundary, strength,
        marginal, adjacent and distance, the gene's own columns, and for predicted changes the
        probability.
    """
    genes, window = as_genes(genes, comparison.genome), to_bp(window, "window")
    changes = comparison.directed(uncertain=uncertain)
    changes = changes[changes.change.isin([LOST, GAINED])]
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
    table = table.assign(**{"probability": change.probability} if comparison.predicted else {})
    table = table.assign(**{"uncertain": change.uncertain} if uncertain else {})
    moved = table.expression.isin([UP, DOWN]) if "expression" in table else False
    keys = pd.DataFrame(
        {
            "kind": ~(table.coding & moved),
            "noncoding": ~table.coding,
            "uncertain": change.uncertain,
            "unlikely": -change.probability.round(1).where(change.uncertain, 0),
            "apart": ~table.adjacent,
            "distance": table.distance,
            "fold": -(table.get("log2_fold_change", table.distance).abs() * moved).fillna(0),
            "weak": -change.probability.fillna(change.strength),
        }
    ).join(table[["symbol", "boundary"]])
    table = table.loc[keys.sort_values(list(keys)).index].reset_index(drop=True)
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

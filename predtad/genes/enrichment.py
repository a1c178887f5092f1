"""Pathways among the genes near changed boundaries."""

import numpy as np
import pandas as pd
from scipy import sparse, stats

from hicarn_jax.common.errors import InputError
from hicarn_jax.common.gene_tables import as_genes
from hicarn_jax.common.lengths import Length, to_bp
from hicarn_jax.common.output import PathLike
from hicarn_jax.common.tables import Source
from predtad.changes.classes import GAINED, LOST, NOT_ASSESSABLE
from predtad.changes.comparison import Comparison
from predtad.genes.expression import DOWN, NOT_TESTED, UP
from predtad.genes.nearby import WINDOW, near_pairs
from predtad.inputs.gene_lists import SMALLEST_SET, gene_keys, read_gene_sets

_LARGEST_SET = 500
PERMUTATIONS = 2000
_BATCH = 200
_COLUMNS = [
    *("change", "gene_set", "overlap", "selected", "set_size", "background", "fold"),
    *("p", "fdr", "permutation_p", "permutation_fdr", "genes"),
]


def enrich(
    comparison: Comparison,
    genes: Source,
    gene_sets: dict[str, list[str]] | PathLike,
    *,
    window: Length = WINDOW,
    uncertain: bool = False,
    permutations: int = PERMUTATIONS,
    seed: int = 0,
) -> pd.DataFrame:
    """Tests each set of 5 to 500 genes among those near lost, and near gained, boundaries.

    Args:
        comparison: From `compare_called` or `compare_predicted`.
        genes: From `join_expression`: those that are up or down are then selected, against the
            tested genes near any boundary. From `read_genes` or a file: all coding ones.
        gene_sets: From `read_gene_sets`, or a GMT file.
        window: How far from a boundary to look, as in 1000000 or "1M".
        uncertain: Also take the uncertain changes.
        permutations: Shuffles of the boundaries' classes.
        seed: Of the shuffles.

    Returns:
        A row for each set and direction. `p` and `fdr` are hypergeometric, which takes genes as
        independent. They cluster, so go by `permutation_p` and `permutation_fdr`.
    """
    genes, window = as_genes(genes, comparison.genome), to_bp(window, "window")
    gene_sets = gene_sets if isinstance(gene_sets, dict) else read_gene_sets(gene_sets)
    boundaries = comparison.directed(uncertain=uncertain)
    boundaries = boundaries[boundaries.change != NOT_ASSESSABLE]
    has_expression = "expression" in genes
    genes = genes[genes.expression != NOT_TESTED] if has_expression else genes[genes.coding]
    pairs = near_pairs(boundaries, genes, window)
    close = genes.iloc[pairs.gene]
    # Copies of a gene that share its symbol count once.
    column, background = pd.factorize(gene_keys(close.symbol), sort=True)
    eligible = close.expression.isin([UP, DOWN]) if has_expression else np.ones(len(close), bool)
    rows = np.flatnonzero(eligible)
    near = _indicator(
        column[rows], pairs.boundary.to_numpy()[rows], len(background), len(boundaries)
    )
    names, members = _membership(gene_sets, close, column, len(background))
    symbols = close.symbol.groupby(column).first().to_numpy()
    rng, tables = np.random.default_rng(seed), []
    for change in (LOST, GAINED):
        chosen = (boundaries.change == change).to_numpy(dtype=np.float32)
        selected = near @ chosen > 0
        if selected.any() and names:
            table = _hypergeometric(members, selected).assign(change=change, gene_set=names)
            null = _shuffled_shares(near, members, chosen, permutations, rng)
            table = table.assign(
                **_permutation_tests((table.overlap / table.selected).to_numpy(), null)
            )
            hits = sparse.csr_array(members * selected)
            hits.eliminate_zeros()
            table["genes"] = [
                " ".join(symbols[i]) for i in np.split(hits.indices, hits.indptr[1:-1])
            ]
            tables.append(table)
    if not tables:
        return pd.DataFrame(columns=_COLUMNS)
    table = pd.concat(tables)[_COLUMNS]
    return table.sort_values(["permutation_fdr", "permutation_p", "p"], ignore_index=True)


def _membership(
    gene_sets: dict[str, list[str]], close: pd.DataFrame, column: np.ndarray, count: int
) -> tuple[list[str], sparse.csr_array]:
    """The sets of a testable size, and a matrix of sets by background genes."""
    keys = pd.concat([gene_keys(close.symbol), gene_keys(close.gene_id)])
    places = pd.Series(np.tile(column, 2), index=keys.to_numpy())
    places = places[~places.index.duplicated() & (places.index != "")]
    listed = pd.Series(list(gene_sets.values())).explode().dropna()
    found = gene_keys(listed).map(places).dropna()
    if count and found.empty:
        raise InputError("the gene sets name none of the genes. They need symbols or gene ids.")
    members = _indicator(found.index.to_numpy(), found.to_numpy(int), len(gene_sets), count)
    sizes = members.sum(axis=1)
    testable = np.flatnonzero((sizes >= SMALLEST_SET) & (sizes <= _LARGEST_SET))
    return np.array(list(gene_sets))[testable].tolist(), members[testable]


def _indicator(rows: np.ndarray, columns: np.ndarray, height: int, width: int) -> sparse.csr_array:
    counts = sparse.csr_array((np.ones(len(rows)), (rows, columns)), shape=(height, width))
    return (counts > 0).astype(np.float32)


def _hypergeometric(members: sparse.csr_array, selected: np.ndarray) -> pd.DataFrame:
    overlap, sizes = (members @ selected).astype(int), members.sum(axis=1).astype(int)
    p = stats.hypergeom.sf(overlap - 1, len(selected), sizes, selected.sum())
    return pd.DataFrame(
        {
            "overlap": overlap,
            "selected": selected.sum(),
            "set_size": sizes,
            "background": len(selected),
            "fold": overlap / sizes / selected.mean(),
            "p": p,
            "fdr": stats.false_discovery_control(np.minimum(p, 1)),
        }
    )


def _shuffled_shares(
    near: sparse.csr_array,
    members: sparse.csr_array,
    chosen: np.ndarray,
    permutations: int,
    rng: np.random.Generator,
) -> np.ndarray:
    """Sets by permutations: each set's share of the selected genes."""
    shares = []
    for done in range(0, permutations, _BATCH):
        shuffled = rng.permuted(np.tile(chosen, (min(_BATCH, permutations - done), 1)), axis=1)
        selected = (near @ shuffled.T > 0).astype(np.float32)
        shares.append((members @ selected).astype(float) / np.maximum(selected.sum(axis=0), 1))
    return np.concatenate(shares, axis=1)


def _permutation_tests(observed: np.ndarray, null: np.ndarray) -> dict[str, np.ndarray]:
    """Each set's p-value, and a false-discovery rate from the standard scores of all sets pooled.

    Pooling resolves rates that a few thousand permutations of one set could not.
    """
    shares = np.column_stack([observed, null])
    scores = (shares - shares.mean(axis=1, keepdims=True)) / (
        shares.std(axis=1, keepdims=True) + 1e-12
    )
    own, pooled = scores[:, 0], np.sort(scores, axis=None)
    false = (len(pooled) - np.searchsorted(pooled, own - 1e-9)) / shares.shape[1]
    rates = np.minimum(1, false / stats.rankdata(-own, method="max"))
    order = np.argsort(own)
    rates[order] = np.minimum.accumulate(rates[order])
    p = (shares >= observed[:, None] - 1e-12).mean(axis=1)
    return {"permutation_p": p, "permutation_fdr": np.maximum(rates, p)}

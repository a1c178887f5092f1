"""Differential expression, as DESeq2, edgeR or limma writes it."""

import dataclasses
import logging

import numpy as np
import pandas as pd

from hicarn_jax.common.errors import InputError, listing
from hicarn_jax.common.gene_tables import read_genes
from hicarn_jax.common.tables import Source, Table, read_table
from predtad.inputs.gene_lists import gene_keys

_LOG = logging.getLogger(__name__)
UP, DOWN, UNCHANGED, NOT_TESTED = "up", "down", "unchanged", "not tested"
_FOLD_NAMES = ("log2FoldChange", "logFC", "log2FC", "log2_fold_change", "avg_log2FC")
_ADJUSTED_NAMES = ("padj", "FDR", "adj.P.Val", "p_val_adj", "qvalue", "qval", "p.adjust")
_RAW_NAMES = ("pvalue", "pval")


@dataclasses.dataclass(frozen=True)
class Cutoffs:
    """A gene is up or down if its p, adjusted or raw, and its log2 fold change pass these."""

    max_p: float = 0.05
    min_log2_fold: float = 1.0
    adjusted: bool = True

    def __post_init__(self) -> None:
        if not (0 < self.max_p <= 1 and self.min_log2_fold >= 0):
            raise InputError("--max_p lies between 0 and 1, and --min_log2_fold is not negative.")


def contrast_sign(contrast: str, samples: list[str]) -> int:
    """1 if the table's fold changes are of another sample over the normal one, else -1."""
    normal, *others = samples
    signs = {f"{other}_vs_{normal}": 1 for other in others}
    signs |= {f"{normal}_vs_{other}": -1 for other in others}
    requested = contrast.strip().lower().replace(" vs ", "_vs_")
    for name, sign in signs.items():
        if name.lower() == requested:
            return sign
    raise InputError(
        f"state the expression table's --contrast: {' or '.join(signs)}. "
        "A positive fold change means higher in the sample named first."
    )


def join_expression(
    genes: Source, source: Source, sign: int = 1, cutoffs: Cutoffs | None = None
) -> pd.DataFrame:
    """Joins differential expression to genes, by id and else by symbol.

    Args:
        genes: From `read_genes`, or a file of genes.
        source: A table or data frame from DESeq2, edgeR or limma.
        sign: 1 if its fold changes are of the other sample over the normal one, else -1.
        cutoffs: By default an adjusted p below 0.05, and a log2 fold change beyond 1.

    Returns:
        The genes with log2_fold_change, p, and expression: up, down, unchanged or not tested.
    """
    if not (isinstance(genes, pd.DataFrame) and {"symbol", "gene_id"} <= set(genes)):
        genes = read_genes(genes)
    cutoffs = cutoffs or Cutoffs()
    table = read_table(source, known=_FOLD_NAMES)
    fold = table.numbers(table.require(*_FOLD_NAMES))
    if cutoffs.adjusted and not table.find(*_ADJUSTED_NAMES) and table.find(*_RAW_NAMES):
        raise InputError(f"{table.source} has no adjusted p-values. To use raw ones, give --raw_p.")
    p_column = table.require(*(_ADJUSTED_NAMES if cutoffs.adjusted else _RAW_NAMES))
    p = table.numbers(p_column)
    if (bad := (p < 0) | (p > 1)).any():
        table.refuse(bad, p_column, "is not a p-value")
    line = _line_of_each_gene(genes, table, p)
    joined = genes.assign(
        log2_fold_change=sign * fold.reindex(line).to_numpy(), p=p.reindex(line).to_numpy()
    )
    fold, p = joined.log2_fold_change, joined.p
    changed = (p < cutoffs.max_p) & (fold.abs() > cutoffs.min_log2_fold)
    cases = [p.isna() | fold.isna(), changed & (fold > 0), changed]
    return joined.assign(expression=np.select(cases, [NOT_TESTED, UP, DOWN], UNCHANGED))


def _line_of_each_gene(genes: pd.DataFrame, table: Table, p: pd.Series) -> pd.Series:
    """By id where both have one, and else by symbol. The table's columns are found by content."""
    by_p = p.sort_values(kind="stable").index
    texts = [column for column in table.columns if not table.is_numeric(column)]
    columns = [gene_keys(table.text(column)).loc[by_p] for column in texts]
    line, repeats = pd.Series(np.nan, index=genes.index), 0
    for own in (gene_keys(genes.gene_id), gene_keys(genes.symbol)):
        known = set(own) - {"", "NA"}
        keys = max(columns, key=lambda one: one[one.isin(known)].nunique(), default=own[:0])
        # A row that its id has placed is not given to a namesake as well.
        keys = keys[keys.isin(known) & ~keys.index.isin(line)]
        repeats += int(keys.duplicated().sum())
        keys = keys.drop_duplicates()
        line = line.fillna(own.map(pd.Series(keys.index, index=keys.to_numpy(), dtype=float)))
    if line.isna().all():
        first = table.text(table.columns[0])
        examples = listing(first[first != ""].head(3)) or "nothing"
        raise InputError(
            f"{table.source} names none of the genes: its first column has {examples}. "
            "It needs a column of the gene table's symbols or ids."
        )
    if unused := len(p) - line.nunique():
        kept = f"; {repeats} repeat a gene, whose smallest p was kept" if repeats else ""
        _LOG.warning(
            "%s: %d of %d rows were not joined to a gene%s.", table.source, unused, len(p), kept
        )
    return line

"""Lists of genes, and gene sets."""

import itertools
import logging
import os
from collections.abc import Iterable

import numpy as np
import pandas as pd

from hicarn_jax.common.errors import InputError, listing
from hicarn_jax.common.output import PathLike
from hicarn_jax.common.tables import read_rows

_LOG = logging.getLogger(__name__)
SMALLEST_SET = 5


def gene_keys(names: pd.Series) -> pd.Series:
    """Names as they are matched: in upper case, and Ensembl ids without their versions."""
    keys = names.astype(str).str.strip().str.upper()
    return keys.str.replace(r"^(ENS[A-Z]*\d+)\.\d+(_\w+)?$", r"\1", regex=True)


def listed_genes(genes: pd.DataFrame, names: PathLike | Iterable[str]) -> np.ndarray:
    """Which genes a list names, by symbol or id. Of several columns, the best one is used."""
    if isinstance(names, str | os.PathLike):
        label, rows = str(names), read_rows(names)
    else:
        label, rows = "the gene list", [list(names)]
    cells = rows if len(rows) == 1 else itertools.zip_longest(*rows, fillvalue="")
    symbols, ids = gene_keys(genes.symbol), gene_keys(genes.gene_id)
    known = (set(symbols) | set(ids)) - {""}
    columns = [set(gene_keys(pd.Series(column, dtype=str))) - {""} for column in cells]
    requested = max(columns, key=lambda keys: len(keys & known), default=set())
    if not requested & known:
        examples = listing(sorted(requested), 3)
        raise InputError(f"{label} names none of the genes ({examples}). Use symbols or gene ids.")
    listed = symbols.isin(requested) | ids.isin(requested)
    # A column of ids beside the symbols names the same genes again; a typed paragraph does not.
    named = set().union(*columns)
    others = symbols[(symbols.isin(named) | ids.isin(named)) & ~listed]
    if 4 * others.nunique() > len(requested & known):
        raise InputError(
            f"{label} names other genes in its other columns ({listing(others.unique(), 3)}). "
            "Give one gene on each line."
        )
    if unknown := sorted(requested - known):
        message = "%s: %d of %d names are not among the genes (%s)."
        _LOG.warning(message, label, len(unknown), len(requested), listing(unknown, 3))
    return listed.to_numpy()


def read_gene_sets(path: PathLike) -> dict[str, list[str]]:
    """Reads gene sets.

    Args:
        path: A GMT, in which each row has a name, a description, and then genes.

    Returns:
        Each set's genes.
    """
    every = read_rows(path)
    rows = [row for row in every if len(row) > 2]
    layout = "Each row needs a set's name, a description, and then all its genes."
    if not any(len(row) - 2 >= SMALLEST_SET for row in rows):
        raise InputError(f"{path} is not a GMT: no row has {SMALLEST_SET} genes. {layout}")
    members = {gene for row in rows for gene in row[2:]} - {""}
    if 2 * len(misplaced := [row[1] for row in rows if row[1] in members]) > len(rows):
        raise InputError(
            f"{path} is not a GMT: its second column has genes ({listing(misplaced, 3)}). {layout}"
        )
    if len(rows) < len(every):
        _LOG.warning("%s: dropped %d rows that have no genes.", path, len(every) - len(rows))
    sets: dict[str, list[str]] = {}
    for name, description, *own in rows:
        sets.setdefault(f"{name} ({description})" if name in sets else name, []).extend(own)
    return sets

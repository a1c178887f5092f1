"""Genes, which both commands read."""

from hicarn_jax.common.gene_tables import read_genes  # noqa: F401

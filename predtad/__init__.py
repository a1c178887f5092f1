"""Predict domain boundaries from ChIP-seq, and follow their changes to genes.

Wherever a function takes a file, it also takes a data frame with the same columns.
"""

from hicarn_jax.common.lazy import lazy_names

# Loaded on first use, so that the command's help is instant.
_PUBLIC = {
    "inputs.assemblies": ["load_genome"],
    "inputs.track_readers": ["load_sample"],
    "inputs.annotation": ["load_annotation"],
    "inputs.labels": ["load_boundaries"],
    "inputs.gene_tables": ["read_genes"],
    "inputs.gene_lists": ["read_gene_sets"],
    "model.settings": ["Settings"],
    "model.training": ["train"],
    "workflows.workdir": ["train_and_evaluate"],
    "model.stored": ["load_model"],
    "model.prediction": ["predict"],
    "changes.called": ["compare_called"],
    "changes.predicted": ["compare_predicted"],
    "changes.distributions": ["track_tests"],
    "changes.alteration": ["fit_alteration_model"],
    "genes.nearby": ["genes_near_changes"],
    "genes.expression": ["join_expression"],
    "genes.enrichment": ["enrich"],
    "genes.survival": ["analyse_survival"],
}
_MODULE_OF = {name: module for module, names in _PUBLIC.items() for name in names}
__getattr__, __dir__, __all__ = lazy_names(__name__, _MODULE_OF)

"""Predict domain boundaries from ChIP-seq, and follow their changes to genes.

Wherever a function takes a file, it also takes a data frame with the same columns.
"""

import importlib
from typing import Any

# Loaded on first use, so that the command's help is instant.
_PUBLIC = {
    "inputs.assemblies": ["load_genome"],
    "inputs.track_readers": ["load_sample"],
    "inputs.annotation": ["load_annotation"],
    "inputs.labels": ["load_boundaries"],
    "inputs.gene_tables": ["read_genes"],
    "settings": ["Settings"],
    "training": ["train"],
    "workdir": ["train_and_evaluate"],
    "model": ["load_model"],
    "prediction": ["predict"],
    "changes.comparison": ["compare_called", "compare_predicted"],
    "changes.distributions": ["track_tests"],
    "changes.alteration": ["fit_alteration_model"],
    "genes.nearby": ["genes_near_changes"],
    "genes.expression": ["join_expression"],
    "genes.enrichment": ["enrich", "read_gene_sets"],
    "genes.survival": ["analyse_survival"],
}
_MODULE_OF = {name: module for module, names in _PUBLIC.items() for name in names}
__all__ = sorted(_MODULE_OF)


def __getattr__(name: str) -> Any:
    if name not in _MODULE_OF:
        raise AttributeError(f"predtad has no {name!r}")
    return getattr(importlib.import_module(f"predtad.{_MODULE_OF[name]}"), name)


def __dir__() -> list[str]:
    return __all__

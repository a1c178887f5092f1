"""Predict domain boundaries from ChIP-seq, and follow their changes to genes.

Wherever a function takes a file, it also takes a data frame with the same columns.
"""

import os

from hicarn_jax.common.lazy import lazy_names

# LightGBM's threads otherwise spin while they wait for one another, and on a busy machine that
# takes most of their time. OpenMP reads this once, as it loads.
os.environ.setdefault("OMP_WAIT_POLICY", "passive")

# Loaded on first use, so that the command's help is instant.
_PUBLIC = {
    "inputs.genome": ["Genome"],
    "inputs.assemblies": ["load_genome"],
    "inputs.tracks": ["Sample"],
    "inputs.track_readers": ["load_sample"],
    "inputs.annotation": ["Annotation", "load_annotation", "read_genes"],
    "inputs.labels": ["load_boundaries"],
    "inputs.gene_lists": ["read_gene_sets"],
    "model.settings": ["Settings"],
    "model.training": ["Training", "train"],
    "model.stored": ["Model", "load_model"],
    "model.prediction": ["Prediction", "predict"],
    "model.explanation": ["explain"],
    "model.whatif.effects": ["Perturbation"],
    "workflows.workdir": ["train_and_evaluate"],
    "workflows.evaluate": ["evaluate"],
    "workflows.perturb": ["perturb"],
    "changes.comparison": ["Comparison"],
    "changes.called": ["compare_called"],
    "changes.predicted": ["compare_predicted"],
    "changes.distributions": ["track_tests"],
    "changes.alteration": ["Alteration", "fit_alteration_model"],
    "genes.nearby": ["genes_near_changes"],
    "genes.expression": ["Cutoffs", "join_expression"],
    "genes.enrichment": ["enrich"],
    "genes.survival": ["Survival", "analyse_survival"],
    "pipeline.study": ["run_study"],
}
_MODULE_OF = {name: module for module, names in _PUBLIC.items() for name in names}
__getattr__, __dir__, __all__ = lazy_names(__name__, _MODULE_OF)

"""Predict domain boundaries from ChIP-seq, and follow their changes to genes.

Wherever a function takes a file, it also takes a data frame with the same columns.
"""

import os
from typing import TYPE_CHECKING

from hicarn_jax.common.lazy import lazy_names

# LightGBM's threads otherwise spin while they wait for one another, and on a busy machine that
# takes most of their time. OpenMP reads this once, as it loads.
os.environ.setdefault("OMP_WAIT_POLICY", "passive")

# Imported on first use, so that the command's help is instant.
if TYPE_CHECKING:
    from predtad.changes.alteration import Alteration as Alteration
    from predtad.changes.alteration import fit_alteration_model as fit_alteration_model
    from predtad.changes.called import compare_called as compare_called
    from predtad.changes.comparison import Comparison as Comparison
    from predtad.changes.distributions import track_tests as track_tests
    from predtad.changes.predicted import compare_predicted as compare_predicted
    from predtad.genes.enrichment import enrich as enrich
    from predtad.genes.expression import Cutoffs as Cutoffs
    from predtad.genes.expression import join_expression as join_expression
    from predtad.genes.nearby import genes_near_changes as genes_near_changes
    from predtad.genes.survival import Survival as Survival
    from predtad.genes.survival import analyse_survival as analyse_survival
    from predtad.inputs.annotation import Annotation as Annotation
    from predtad.inputs.annotation import load_annotation as load_annotation
    from predtad.inputs.annotation import read_genes as read_genes
    from predtad.inputs.assemblies import load_genome as load_genome
    from predtad.inputs.gene_lists import read_gene_sets as read_gene_sets
    from predtad.inputs.genome import Genome as Genome
    from predtad.inputs.labels import load_boundaries as load_boundaries
    from predtad.inputs.track_readers import load_sample as load_sample
    from predtad.inputs.tracks import Sample as Sample
    from predtad.model.explanation import explain as explain
    from predtad.model.prediction import Prediction as Prediction
    from predtad.model.prediction import predict as predict
    from predtad.model.settings import Settings as Settings
    from predtad.model.stored import Model as Model
    from predtad.model.stored import load_model as load_model
    from predtad.model.training import Training as Training
    from predtad.model.training import train as train
    from predtad.model.whatif.effects import Perturbation as Perturbation
    from predtad.pipeline.study import run_study as run_study
    from predtad.workflows.evaluate import evaluate as evaluate
    from predtad.workflows.perturb import perturb as perturb
    from predtad.workflows.workdir import train_and_evaluate as train_and_evaluate

__getattr__, __dir__, __all__ = lazy_names(__file__)

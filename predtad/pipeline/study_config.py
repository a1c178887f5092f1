"""The config of a whole study: the enhancer's sections, PredTAD's, and one for each other stage."""

import dataclasses
from typing import Any

from ml_collections import ConfigDict

from hicarn_jax import config as enhancer_config
from hicarn_jax.callers.domains.insulation import DEFAULT_MIN_STRENGTH
from hicarn_jax.common.configs import overlay, section
from predtad import config as predtad_config
from predtad.genes.enrichment import PERMUTATIONS
from predtad.genes.expression import Cutoffs
from predtad.genes.nearby import WINDOW
from predtad.workflows.genes import GeneInputs

GENE_FIELDS = [field.name for field in dataclasses.fields(GeneInputs)]
_STAGE_SECTIONS: dict[str, dict[str, Any]] = {
    "simulate": {"megabases": (20,) * 8, "depth": 4.0},
    "hic": {"map": ""},
    "check": {"holdout": 0.2, "chroms": ()},
    "tads": {
        "method": "insulation",
        "window": 0,
        "delta_span": 0,
        "min_strength": DEFAULT_MIN_STRENGTH,
        "balance": True,
    },
    "loops": {"blacklist": ""},
    "predict": {"samples": (), "model": ""},
    "compare": {"normal": "", "others": (), "called": False, "blacklist": ""},
    "genes": {
        **dict.fromkeys(GENE_FIELDS, ""),
        **dataclasses.asdict(Cutoffs()),
        "loci": (),
        "window": WINDOW,
        "uncertain": False,
        "permutations": PERMUTATIONS,
    },
}


def completed_study(given: ConfigDict) -> ConfigDict:
    """The sections that `given` has, each over its defaults. A mistyped field is refused."""
    config = enhancer_config.default_config(given.get("method", enhancer_config.DEFAULT_MODEL))
    config.predtad = predtad_config.default_config().predtad
    config.update({name: section(fields) for name, fields in _STAGE_SECTIONS.items()})
    overlay(config, given)
    for name in (*_STAGE_SECTIONS, "predtad", "enhance"):
        if name not in given:
            del config[name]
    return config

"""Enhance shallow Hi-C maps.

>>> import hicarn_jax
>>> hicarn_jax.enhance("shallow.mcool", "enhanced.mcool")  # doctest: +SKIP
"""

from hicarn_jax.common.lazy import lazy_names

__version__ = "0.1.0"

# Imported on first use, so that `hicarn --help` and `predtad` load no JAX.
_HOMES = {
    "Enhancer": "inference.enhancer",
    "InputError": "common.errors",
    "default_config": "config",
    "downsample": "io.thinned",
    "enhance": "inference.enhance_file",
    "enhance_array": "inference.enhance_matrix",
    "import_weights": "training.torch_weights",
    "load_checkpoint": "training.checkpoint",
    "open_map": "io.read",
    "run_demo": "analysis.demo",
    "simulate": "simulation.files",
    "train_and_evaluate": "training.loop",
}

__getattr__, __dir__, __all__ = lazy_names(__name__, _HOMES)

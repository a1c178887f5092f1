"""Enhance shallow Hi-C maps.

>>> import hicarn_jax
>>> hicarn_jax.enhance("shallow.mcool", "enhanced.mcool")  # doctest: +SKIP
"""

import importlib
from typing import Any

__version__ = "0.1.0"

# Imported on first use, so that `hicarn --help` and `predtad` load no JAX.
_HOMES = {
    "Enhancer": "enhancer",
    "InputError": "common.errors",
    "default_config": "config",
    "downsample": "contacts.thin",
    "enhance": "enhance_file",
    "enhance_array": "enhancer",
    "import_weights": "torch_weights",
    "load_checkpoint": "checkpoint",
    "open_map": "contacts.read",
    "run_demo": "demo",
    "simulate": "contacts.simulate",
    "train_and_evaluate": "training.loop",
}

__all__ = sorted(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__

"""The default settings for each method. docs/reference/config.md explains every field."""

from collections.abc import Mapping
from typing import Any

from ml_collections import ConfigDict

from hicarn_jax.common.configs import overlay, section
from hicarn_jax.common.errors import InputError

METHODS = ("multiscale", "hicarn1", "hicarn2")
DEFAULT_MODEL = "multiscale"
DEFAULT_MAX_DISTANCE = 2_000_000

_SHARED: dict[str, dict[str, Any]] = {
    "model": {"dtype": "float32"},
    "data": {
        "train": (),
        "validation": (),
        "resolution": 10_000,
        "own_resolutions": False,
        "loader": "tfds",
        "workers": 0,
        "cache_dir": "",
    },
    "loss": {},
    "train": {"start_from": "", "validate_every": 1},
    "enhance": {
        "model": DEFAULT_MODEL,
        "resolution": 0,
        "chroms": (),
        "max_distance": None,
        "depth_factor": 1.0,
        "balance": False,
        "integer": False,
        "paper_tiles": False,
        "adapt": False,
        "uncertainty": False,
        "tracks": (),
        "motifs": "",
    },
}

_MULTISCALE: dict[str, dict[str, Any]] = {
    "model": {
        "channels": (32, 48, 64),
        "blocks": (1, 1, 3),
        "near_blocks": 2,
        "fine_diagonals": 56,
        "bin_channels": 48,
        "error_channels": 16,
        "sees_bin_size": True,
    },
    "data": {
        "rows": 192,
        "coarsen": (2, 5),
        "simulated_mb": 0,
        "augment": True,
        "artefacts": 0.0,
        "least_share": 0.0,
        "diagonals": 0,
    },
    "train": {
        "epochs": 100,
        "batch_size": 16,
        "learning_rate": 2e-3,
        "muon": False,
        "weight_decay": 0.05,
        "averaging": 0.998,
        "validate_every": 5,
    },
}

_HICARN1: dict[str, dict[str, Any]] = {
    "model": {"channels": 64, "blocks": 5},
    "data": {
        "ratio": 16,
        "input_clamp": 100,
        "target_clamp": 255,
        "copies": 1,
        "thin_first": False,
    },
    "loss": {"perceptual": 1e-3, "total_variation": 2e-8, "vgg_weights": ""},
    "train": {
        "epochs": 100,
        "batch_size": 64,
        "learning_rate": 1e-3,
        "decay_every": 30,
        "averaging": 0.0,
    },
}

_HICARN2: dict[str, dict[str, Any]] = {
    **_HICARN1,
    "model": {**_HICARN1["model"], "discriminator_channels": 64},
    "loss": {**_HICARN1["loss"], "adversarial": 1e-3, "adversarial_limit": 0.05},
}


def default_config(method: str = DEFAULT_MODEL) -> ConfigDict:
    """The default settings of a method, for `train_and_evaluate` and `hicarn enhance --config`.

    Args:
        method: multiscale, hicarn1 or hicarn2.

    Returns:
        A config whose sections are locked, so that a mistyped field is an error. New sections
        may be added.
    """
    if method not in METHODS:
        raise InputError(f"no method {method!r}. Choose from {', '.join(METHODS)}.")
    own = dict(zip(METHODS, (_MULTISCALE, _HICARN1, _HICARN2), strict=True))[method]
    config = ConfigDict({"method": method, "data_dir": ".", "seed": 0})
    for name, shared in _SHARED.items():
        config[name] = section({**shared, **own.get(name, {})})
    return config


def completed(given: ConfigDict | Mapping[str, Any]) -> ConfigDict:
    """The defaults with `given` laid over them. Other programs' sections are left out."""
    config = default_config(given.get("method", DEFAULT_MODEL))
    foreign = [n for n, value in given.items() if isinstance(value, ConfigDict | Mapping)]
    return overlay(config, {n: v for n, v in given.items() if n in config or n not in foreign})

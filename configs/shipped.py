"""The recipes of the three shipped models.

    hicarn train --config=configs/shipped.py --config.data_dir=DATA --workdir=runs/multiscale

This one run makes the default model from random weights, in 100 minutes of one CPU core. Expect a
validation loss near 1.284. For the paper's models, put `:base`, then `:hicarn1`, then `:hicarn2`
after the file's name, each with the workdir runs/NAME. `base` takes minutes on an H100, and the
others 10 to 15 minutes on a core. Expect a validation SSIM near 0.933.
"""

from ml_collections import ConfigDict

from hicarn_jax.config import default_config

_VALIDATION = (
    "hic/train/mouse_gonad_Sox9.cool",
    "hic/train/unknown_five_ends.cool@chr5_*",
    "hic/train/GM12878_chr15_domains.cool@chr15_8[69]*+chr15_9*+chr15_10*",
)
_ALL_MAPS = {
    "data.train": ("hic/train/*.cool", "hic/train25kb/*.cool"),
    "data.validation": (*_VALIDATION, "hic/train25kb/K562.cool@chr18"),
    "data.own_resolutions": True,
}
_TUNING = {
    **_ALL_MAPS,
    # Without chr10, whose single reads were filtered out: it teaches that they are peaks.
    "data.train": ("hic/train/*_domains.cool", "hic/train/[KLmu]*.cool", "hic/train25kb/*.cool"),
    "data.thin_first": True,
    "train.epochs": 1,
    "train.batch_size": 8,
    "train.averaging": 0.99,
}
_RECIPES: dict[str, dict[str, object]] = {
    "multiscale": {
        **_ALL_MAPS,
        "data.coarsen": (2, 4, 10),
        "data.simulated_mb": 1000,
        "data.artefacts": 0.09,
        "train.muon": True,
        "train.epochs": 105,
        "train.batch_size": 8,
        "train.weight_decay": 0.1,
    },
    "base": {
        "data.train": ("hic/train/*.cool",),
        "data.validation": _VALIDATION,
        "data.copies": 6,
        "train.epochs": 50,
        "train.decay_every": 20,
        "train.validate_every": 2,
    },
    "hicarn1": {**_TUNING, "train.start_from": "runs/base", "train.learning_rate": 1e-4},
    "hicarn2": {**_TUNING, "train.start_from": "hicarn1", "train.learning_rate": 1e-5},
}


def get_config(recipe: str = "multiscale") -> ConfigDict:
    config = default_config("hicarn1" if recipe == "base" else recipe)
    config.data.loader = "numpy"
    config.update_from_flattened_dict(_RECIPES[recipe])
    return config

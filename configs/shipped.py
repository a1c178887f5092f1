"""The recipes of the three shipped models.

    hicarn train --config=configs/shipped.py:base --config.data_dir=DATA --workdir=runs/base
    hicarn train --config=configs/shipped.py --config.data_dir=DATA --workdir=runs/multiscale
    hicarn train --config=configs/shipped.py:hicarn1 --config.data_dir=DATA --workdir=runs/hicarn1
    hicarn train --config=configs/shipped.py:hicarn2 --config.data_dir=DATA --workdir=runs/hicarn2

The second goes on from the first, and takes 40 minutes on a CPU core. The others take 5 to 8
minutes on an H100, with --config.data.workers=8. Expect a validation deviance near 1.573 for base
and multiscale, and an SSIM near 0.940 for hicarn1 and 0.933 for hicarn2.
"""

from ml_collections import ConfigDict

from hicarn_jax.config import default_config

_MULTISCALE_DATA = {"data.coarsen": (2, 3, 5, 10), "data.simulated_mb": 1500}
_CHANGES: dict[str, dict[str, object]] = {
    "base": {
        **_MULTISCALE_DATA,
        "model.error_channels": 0,
        "train.epochs": 240,
        "train.validate_every": 20,
    },
    "multiscale": {
        **_MULTISCALE_DATA,
        "train.start_from": "runs/base",
        "train.epochs": 32,
        "train.batch_size": 8,
        "train.learning_rate": 6e-4,
        "train.validate_every": 4,
    },
    "hicarn1": {
        "data.copies": 6,
        "train.epochs": 50,
        "train.decay_every": 20,
        "train.validate_every": 2,
    },
    "hicarn2": {
        "data.copies": 6,
        "train.epochs": 20,
        "train.decay_every": 10,
        "train.learning_rate": 1e-4,
        "train.start_from": "hicarn1",
    },
}


def get_config(recipe: str = "multiscale") -> ConfigDict:
    config = default_config("multiscale" if recipe == "base" else recipe)
    config.data.train = ("hic/train/*.cool",)
    config.data.validation = (
        "hic/train/mouse_gonad_Sox9.cool",
        "hic/train/unknown_five_ends.cool@chr5_*",
        "hic/train/GM12878_chr15_domains.cool@chr15_8[69]*+chr15_9*+chr15_10*",
    )
    config.update_from_flattened_dict(_CHANGES[recipe])
    return config

"""The shipped default model."""

from ml_collections import ConfigDict

from hicarn_jax.config import default_config

TRAIN = ("hic/train/*.cool",)
VALIDATION = (
    "hic/train/mouse_gonad_Sox9.cool",
    "hic/train/unknown_five_ends.cool@chr5_*",
    "hic/train/GM12878_chr15_domains.cool@chr15_8[69]*+chr15_9*+chr15_10*",
)


def get_config(method: str = "multiscale") -> ConfigDict:
    config = default_config(method)
    config.data.train = TRAIN
    config.data.validation = VALIDATION
    return config

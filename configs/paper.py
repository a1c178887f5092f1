"""The experiments of Hicks and Oluwadare (2022). Words after the colon change the base.

    hicarn train --config=configs/paper.py --config.data_dir=DATA --workdir=runs/h1_16
    hicarn train --config=configs/paper.py:hicarn2,64 --config.data_dir=DATA --workdir=runs/h2_64
    hicarn enhance --config=configs/paper.py:k562 --model=runs/h1_16 K562.down16.cool out.cool

Words: hicarn1 or hicarn2; a ratio of 16, 32, 64 or 100; gm12878, k562 or ch12lx. Every model
trains on GM12878, and the cell line picks the chromosomes that `enhance` tests on. The paper's
PSNR on GM12878 at 1/16 is 35.07 for hicarn1 and 34.91 for hicarn2. This full run has not been
made here: docs/guides/train.md gives the way to it.
"""

from ml_collections import ConfigDict

from hicarn_jax import InputError, default_config

_MAP = "GSE63525_GM12878_insitu_primary_30.hic"
_TRAIN = (1, 3, 5, 7, 8, 9, 11, 13, 15, 17, 18, 19, 21, 22)
_VALIDATION = (2, 6, 10, 12)
_TEST = {"gm12878": (4, 14, 16, 20), "k562": (3, 11, 19, 21), "ch12lx": (4, 9, 15, 18)}
_CHOICES = (("hicarn1", "hicarn2"), ("16", "32", "64", "100"), tuple(_TEST))


def get_config(words: str = "") -> ConfigDict:
    given = [word for word in words.lower().replace("-", "").split(",") if word]
    picked = [next((word for word in given if word in group), group[0]) for group in _CHOICES]
    if set(given) - set(picked):
        groups = "; ".join(", ".join(group) for group in _CHOICES)
        raise InputError(f"cannot read {words!r}. Give at most one word from each of: {groups}.")
    method, ratio, cells = picked

    config = default_config(method)
    config.data.train = tuple(f"{_MAP}@{chrom}" for chrom in _TRAIN)
    config.data.validation = tuple(f"{_MAP}@{chrom}" for chrom in _VALIDATION)
    config.data.ratio = int(ratio)
    config.enhance.model = method
    config.enhance.chroms = tuple(str(chrom) for chrom in _TEST[cells])
    config.enhance.paper_tiles = True
    return config

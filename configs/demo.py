"""Every stage of a study, on one simulated genome whose tracks and contacts share boundaries.

predtad pipeline --config=configs/demo.py --workdir=runs/demo

It takes a few minutes on two cores. For a real study, copy it, drop the
`simulate` section, and set `data_dir` and the file names.
"""

from ml_collections import ConfigDict

from hicarn_jax.config import default_config


def get_config() -> ConfigDict:
    config = default_config()
    config.simulate = {"megabases": (30,) * 8, "depth": 3.0}

    # Tunes the shipped enhancer to this map. With no data.train, it is used as it is.
    config.data.train = ("normal.cool@chr2",)
    config.data.loader = "numpy"
    config.train.start_from = "multiscale"
    config.train.epochs = 2
    config.train.learning_rate = 1e-4

    config.hic = {"map": "normal.cool"}
    config.check = {"chroms": ("chr1",)}
    config.tads = {"method": "insulation", "min_strength": 0.4}
    config.loops = {}
    config.predtad = {
        "assembly": "genome.sizes",
        "sheet": "samples.tsv",
        "sample": "normal",
        "test_chroms": ("1", "8"),
    }
    config.predict = {"samples": ("tumour",)}
    config.compare = {"normal": "normal", "others": ("tumour",)}
    config.genes = {
        "genes": "genes.tsv",
        "expression": "expression.tsv",
        "contrast": "tumour_vs_normal",
        "gene_sets": "pathways.gmt",
        "patients": "patients.tsv",
        "survival_column": "marker",
        "uncertain": True,
    }
    return config

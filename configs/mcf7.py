"""PredTAD on MCF7, with chromosomes 1, 8 and 19 held out.

predtad train --config=configs/mcf7.py --config.data_dir=DATA --workdir=runs/mcf7

It takes under a minute on two cores; docs/benchmarks.md has the scores to expect.
"""

from ml_collections import ConfigDict

from predtad.config import cell_line_config


def get_config() -> ConfigDict:
    return cell_line_config("MCF7", labels="boundaries.bed.gz")

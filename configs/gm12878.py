"""PredTAD on GM12878, with chromosomes 1, 8 and 19 held out.

predtad train --config=configs/gm12878.py --config.data_dir=DATA --workdir=runs/gm12878

It takes under a minute on two cores; docs/benchmarks.md has the scores to expect.
"""

from ml_collections import ConfigDict

from predtad.config import cell_line_config


def get_config() -> ConfigDict:
    return cell_line_config("GM12878", labels="tads.bed.gz")

"""PredTAD on MCF10A, with chromosomes 1, 8 and 19 held out.

predtad train --config=configs/mcf10a.py --config.data_dir=DATA --workdir=runs/mcf10a

It takes under a minute on two cores; docs/benchmarks.md has the scores to expect.
"""

from ml_collections import ConfigDict

from predtad.config import cell_line_config


def get_config() -> ConfigDict:
    return cell_line_config("MCF10A", labels="boundaries.bed.gz")

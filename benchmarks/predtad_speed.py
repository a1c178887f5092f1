"""Times PredTAD's training on MCF7 against H2O's GBM.

python -m benchmarks.predtad_speed DATA_DIR h2o PYTHON_WITH_H2O [TREES]
python -m benchmarks.predtad_speed DATA_DIR paper
"""

import json
import logging
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.measure import measure, predtad
from benchmarks.predtad_data import CONFIGS, HELD_OUT, load_cell_line
from predtad.features import make_features

_PAPER_TREES = 500


def train(data: Path, workdir: Path, *fields: str) -> float:
    config = f"--config={CONFIGS}/mcf7.py", f"--config.data_dir={data}"
    flags = (f"--config.predtad.{field}" for field in fields)
    cost = predtad("train", *config, *flags, f"--workdir={workdir}")
    print("predtad train", *fields, cost, flush=True)
    return cost.seconds


def paper(data: Path, out: Path) -> None:
    """The job that H2O is given: one fit of the paper's trees on the paper's features."""
    train(data, out / "paper", "feature_set=paper", "folds=0")


def h2o(data: Path, out: Path, python: str, trees: str = "16") -> None:
    """Both train on MCF7 without chromosomes 1, 8 and 19.

    Only ours pays for reading peaks, making features, five more fits and a report.
    """
    ours = train(data, out / "default")
    example = load_cell_line("MCF7", data)
    features = make_features("paper", example.sample, example.annotation)
    bins = np.flatnonzero(~np.isnan(example.labels) & ~example.sample.genome.on(HELD_OUT))
    frame = pd.DataFrame(features.rows(bins, features.names)[:], dtype=np.float32).add_prefix("x")
    frame = frame.rename(columns={frame.columns[-1]: "chromosome"}).astype({"chromosome": int})
    frame.copy().assign(label=example.labels[bins].astype(int)).to_parquet(out / "paper.parquet")
    peer = Path(__file__).with_name("predtad_h2o_peer.py")
    output = measure(python, peer, out / "paper.parquet", trees).printed
    times = json.loads(next(line for line in output.splitlines() if line.startswith("{")))
    whole = times["import"] + times["train"] + times["per_tree"] * (_PAPER_TREES - int(trees))
    print(f"H2O on {frame.shape}, {trees} trees: {times}")
    print(f"Scaled to {_PAPER_TREES} trees: {whole:.0f} s, which is {whole / ours:.1f} times ours.")


if __name__ == "__main__":
    logging.disable(logging.WARNING)
    with tempfile.TemporaryDirectory() as scratch:
        part = globals()[sys.argv[2]]
        part(Path(sys.argv[1]).absolute(), Path(scratch), *sys.argv[3:])

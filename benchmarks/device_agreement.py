"""Runs both trainers and the enhancer on the default device and on the CPU, and compares them.

python -m benchmarks.device_agreement
"""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

import hicarn_jax
from benchmarks.measure import hicarn

_SMALL: dict[str, dict[str, object]] = {
    "multiscale": {"data.rows": 64, "train.batch_size": 4},
    "hicarn2": {
        "train.batch_size": 8,
        "loss.perceptual": 0,
        "train.start_from": "hicarn1",
        "train.learning_rate": 1e-5,
    },
}


def work(source: Path, folder: Path) -> None:
    losses = {}
    for method, changes in _SMALL.items():
        config = hicarn_jax.default_config(method)
        config.update_from_flattened_dict(
            {"data.train": (str(source),), "data.loader": "numpy", "train.epochs": 1, **changes}
        )
        losses[method] = hicarn_jax.train_and_evaluate(config, folder / method).validation["loss"]
        hicarn_jax.enhance(source, folder / f"{method}.cool", model=method, progress=False)
    (folder / "losses.json").write_text(json.dumps(losses))


def main(folder: Path) -> None:
    source = folder / "map.cool"
    hicarn("simulate", source, "--megabases=8", "--depth=8")
    sides = {folder / "default": os.environ, folder / "cpu": {**os.environ, "JAX_PLATFORMS": "cpu"}}
    for side, environment in sides.items():
        command = [sys.executable, "-m", "benchmarks.device_agreement", str(source), str(side)]
        subprocess.run(command, env=environment, check=True)
    for method in _SMALL:
        losses = [json.loads((side / "losses.json").read_text())[method] for side in sides]
        ours, cpu = (
            hicarn_jax.open_map(s / f"{method}.cool").band("chr1", 200).counts for s in sides
        )
        error = np.linalg.norm(ours - cpu) / np.linalg.norm(cpu)
        print(
            f"{method}: validation losses {losses}; enhanced maps differ by {error:.1e} (relative)"
        )


if __name__ == "__main__":
    if sys.argv[1:]:
        work(*map(Path, sys.argv[1:]))
    else:
        with tempfile.TemporaryDirectory() as scratch:
            main(Path(scratch))

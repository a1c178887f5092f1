"""H2O's GBM with the paper's settings. predtad_speed.py runs this in a Python that has h2o."""

import json
import os
import subprocess
import sys
import time
from pathlib import Path

os.environ["DO_NOT_TRACK"] = "1"  # Turns off telemetry, here and in the server.

import h2o
from h2o.estimators import H2OGradientBoostingEstimator

_PORT = 54477


def measure(table: Path, trees: int) -> dict[str, float]:
    started = time.perf_counter()
    frame = h2o.import_file(str(table))
    for column in ("chromosome", "label"):
        frame[column] = frame[column].asfactor()
    imported = time.perf_counter()
    model = H2OGradientBoostingEstimator(
        ntrees=trees, max_depth=10, balance_classes=True, score_tree_interval=trees // 2, seed=1
    )
    model.train(y="label", training_frame=frame)
    finished = time.perf_counter()
    # The second half of the trees gives the rate, as by then the JVM has warmed up.
    *_, half, whole = (row[2] for row in model._model_json["output"]["scoring_history"].cell_values)
    per_tree = (_seconds(whole) - _seconds(half)) / (trees // 2)
    return {"import": imported - started, "train": finished - imported, "per_tree": per_tree}


def _seconds(duration: str) -> float:
    words, units = duration.split(), {"min": 60, "sec": 1}
    return sum(float(n) * units[unit] for n, unit in zip(words[::2], words[1::2], strict=True))


def main(table: Path, trees: int) -> None:
    # On loopback only; a file that lists just this node keeps it from looking for others.
    (nodes := table.with_name("nodes.txt")).write_text(f"127.0.0.1:{_PORT}\n")
    jar = Path(h2o.__file__).parent / "backend/bin/h2o.jar"
    options = (
        f"-ip 127.0.0.1 -web_ip 127.0.0.1 -port {_PORT} -flatfile {nodes} -ice_root {table.parent}"
    )
    command = ["java", "-Xmx8g", "-jar", str(jar), "-name", "predtad", *options.split()]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.STDOUT) as server:
        try:
            time.sleep(8)
            h2o.connect(url=f"http://127.0.0.1:{_PORT}", verbose=False)
            h2o.no_progress()
            print(json.dumps(measure(table, trees)))
        finally:
            server.terminate()


if __name__ == "__main__":
    main(Path(sys.argv[1]), int(sys.argv[2]))

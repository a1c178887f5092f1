"""Times `hicarn enhance` beside release 0.1.0, in turns, on fresh simulated inputs.

    python -m benchmarks.release [FOLDER]

FOLDER keeps the inputs, as that of `benchmarks.speed` does. A first run has no compiled programs.
Each figure is the median of three runs.
"""

import functools
import os
import secrets
import statistics
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

from benchmarks import measure
from benchmarks.common import show
from benchmarks.speed import Bench
from benchmarks.speed_cases import ENHANCE, LARGE, SMALL, Size


def row(bench: Bench, size: Size, scratch: Path, *, first_run: bool) -> dict[str, object]:
    programs: dict[str, Callable[..., measure.Cost]] = {
        "Here": measure.hicarn,
        "0.1.0": functools.partial(measure.released, scratch),
    }
    costs: dict[str, list[measure.Cost]] = {name: [] for name in programs}
    with bench.ready(ENHANCE, size):
        for _ in range(3):
            for name, program in programs.items():
                if first_run:
                    os.environ["XDG_CACHE_HOME"] = tempfile.mkdtemp(dir=scratch)
                paths = (Path(file).absolute() for file in ("shallow.cool", "out/map.cool"))
                costs[name].append(program("enhance", *paths))
    here, before = map(statistics.median_low, costs.values())
    return {
        "Input": ENHANCE.inputs[size is LARGE] + ", first run" * first_run,
        "Here": here,
        "0.1.0": before,
        "Ratio": before.seconds / here.seconds,
    }


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        inputs = Bench(Path(*sys.argv[1:] or [folder]), secrets.randbelow(1 << 30))
        cases = (SMALL, True), (SMALL, False), (LARGE, False)
        show("enhance", [row(inputs, size, Path(folder), first_run=first) for size, first in cases])

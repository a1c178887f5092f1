"""`compare` beside release 0.1.0, and `pileup` beside cooltools, on a simulated genome.

    python -m benchmarks.conditions_speed GENOME.cool [CHROMS]

GENOME.cool and the loops beside it are from `hicarn simulate`. cooltools is in $HICARN_CLIENTS,
and is given a balanced map and its expected values, whose cost is shown apart.
"""

import os
import shutil
import sys
import tempfile
from pathlib import Path

import cooler
import pandas as pd

import hicarn_jax
from benchmarks.common import show
from benchmarks.measure import Cost, hicarn, measure, released
from hicarn_jax.common.intervals import read_loops

_LOOPS = 10_000


def _row(name: str, cost: Cost) -> dict[str, object]:
    return {"Run": name, "Seconds": cost.seconds, "CPU": cost.cpu_seconds, "GB": cost.gigabytes}


def compare(genome: Path, folder: Path, chroms: str | None) -> None:
    paths = [str(folder / f"{seed}.cool") for seed in range(6)]
    for seed, path in enumerate(paths):
        hicarn_jax.downsample(genome, path, ratio=1.5, seed=seed, chroms=chroms)
    rows, out = [], f"--out={folder / 'out'}"
    for each in (1, 2, 3):
        sides = ",".join(paths[:each]), ",".join(paths[3 : 3 + each])
        rows.append(_row(f"{2 * each} libraries", hicarn("compare", *sides, out)))
    # Two splits, as it takes for a whole genome: it takes more for less.
    cost = released(folder, "compare", paths[0], paths[3], out, "--splits=2")
    rows.append(_row("2 libraries, release 0.1.0", cost))
    show("compare", rows)


def pileup(genome: Path, folder: Path) -> None:
    balanced, loops, expected = (folder / name for name in ("b.cool", "loops.bedpe", "e.tsv"))
    shutil.copy(genome, balanced)
    cooler.balance_cooler(cooler.Cooler(str(balanced)), store=True, max_iters=10, cis_only=True)
    listed = read_loops(genome.with_suffix(".loops.bedpe"))
    shorter = listed.assign(start1=listed.start1 + 30_000, end1=listed.end1 + 30_000)
    chosen = pd.concat([listed, shorter]).head(_LOOPS)
    chosen.to_csv(loops, sep="\t", header=False, index=False)
    cooltools = Path(os.environ["HICARN_CLIENTS"], "bin", "cooltools")
    costs = {
        "hicarn pileup": hicarn("pileup", balanced, f"--loops={loops}", f"--out={folder / 'out'}"),
        "cooltools expected-cis": measure(
            cooltools, "expected-cis", "-p2", "-o", expected, balanced
        ),
        "cooltools pileup": measure(
            *(cooltools, "pileup", "-p2", "--features-format=BEDPE", "--flank=100000"),
            *("--expected", expected, "-o", folder / "theirs.npz", balanced, loops),
        ),
    }
    show(f"{_LOOPS:,} loops", [_row(name, cost) for name, cost in costs.items()])


if __name__ == "__main__":
    path, chroms = [*sys.argv[1:], None][:2]
    with tempfile.TemporaryDirectory() as scratch:
        compare(Path(str(path)), Path(scratch), chroms)
        pileup(Path(str(path)), Path(scratch))

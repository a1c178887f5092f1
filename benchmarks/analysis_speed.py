"""Times the verbs that judge a map, and two of their scores against other packages.

    python -m benchmarks.analysis_speed FOLDER [small] [genome] [regions] [evaluate] [peers] ...

FOLDER keeps the simulated maps between runs. `peers` needs $PEERS_PYTHON, the interpreter of
an environment with hicrep and cooltools, which the product itself never imports.
"""

import functools
import json
import os
import shutil
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np

from benchmarks.analysis_common import run_parts, show

_RECIPES = {
    "small.cool": "simulate small.cool --megabases=5 --norates",
    "genome.cool": "simulate genome.cool --megabases=human --contacts=1e8 --norates",
    "deep.cool": "simulate deep.cool --megabases=human --contacts=4e8 --norates",
    "small4.cool": "downsample small.cool small4.cool --ratio=4",
    "small.enhanced.cool": "enhance small4.cool small.enhanced.cool",
    "genome.enhanced.cool": "enhance genome.cool genome.enhanced.cool",
}
_COMMANDS = {
    "small": [
        "tads small.enhanced.cool out.bed",
        "loops small.enhanced.cool out.bedpe",
        "plot small4.cool small.enhanced.cool --region=chr1 --call --out=out.png",
        "structure small.enhanced.cool out.pdb --region=chr1",
        "evaluate --truth=small.cool --input=small4.cool small.enhanced.cool --out=out",
        "check small4.cool --out=out",
        "compare small.cool small4.cool --out=out",
    ],
    "genome": [
        "tads genome.cool out.bed",
        "tads genome.enhanced.cool out.bed",
        "tads genome.enhanced.cool out.bed --method=insulation",
        "loops genome.cool out.bedpe",
        "loops genome.enhanced.cool out.bedpe",
    ],
    "regions": [
        "plot genome.cool genome.enhanced.cool --region=chr1:40M-45M --call --out=out.png",
        "structure genome.enhanced.cool out.pdb --region=chr21 --split=2000000",
    ],
    "evaluate": ["evaluate --truth=deep.cool --input=genome.cool genome.enhanced.cool --out=out"],
    "check": ["check genome.cool --out=out"],
    "compare": ["compare deep.cool genome.cool --out=out"],
}
_PEER_CHROMS = ["chr20", "chr21", "chr22"]
# Each is timed from the opened file to the result, without its imports.
_PEER_SCRIPT = """
import json, sys, time
import cooler, cooltools, hicrep, pandas
deep, shallow = (cooler.Cooler(name) for name in ("deep.cool", "genome.cool"))
chroms = sys.argv[1:]
start = time.perf_counter()
scores = hicrep.hicrepSCC(deep, shallow, 20, 2_000_000, False, chroms)
middle = time.perf_counter()
view = pandas.DataFrame({"chrom": chroms, "start": 0, "end": deep.chromsizes[chroms].values})
cooltools.insulation(cooler.Cooler("balanced.cool"), [500_000], view_df=view.assign(name=chroms))
print(json.dumps([middle - start, time.perf_counter() - middle, list(scores)]))
"""


def run(folder: Path, command: str) -> tuple[float, float, float]:
    """Seconds, CPU seconds and peak megabytes, start-up included. Missing inputs are made first."""
    for word in command.replace("=", " ").split():
        if _RECIPES.get(word, command) != command and not (folder / word).exists():
            run(folder, _RECIPES[word])
    start = time.perf_counter()
    arguments = [sys.executable, "-m", "hicarn_jax", *command.split()]
    with subprocess.Popen(arguments, cwd=folder, stdout=subprocess.DEVNULL) as process:
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(f"hicarn {command} failed")
    return time.perf_counter() - start, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024


def commands(folder: Path, part: str) -> None:
    rows = [
        dict(
            zip(
                ("Command", "Seconds", "CPU seconds", "MB"),
                (f"`{one}`", *run(folder, one)),
                strict=True,
            )
        )
        for one in _COMMANDS[part]
    ]
    show(part, rows)


def peers(folder: Path) -> None:
    from hicarn_jax import open_map
    from hicarn_jax.analysis import call_tads
    from hicarn_jax.analysis.reproducibility import scc

    for name in ("deep.cool", "genome.cool"):
        if not (folder / name).exists():
            run(folder, _RECIPES[name])
    if not (folder / "balanced.cool").exists():
        _balanced_copy(folder / "genome.cool", folder / "balanced.cool")
    arguments = [os.environ["PEERS_PYTHON"], "-W", "ignore", "-c", _PEER_SCRIPT, *_PEER_CHROMS]
    *theirs, their_scores = json.loads(subprocess.check_output(arguments, cwd=folder))
    maps = [open_map(folder / name) for name in ("deep.cool", "genome.cool")]
    start = time.perf_counter()
    scores = [scc(maps[0].band(c, 201), maps[1].band(c, 201), 20) for c in _PEER_CHROMS]
    middle = time.perf_counter()
    call_tads(folder / "balanced.cool", method="insulation", chroms=_PEER_CHROMS)
    ours = middle - start, time.perf_counter() - middle
    rows = [
        {"Score": name, "Peer, s": peer, "Here, s": own, "Times as fast": peer / own}
        for name, peer, own in zip(
            ("SCC, hicrep", "Insulation, cooltools"), theirs, ours, strict=True
        )
    ]
    show(f"On {', '.join(_PEER_CHROMS)}", rows)
    print(f"\nThe SCCs differ by {np.abs(np.subtract(scores, their_scores)).max():.1e} at most.")


def _balanced_copy(source: Path, target: Path) -> None:
    from hicarn_jax import open_map
    from hicarn_jax.contacts.balance import balance
    from hicarn_jax.contacts.cool_writer import annotate_cool

    weights = balance(open_map(source))
    shutil.copy(source, target)
    annotate_cool(target, "/", {}, weights)


if __name__ == "__main__":
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    workdir = Path(sys.argv[1])
    workdir.mkdir(exist_ok=True)
    parts: dict[str, Callable[[], None]] = {
        name: functools.partial(commands, workdir, name) for name in _COMMANDS
    }
    run_parts({**parts, "peers": functools.partial(peers, workdir)}, sys.argv[2:])

"""Where the default model helps: `hicarn check` on held-out reads, from 1 kb to 100 kb.

    HICARN_DATA=... python -m benchmarks.resolutions

Each cell is the gain: the enhanced map is as near the true rates as a raw map with that many
times the reads. Under 1 it would be worse than its input. * marks a map on which the model's
held-out deviance is above the smoother's.
"""

import logging
import os
import tempfile
from pathlib import Path

import hicarn_jax
from hicarn_jax.analysis import check
from hicarn_jax.inference.enhancer import Enhancer, enhanced_distance

KILOBASES = (1, 2, 5, 10, 25, 50, 100)
REAL = {
    "test/CH12_chr19.down16.cool": (10, 50, 100),
    "test/CH12_chr19.deep.cool": (10, 50, 100),
    "test/LNCaP_chr14.down16.cool": (10, 50, 100),
    "test/LNCaP_chr14.deep.cool": (10, 50, 100),
    "formats/v8_chr22.hic": (5, 10, 25, 50, 100),
    "formats/chr22_5kb.RAWobserved.gz": (5, 10, 25, 50, 100),
    "formats/coarse_chr21_chr22.mcool": (50, 100),
    "formats/v9_fly_100kb.hic": (100,),
}


def cell(path: Path, kilobases: int, enhancer: Enhancer) -> str:
    size = 1000 * kilobases
    distance = enhanced_distance(None, size)
    result = check(path, model=enhancer, resolution=size, max_distance=distance)
    raw, smoother, model = result.scores["deviance"].head(3)
    marks = "*" * (model > smoother) + " (deviance above the raw map's)" * (model > raw)
    return f"{result.gain.estimate:.2f}{marks}"


def main(data: Path, scratch: Path) -> None:
    enhancer = Enhancer()
    print("| Map |", " | ".join(f"{size} kb" for size in KILOBASES), "|")
    for depth in (1, 10, 100):
        cells = []
        for size in KILOBASES:
            # 1,500 bins of one library, whose depth at 10 kb is `depth`.
            files = hicarn_jax.simulate(
                scratch / "simulated.cool",
                megabases=[1.5 * size],
                resolution=1000 * size,
                depth=depth * (size / 10) ** 2,
                rates=False,
                seed=size,
            )
            cells.append(cell(files.counts, size, enhancer))
        print(f"| simulated, depth {depth} |", " | ".join(cells), "|", flush=True)
    for name, sizes in REAL.items():
        cells = [cell(data / name, size, enhancer) if size in sizes else "" for size in KILOBASES]
        print(f"| {name} |", " | ".join(cells), "|", flush=True)


if __name__ == "__main__":
    logging.getLogger("hicarn_jax").setLevel(logging.ERROR)
    with tempfile.TemporaryDirectory() as folder:
        main(Path(os.environ["HICARN_DATA"], "hic"), Path(folder))

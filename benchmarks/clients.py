"""cooltools' loop and boundary callers on raw, enhanced and deep maps.

    python -m benchmarks.clients

It needs $HICARN_DATA, and $HICARN_CLIENTS from `make clients`. A call matches one of the deep
map's if it lies within two bins.
"""

import os
import subprocess
import tempfile
from pathlib import Path

import cooler
import numpy as np
import pandas as pd

import hicarn_jax

_REGIONS = {"CH12_chr19": (20_000_000, 40_000_000), "LNCaP_chr14": (19_000_000, 39_000_000)}


def client(program: str, *arguments: object) -> None:
    command = [os.path.join(os.environ["HICARN_CLIENTS"], "bin", program), *map(str, arguments)]
    subprocess.run(command, check=True, capture_output=True)


def cut_out(source: Path, start: int, end: int, target: Path) -> None:
    """The region as a chromosome of its own: cooler's filters are misled by empty flanks."""
    whole = cooler.Cooler(str(source))
    pixels = whole.pixels()[:]
    pixels[["bin1_id", "bin2_id"]] -= start // whole.binsize
    bins = cooler.binnify(pd.Series({"region": end - start}), whole.binsize)
    cooler.create_cooler(
        str(target), bins, pixels[(pixels.bin1_id >= 0) & (pixels.bin2_id < len(bins))]
    )


def calls(path: Path) -> dict[str, np.ndarray]:
    expected, dots, insulation = (path.with_suffix(f".{name}") for name in ("e", "d", "i"))
    client("cooltools", "expected-cis", "-o", expected, path)
    client("cooltools", "dots", "--max-loci-separation", 1_900_000, "-o", dots, path, expected)
    client("cooltools", "insulation", "-o", insulation, path, 200_000)
    scores = pd.read_csv(insulation, sep="\t")
    return {
        "dots": pd.read_csv(dots, sep="\t")[["start1", "start2"]].to_numpy(),
        "boundaries": scores[scores.is_boundary_200000][["start"]].to_numpy(),
        "boundaries over 0.2": scores[scores.boundary_strength_200000 > 0.2][["start"]].to_numpy(),
    }


def main(folder: Path) -> None:
    maps, rows = Path(os.environ["HICARN_DATA"], "hic", "test"), []
    for name, region in _REGIONS.items():
        paths = {
            kind: folder / f"{kind}.cool" for kind in ("deep", "down16", "enhanced", "enhanced_x16")
        }
        for kind in ("deep", "down16"):
            cut_out(maps / f"{name}.{kind}.cool", *region, paths[kind])
            client("cooler", "balance", paths[kind])
        for kind, factor in (("enhanced", 1), ("enhanced_x16", 16)):
            hicarn_jax.enhance(paths["down16"], paths[kind], depth_factor=factor, progress=False)
        found = {kind: calls(path) for kind, path in paths.items()}
        for kind, features in found.items():
            for feature, places in features.items():
                near = (
                    np.abs(places[:, None] - found["deep"][feature]).max(axis=2, initial=0)
                    <= 20_000
                )
                rows.append((feature, kind, len(places), near.any(axis=1).sum()))
    table = pd.DataFrame(rows, columns=["feature", "map", "calls", "also in the deep map"])
    print(table.groupby(["feature", "map"]).sum())


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))

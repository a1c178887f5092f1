"""Time and peak memory of verbs at ten times the usual size, and of `enhance` in each format.

    python -m benchmarks.limits FOLDER [CASE...]

All inputs are simulated, and are kept in FOLDER for the next run. The case `inputs` only makes
them.
"""

import contextlib
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

import hicarn_jax
from benchmarks.measure import hicarn
from hicarn_jax.contacts.bins import Bins, Pixels
from hicarn_jax.contacts.contact_map import only_chroms
from hicarn_jax.io.write import create_map
from hicarn_jax.simulation.files import HUMAN_MB

CASES = {
    "30Gb": "enhance ten_humans.cool {out}/a.cool",
    "30Gb-loops": "loops ten_humans.cool {out}/a.bedpe",
    "30Gb-tads": "tads ten_humans.cool {out}/a.bed",
    "30Gb-downsample": "downsample ten_humans.cool {out}/a.cool --ratio=16",
    "30Gb-check": "check ten_humans.cool --out={out}/check",
    "30Gb-plot": "plot ten_humans.cool --region=chr21_9 --out={out}/a.png",
    "25Mb-1kb": "enhance tenth_of_chr1.cool {out}/a.cool",
    "249Mb-1kb": "enhance chr1.cool {out}/a.cool",
    "balance": "enhance human.cool {out}/a.cool --balance",
    "mcool": "enhance human.cool {out}/a.mcool",
    "hic": "enhance human.cool {out}/a.hic",
    "dump": "enhance chr1_10kb.RAWobserved {out}/a.cool",
    "pairs": "enhance chr1.pairs {out}/a.cool",
}


def make_inputs(folder: Path) -> None:
    human, piece = folder / "human.cool", folder / "tenth_of_chr1.cool"
    if not human.exists():
        hicarn_jax.simulate(human, megabases=HUMAN_MB, contacts=1e8, rates=False)
    if not piece.exists():
        hicarn_jax.simulate(piece, megabases=[24.9], resolution=1000, depth=0.1, rates=False)
    genome = hicarn_jax.open_map(human).bins.sizes
    copies = {f"{chrom}_{copy}": size for copy in range(10) for chrom, size in genome.items()}
    ten_times(human, folder / "ten_humans.cool", copies)
    ten_times(piece, folder / "chr1.cool", {"chr1": 249_000_000})
    if not (folder / "chr1.pairs").exists():
        as_text(human, folder / "chr1_10kb.RAWobserved", folder / "chr1.pairs")


def as_text(source: Path, dump: Path, pairs: Path) -> None:
    """Chromosome 1: a row for each pixel, and a row for each read, in random order."""
    contacts = only_chroms(hicarn_jax.open_map(source), "chr1")
    row, column, count = Pixels.merged(contacts.pixels("chr1"))
    pixels = pd.DataFrame({"a": row * 10_000, "b": column * 10_000, "count": count * 1.0})
    pixels.to_csv(dump, sep="\t", header=False, index=False)
    reads = pixels.loc[pixels.index.repeat(count), ["a", "b"]].sample(frac=1, random_state=0) + 1
    columns = reads.assign(read=".", chrom="chr1")[["read", "chrom", "a", "chrom", "b"]]
    columns.to_csv(pairs, sep="\t", header=False, index=False)


def ten_times(source: Path, target: Path, sizes: dict[str, int]) -> None:
    """Ten copies of a map along the diagonal of another."""
    contacts = hicarn_jax.open_map(source)

    def chunks() -> Iterator[Pixels]:
        for shift in range(0, 10 * len(contacts.bins), len(contacts.bins)):
            for chrom in contacts.bins.sizes:
                for row, column, value in contacts.pixels(chrom):
                    yield Pixels(row + shift, column + shift, value)

    if not target.exists():
        with create_map(target, Bins(sizes, contacts.bins.resolution)) as writer:
            writer.write(chunks(), np.int32)


def main(folder: Path, cases: list[str]) -> None:
    folder.mkdir(exist_ok=True)
    make_inputs(folder)
    for case in (case for case in cases or CASES if case != "inputs"):
        with tempfile.TemporaryDirectory(dir=folder) as out, contextlib.chdir(folder):
            print(f"{case}: {hicarn(*CASES[case].format(out=out).split())}", flush=True)


if __name__ == "__main__":
    main(Path(sys.argv[1]).absolute(), sys.argv[2:])

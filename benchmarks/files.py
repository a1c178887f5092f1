"""Binning pairs beside cooler and hictkpy, writing many contigs, and drawing a locus.

    python -m benchmarks.files FOLDER [inputs|pairs|contigs|locus...]

All inputs are simulated, and are kept in FOLDER for the next run.
"""

import os
import sys
import time
from pathlib import Path

import numpy as np
import pandas as pd
import pybigtools

import hicarn_jax
from benchmarks.measure import hicarn, measure
from hicarn_jax import analysis
from hicarn_jax.contacts.band import to_pixels
from hicarn_jax.contacts.bins import Bins, Pixels
from hicarn_jax.io.write import create_map
from hicarn_jax.simulation.files import HUMAN_MB

_PAIRS = 5_000_000
_REGION = "chr2:200M-203M"
_TRACKS = "signal.bw,score.bedGraph,peaks.bed,loops.bedpe,genes.bed"
# hictkpy has no reader of pairs, but its writer sorts and sums pixels on disk, as our spool does.
_WITH_HICTKPY = """
import hictkpy, numpy as np, pandas as pd, pyarrow as pa, pyarrow.compute as pc, pyarrow.csv as csv
sizes = pd.read_table("sizes.tsv", header=None, index_col=0)[1]
firsts, names = np.r_[0, np.cumsum(-(-sizes // 10_000))], pa.array(list(sizes.index), pa.string())
writer = hictkpy.cooler.FileWriter("out.cool", sizes.to_dict(), 10_000)
options = csv.ReadOptions(autogenerate_column_names=True, block_size=1 << 24)
for rows in csv.open_csv("reads.pairs", options, csv.ParseOptions(delimiter="\\t")):
    i, j = (firsts[pc.index_in(rows[c], names)] + (rows[c + 1].to_numpy() - 1) // 10_000
            for c in (1, 3))
    keys, counts = np.unique(np.minimum(i, j) << 32 | np.maximum(i, j), return_counts=True)
    pixels = {"bin1_id": keys >> 32, "bin2_id": keys & 0xFFFFFFFF, "count": counts}
    writer.add_pixels(pd.DataFrame(pixels), sorted=True, validate=False)
writer.finalize()
"""


def make_inputs() -> None:
    if not Path("human.cool").exists():
        hicarn_jax.simulate("human.cool", megabases=HUMAN_MB, contacts=1e8, rates=False)
    if Path("contigs.cool").exists():
        return
    sizes, rng = hicarn_jax.open_map("human.cool").bins.sizes, np.random.default_rng(0)
    pd.Series(sizes).to_csv("sizes.tsv", sep="\t", header=False)

    def tiles(step: int, length: int) -> pd.DataFrame:
        starts = {chrom: np.arange(0, size - length, step) for chrom, size in sizes.items()}
        rows = pd.concat(pd.DataFrame({"chrom": c, "start": at}) for c, at in starts.items())
        return rows.assign(end=rows.start + length, score=rng.random(len(rows)).round(3))

    def save(frame: pd.DataFrame, name: str) -> None:
        frame.to_csv(name, sep="\t", header=False, index=False)

    signal = tiles(1000, 1000).sort_values("chrom", kind="stable").itertuples(False, None)
    pybigtools.open("signal.bw", "w").write(dict(sizes), signal)
    save(tiles(10_000, 10_000), "score.bedGraph")
    named = tiles(50_000, 400).assign(name="G1", strand="+")
    save(named[["chrom", "start", "end", "name", "score"]], "peaks.bed")
    save(named[["chrom", "start", "end", "name", "score", "strand"]], "genes.bed")
    loops = tiles(300_000, 10_000).drop(columns="score")
    save(loops.assign(c=loops.chrom, s=loops.start + 200_000, e=loops.end + 200_000), "loops.bedpe")
    reads = tiles(3000, 3000).sample(_PAIRS, replace=True, random_state=0)
    apart = np.exp(rng.uniform(7, 17, _PAIRS)).astype(int)
    reads = reads.assign(read=".", start=reads.start + 1, mate=np.maximum(reads.start - apart, 1))
    save(reads[["read", "chrom", "mate", "chrom", "start"]], "reads.pairs")
    bins = Bins({"chr1": 3_000_000} | {f"contig{n}": 30_000 for n in range(5000)}, 10_000)
    decay = 300 / np.arange(1, 301)
    parts = [
        to_pixels(
            rng.poisson(np.triu(np.ones((len(span),) * 2))[:, ::-1] * decay[: len(span)]),
            span.start,
        )
        for span in bins.spans.values()
    ]
    with create_map("contigs.cool", bins) as writer:
        writer.write([Pixels.merged(parts)], np.int32)


def pairs() -> None:
    cooler = [sys.executable, "-m", "cooler"]
    columns = ["-c1", "2", "-p1", "3", "-c2", "4", "-p2", "5"]
    print("ours:", hicarn("downsample", "reads.pairs", "out.cool", "--ratio=1"))
    files = ["sizes.tsv:10000", "reads.pairs", "out.cool"]
    print("cooler cload pairs:", measure(*cooler, "cload", "pairs", *columns, *files))
    os.remove("out.cool")
    print("Arrow and hictkpy:", measure(sys.executable, "-c", _WITH_HICTKPY))


def contigs() -> None:
    for ending in ("cool", "mcool", "hic"):
        print(f"enhance to .{ending}:", hicarn("enhance", "contigs.cool", f"out.{ending}"))


def locus() -> None:
    for ending in ("png", "pdf"):
        flags = f"--region={_REGION}", f"--tracks={_TRACKS}", f"--out=out.{ending}"
        print(f"plot to .{ending}:", hicarn("plot", "human.cool", *flags))
    show = ["-m", "cooler", "show", "human.cool", _REGION, "--out=out.png", "--dpi=200"]
    print("cooler show, with no tracks:", measure(sys.executable, *show))
    for _ in range(2):
        started = time.perf_counter()
        analysis.plot("human.cool", "out.png", region=_REGION, tracks=_TRACKS)
    print(f"from Python, the second time: {time.perf_counter() - started:.1f} s")


def main(folder: Path, cases: list[str]) -> None:
    folder.mkdir(exist_ok=True)
    os.chdir(folder)
    make_inputs()
    for case in (pairs, contigs, locus):
        if case.__name__ in cases or not cases:
            case()


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2:])

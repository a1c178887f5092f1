"""Times PredTAD's commands, with their peak memory, and its training against H2O's GBM.

python -m benchmarks.predtad_speed DATA_DIR verbs|paper|scale
python -m benchmarks.predtad_speed DATA_DIR width [TREES]
python -m benchmarks.predtad_speed DATA_DIR h2o PYTHON_WITH_H2O [TREES]
"""

import json
import logging
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.predtad_data import CONFIGS, HELD_OUT, load_cell_line
from predtad.features import make_features
from predtad.inputs.assemblies import build_sizes
from predtad.simulate import random_boundaries, simulate_tracks

_PAPER_TREES = 500


def timed(what: str, *words: object) -> float:
    command = [sys.executable, "-m", "predtad", *map(str, words)]
    started = time.perf_counter()
    with tempfile.TemporaryFile("w+") as log:
        _, status, usage = os.wait4(subprocess.Popen(command, stderr=log).pid, 0)
        log.seek(0)
        if status:
            sys.exit(log.read())
    seconds = time.perf_counter() - started
    print(f"{what:58} {seconds:6.1f} s {usage.ru_maxrss / 2**20:5.2f} GB", flush=True)
    return seconds


def train(data: Path, name: str, out: Path, *fields: str) -> float:
    config = f"--config={CONFIGS / name.lower()}.py", f"--config.data_dir={data}"
    flags = (f"--config.predtad.{field}" for field in fields)
    return timed(
        " ".join(["train,", name, *fields]), "train", *config, *flags, f"--workdir={out / name}"
    )


def paper(data: Path, out: Path) -> None:
    """The job that H2O is given: one fit of the paper's trees on the paper's features."""
    train(data, "MCF7", out, "feature_set=paper", "folds=0")


def verbs(data: Path, out: Path) -> None:
    folder, hg19 = data / "epigenome", "--assembly=hg19"
    genes = f"--genes={folder}/annotation/hg19.genes.ensembl.tsv.gz"
    for what, pattern in (("CTCF alone", "CTCF*"), ("24 tracks", "*")):
        tracks = f"--tracks={folder}/GM12878/peaks/{pattern}"
        timed(f"predict, GM12878, {what}", "predict", out / "p", hg19, tracks)
    names = ("MCF10A", "MCF7")
    rows = [(n, f.name.split(".")[0], f) for n in names for f in (folder / n / "peaks").iterdir()]
    pd.DataFrame(rows, columns=["sample", "track", "file"]).to_csv(out / "sheet.csv", index=False)
    sheet, lists = f"--sheet={out}/sheet.csv", [folder / n / "boundaries.bed.gz" for n in names]
    timed("compare, predicted", "compare", out / "c", *names, sheet, hg19)
    timed("compare, called, with 22 tracks", "compare", out / "c", *lists, sheet, hg19)
    timed(
        "genes, with expression, pathways and survival",
        *("genes", out / "c", out / "g", genes, "--contrast=MCF7_vs_MCF10A"),
        f"--expression={folder}/downstream/MCF7_vs_MCF10A.deseq2.tsv.gz",
        f"--gene_sets={folder}/downstream/ReactomePathways.gmt.gz",
        f"--patients={folder}/downstream/GSE7390_survival.tsv.gz",
        *("--survival_column=X219340_s_at", "--time_column=t.tdm", "--event_column=e.tdm"),
    )
    for name in ("MCF10A", "GM12878"):
        train(data, name, out)


def width(data: Path, out: Path, trees: str = "5") -> None:
    """192 simulated tracks on hg19, each with 30,000 peaks, a twentieth of them at boundaries."""
    sizes, rng = build_sizes("hg19"), np.random.default_rng(0)
    boundaries = random_boundaries(sizes, rng)
    write(boundaries.assign(end=boundaries.position + 1), out / "labels.bed")
    lengths = np.array(list(sizes.values()))
    for number in range(192):
        which = rng.choice(len(sizes), 28_500, p=lengths / lengths.sum())
        start = rng.integers(lengths[which] - 300)
        anywhere = pd.DataFrame({"chrom": np.array(list(sizes))[which], "position": start})
        close = boundaries.sample(1500, random_state=rng)
        peaks = pd.concat(
            [anywhere, close.assign(position=close.position + rng.integers(-50_000, 50_000, 1500))]
        )
        write(
            peaks.assign(end=peaks.position + 300, signal=rng.lognormal(size=30_000)),
            out / f"T{number}.peaks",
        )
    fields = (
        f"assembly=hg19 tracks={out}/*.peaks labels={out}/labels.bed "
        f"feature_set=paper trees={trees}"
    )
    flags = (f"--config.predtad.{field}" for field in fields.split())
    timed(
        f"train, paper features, 192 tracks, trees={trees}", "train", *flags, f"--workdir={out}/w"
    )


def scale(data: Path, out: Path) -> None:
    """A simulated genome of 3 Gb, then ten times its peaks, then ten times its length."""
    for what, chroms, copies in (("3 Gb", 24, 1), ("3 Gb", 24, 10), ("30 Gb", 240, 1)):
        sizes = {f"chr{number}": 125_000_000 for number in range(chroms)}
        boundaries = random_boundaries(sizes, np.random.default_rng(0))
        one = simulate_tracks(sizes, boundaries)["CTCF"][["chrom", "start", "end", "signal"]]
        peaks = pd.concat(
            [one.assign(start=one.start + 400 * n, end=one.end + 400 * n) for n in range(copies)]
        )
        write(peaks[peaks.end < 125_000_000], out / "CTCF.bed")
        write(pd.DataFrame(sizes.items()), out / "sizes")
        flags = f"--assembly={out}/sizes", f"--tracks={out}/CTCF.bed"
        timed(f"predict, {what}, {len(peaks):,} peaks", "predict", out / "p", *flags)


def h2o(data: Path, out: Path, python: str, trees: str = "16") -> None:
    """Both train on MCF7 without chromosomes 1, 8 and 19.

    Only ours pays for reading peaks, making features, five more fits and a report.
    """
    ours = train(data, "MCF7", out)
    example = load_cell_line("MCF7", data)
    features = make_features("paper", example.sample, example.annotation)
    bins = np.flatnonzero(~np.isnan(example.labels) & ~example.sample.genome.on(HELD_OUT))
    frame = pd.DataFrame(features.rows(bins, features.names)[:], dtype=np.float32).add_prefix("x")
    frame = frame.rename(columns={frame.columns[-1]: "chromosome"}).astype({"chromosome": int})
    frame.copy().assign(label=example.labels[bins].astype(int)).to_parquet(out / "paper.parquet")
    peer = [python, Path(__file__).with_name("predtad_h2o_peer.py"), out / "paper.parquet", trees]
    output = subprocess.run(
        list(map(str, peer)), check=True, stdout=subprocess.PIPE, text=True
    ).stdout
    times = json.loads(next(line for line in output.splitlines() if line.startswith("{")))
    whole = times["import"] + times["train"] + times["per_tree"] * (_PAPER_TREES - int(trees))
    print(f"H2O on {frame.shape}, {trees} trees: {times}")
    print(f"Scaled to {_PAPER_TREES} trees: {whole:.0f} s, which is {whole / ours:.1f} times ours.")


def write(frame: pd.DataFrame, path: Path) -> None:
    frame.to_csv(path, sep="\t", header=False, index=False, float_format="%.4g")


if __name__ == "__main__":
    logging.disable(logging.WARNING)
    with tempfile.TemporaryDirectory() as scratch:
        part = globals()[sys.argv[2]]
        part(Path(sys.argv[1]).absolute(), Path(scratch), *sys.argv[3:])

"""Measures how closely the analyses agree with the programs that they reimplement.

    python -m benchmarks.analysis_oracles

It needs $HICARN_DATA, and the scorer beside it (../tools/score.py).
"""

import json
import runpy
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

import hicarn_jax
from benchmarks.common import (
    TEST_MAPS,
    data_dir,
    read_crane_matrix,
    real_map,
    show,
    write_bands,
)
from hicarn_jax import analysis
from hicarn_jax.callers.domains.topdom import concordance
from hicarn_jax.evaluation.image_scores import ssim, tile_genomedisco

Figures = Iterator[tuple[str, float]]


def topdom(oracles: Path) -> Figures:
    scores = []
    for path in oracles.glob("topdom_w10_*.bed"):
        theirs = pd.read_csv(path, sep="\t", header=None)
        deep = real_map(path.stem.removeprefix("topdom_w10_"))
        ours = analysis.call_tads(deep, balance=False).calls
        scores.append(concordance(*(np.unique(one.iloc[:, 1:3]) for one in (ours, theirs))))
    yield "TopDom: lowest concordance", min(scores)


def crane(oracles: Path) -> Figures:
    with tempfile.TemporaryDirectory() as folder:
        path = write_bands(Path(folder) / "n2.cool", {"chrX": read_crane_matrix(oracles)})
        ours = analysis.call_tads(path, method="insulation", balance=False)
    track = oracles / "crane_N2_insulation.bedGraph.gz"
    theirs = pd.read_csv(track, sep="\t", skiprows=1, header=None).dropna()
    difference = ours.score.set_index("start").score - theirs.set_index(theirs[1] - 1)[3]
    yield "Insulation: largest difference", np.abs(difference.to_numpy()).max()
    listed = pd.read_csv(oracles / "crane_N2_boundaries.tsv", sep="\t")
    shared = np.isin(listed.start - 1, ours.calls.start).sum()
    yield "Insulation: share of boundaries the same", shared / max(len(listed), len(ours.calls))


def hicrep(oracles: Path) -> Figures:
    differences = []
    for case, theirs in json.loads((oracles / "hicrep_scc.json").read_text()).items():
        names, _, radius = case.partition(", h=")
        first, second = (real_map(*name.split(".")) for name in names.split(" vs "))
        ours = analysis.evaluate(first, second, scc_radius=int(radius)).overall.scc[0]
        differences.append(abs(ours - theirs))
    yield "HiCRep: largest difference", max(differences)


def tiles(oracles: Path) -> Figures:
    theirs = json.loads((oracles / "hicarn_values.json").read_text())
    with np.load(oracles / "hicarn_tiles.npz") as file:
        low, high = file["low"][:, 0], file["high"][:, 0]
    yield "SSIM: difference", abs(float(ssim(low, high).mean()) - theirs["ssim_low_high"])
    differences = tile_genomedisco(low, high) - theirs["tile_genomedisco_low_high"]
    yield "Tile GenomeDISCO: largest difference", np.abs(differences).max()


def scorer(oracles: Path, ratios: tuple[int, ...] = (16, 100)) -> Figures:
    score_files = runpy.run_path(str(oracles.parents[1] / "tools" / "score.py"))["score_files"]
    enhancer, differences = hicarn_jax.Enhancer(), []
    with tempfile.TemporaryDirectory() as folder:
        enhanced = f"{folder}/enhanced.cool"
        for name, ratio in ((name, ratio) for name in TEST_MAPS for ratio in ratios):
            deep, shallow = str(real_map(name)), str(real_map(name, f"down{ratio}"))
            hicarn_jax.enhance(shallow, enhanced, model=enhancer, progress=False)
            ours = analysis.evaluate(deep, enhanced, input=shallow).overall
            theirs = pd.Series(score_files(deep, shallow, enhanced))[["psnr", "ssim", "deviance"]]
            differences.append((ours.loc[1, theirs.index] - theirs).abs())
    for figure, largest in pd.DataFrame(differences).max().items():
        yield f"score.py, {figure}: largest difference", largest


if __name__ == "__main__":
    parts = (topdom, crane, hicrep, tiles, scorer)
    figures = [figure for part in parts for figure in part(data_dir() / "oracles")]
    show("Agreement", [{"Figure": name, "Measured": float(value)} for name, value in figures])

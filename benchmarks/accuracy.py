"""Scores models on the test maps, beside their peers.

    python -m benchmarks.accuracy [MODEL ...]

It needs $HICARN_DATA, and uses the scorer beside it (../tools/score.py), which shares no code
with the product. The 10 kb maps' peers are in peers.tsv; the 25 kb maps' is our own smoother.
"""

import runpy
import sys
import tempfile
from collections.abc import Iterator

import numpy as np
import pandas as pd

import hicarn_jax
from benchmarks import libraries
from benchmarks.common import data_dir, show
from hicarn_jax.contacts.band import Band
from hicarn_jax.contacts.thin import chrom_rng, thin
from hicarn_jax.evaluation.smoother import smooth

_SCORER = runpy.run_path(str(data_dir().parent / "tools" / "score.py"))
# K562's chr22 is left out, as it is among the training maps at 10 kb.
_WHOLE = {
    "GM12878": ("chr21",),
    "K562": ("chr21",),
    "NHEK": tuple(f"chr{n}" for n in range(16, 23)),
}
_WHOLE_WIDTH = 200  # as the scorer's


def regions(enhancers: dict[str, hicarn_jax.Enhancer]) -> None:
    maps = data_dir() / "hic" / "test"
    peers = pd.read_csv(maps / "peers.tsv", sep="\t")
    rows = []
    with tempfile.TemporaryDirectory() as folder:
        enhanced = f"{folder}/enhanced.cool"
        for model, enhancer in enhancers.items():
            only_ratio = enhancer.checkpoint.config.data.get("ratio")
            for region, ratio in peers[["map", "ratio"]].drop_duplicates().to_numpy():
                if only_ratio in (None, ratio):
                    deep, shallow = (f"{maps / region}.{n}.cool" for n in ("deep", f"down{ratio}"))
                    hicarn_jax.enhance(shallow, enhanced, model=enhancer, progress=False)
                    scores = _SCORER["score_files"](deep, shallow, enhanced)
                    rows.append({"map": region, "ratio": ratio, "method": model, **scores})
    table = pd.concat([peers, pd.DataFrame(rows)])
    for figure in ("psnr", "ssim", "deviance", "peak_ratio"):
        wide = table.pivot_table(figure, ["ratio", "map"], "method", sort=False).sort_index()
        print(f"\n{figure}\n{wide.to_string()}\n\nmean {figure}")
        print(wide.groupby("ratio").mean().round(4).to_string())


def whole_chromosomes(enhancer: hicarn_jax.Enhancer) -> Iterator[dict[str, object]]:
    for line, chroms in _WHOLE.items():
        contacts = hicarn_jax.open_map(data_dir() / "hic" / "test25kb" / f"{line}.cool")
        for chrom, ratio in ((chrom, ratio) for chrom in chroms for ratio in (16, 100)):
            deep = contacts.band(chrom, enhancer.context_width(_WHOLE_WIDTH))
            deep = deep.crop(*deep.covered)
            reads = thin(deep.counts, 1 / ratio, chrom_rng(ratio, chrom))
            shallow = Band(reads, deep.resolution)
            truth = [band.square().astype(np.float64) for band in (deep, shallow)]
            estimates = {
                "model": enhancer(shallow, _WHOLE_WIDTH),
                "smoother": smooth(Band(reads[:, :_WHOLE_WIDTH], deep.resolution)),
            }
            row: dict[str, object] = {"Map": f"{line} {chrom}", "Reads": f"1/{ratio}"}
            for name, estimate in estimates.items():
                scores = _SCORER["score"](*truth, estimate.square())
                row |= {f"{name}, {figure}": str(scores[figure]) for figure in ("psnr", "deviance")}
            yield row


def main(models: list[str]) -> None:
    enhancers = {
        model: hicarn_jax.Enhancer(model.partition("+")[0], paper_tiles="+paper_tiles" in model)
        for model in models
    }
    regions(enhancers)
    for model, enhancer in enhancers.items():
        if enhancer.checkpoint.config.method == "multiscale":
            show(f"{model}, at 25 kb", list(whole_chromosomes(enhancer)))
            show(f"{model} (the smoother), on real libraries", libraries.rows(enhancer))


if __name__ == "__main__":
    main(sys.argv[1:] or ["multiscale", "hicarn1", "hicarn2"])

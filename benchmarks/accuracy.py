"""Scores models on the test maps, beside the peers in peers.tsv.

    python -m benchmarks.accuracy [MODEL ...]

It needs $HICARN_DATA, and uses the scorer beside it (../tools/score.py), which shares no code
with the product.
"""

import runpy
import sys
import tempfile

import pandas as pd

import hicarn_jax
from benchmarks.common import data_dir


def main(models: list[str]) -> None:
    data = data_dir()
    maps = data / "hic" / "test"
    score_files = runpy.run_path(str(data.parent / "tools" / "score.py"))["score_files"]
    peers = pd.read_csv(maps / "peers.tsv", sep="\t")
    rows = []
    with tempfile.TemporaryDirectory() as folder:
        enhanced = f"{folder}/enhanced.cool"
        for model in models:
            name, _, tiles = model.partition("+")
            enhancer = hicarn_jax.Enhancer(name, paper_tiles=tiles == "paper_tiles")
            only_ratio = enhancer.checkpoint.config.data.get("ratio")
            for region, ratio in peers[["map", "ratio"]].drop_duplicates().to_numpy():
                if only_ratio in (None, ratio):
                    shallow = str(maps / f"{region}.down{ratio}.cool")
                    hicarn_jax.enhance(shallow, enhanced, model=enhancer, progress=False)
                    scores = score_files(str(maps / f"{region}.deep.cool"), shallow, enhanced)
                    rows.append({"map": region, "ratio": ratio, "method": model, **scores})
    table = pd.concat([peers, pd.DataFrame(rows)])
    for figure in ("psnr", "ssim", "deviance", "peak_ratio"):
        wide = table.pivot_table(figure, ["ratio", "map"], "method", sort=False).sort_index()
        print(f"\n{figure}\n{wide.to_string()}\n\nmean {figure}")
        print(wide.groupby("ratio").mean().round(4).to_string())


if __name__ == "__main__":
    main(sys.argv[1:] or ["multiscale", "hicarn1", "hicarn2", "hicarn1+paper_tiles"])

"""Scores the input, a smoother and each shipped model on the test maps at 1/16 of their reads.

    python -m benchmarks.analysis_scores

It needs $HICARN_DATA.
"""

import tempfile
from pathlib import Path

import pandas as pd

import hicarn_jax
from benchmarks.common import MODELS, TEST_MAPS, real_map, run_parts, show, write_bands
from hicarn_jax import analysis
from hicarn_jax.evaluation.smoother import smooth

_COLUMNS = {
    "mse": ("MSE", "{:.5f}"),
    "psnr": ("PSNR", "{:.2f}"),
    "ssim": ("SSIM", "{:.3f}"),
    "pearson": ("Pearson", "{:.3f}"),
    "spearman": ("Spearman", "{:.3f}"),
    "genomedisco": ("DISCO", "{:.3f}"),
    "tile_genomedisco": ("Tile DISCO", "{:.3f}"),
    "scc": ("SCC", "{:.3f}"),
    "deviance": ("Deviance", "{:.3f}"),
    "tad_concordance": ("TADs", "{:.3f}"),
    "loop_f1": ("Loop F1", "{:.2f}"),
    "structure": ("3D", "{:.3f}"),
}
_STRUCTURE_BP = 2_500_000


def score(name: str, enhancers: dict[str, hicarn_jax.Enhancer], folder: Path) -> pd.DataFrame:
    deep, shallow = real_map(name), real_map(name, "down16")
    paths = {model: folder / f"{model}.cool" for model in enhancers}
    for model, path in paths.items():
        hicarn_jax.enhance(shallow, path, model=enhancers[model], progress=False)
    table = analysis.evaluate(
        deep, list(paths.values()), input=shallow, smoother=True, labels=list(paths)
    ).overall.set_index("map")
    chrom = name.rpartition("_")[2]
    first, stop = hicarn_jax.open_map(deep).band(chrom, 200).covered
    smoothed = smooth(hicarn_jax.open_map(shallow).band(chrom, 200))
    paths |= {"input": shallow, "smoother": write_bands(folder / "smooth.cool", {chrom: smoothed})}
    options: dict = {
        "region": f"{chrom}:{first * 10_000}-{stop * 10_000}",
        "split": _STRUCTURE_BP,
        "max_distance": 2_000_000,
    }
    truth = analysis.build_structures(deep, **options).structures
    for label, path in paths.items():
        built = {one.region: one for one in analysis.build_structures(path, **options).structures}
        likeness = [analysis.compare_structures(one, built[one.region])[0] for one in truth]
        table.loc[label, "structure"] = pd.Series(likeness).mean()
    return table[list(_COLUMNS)]


def main() -> None:
    enhancers = {model: hicarn_jax.Enhancer(model) for model in MODELS}
    with tempfile.TemporaryDirectory() as folder:
        tables = {name: score(name, enhancers, Path(folder)) for name in TEST_MAPS}
    tables = {"Mean": pd.concat(tables.values()).groupby("map", sort=False).mean(), **tables}
    rows = [
        {"Map": name, "Method": method}
        | {title: form.format(row[column]) for column, (title, form) in _COLUMNS.items()}
        for name, table in tables.items()
        for method, row in table.iterrows()
    ]
    show("At 1/16 of the reads", rows)


if __name__ == "__main__":
    run_parts({"scores": main}, [])

"""`compare` and `pileup` on real replicates and knockouts, and the HiCARN paper's control.

    python -m benchmarks.conditions [libraries] [shallow] [zygotes] [control]

It needs $HICARN_DATA. Settings were chosen on the LCL pairs and the siRAD21 pair alone.
"""

import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

import hicarn_jax
from benchmarks.common import MODELS, data_dir, real_map, run_parts, show
from hicarn_jax import InputError, analysis
from hicarn_jax.callers.loops.field import near

_STUDIES = {
    "GM12878, HindIII": ("GM12878_HindIII_rep1", "GM12878_HindIII_rep2"),
    "GM12878, deep": ("GM12878_primary", "GM12878_replicate"),
    "H1": ("H1_rep1", "H1_rep2"),
    "HCT116, two batches": ("HCT116_HIC001", "HCT116_HIC004"),
    "HCT116, two batches, 3 and 4 libraries": ("HCT116_HIC00[1-3]", "HCT116_HIC00[4-7]"),
    "mESC, no CTCF, 2 and 2": ("mESC_*_Ctrl", "mESC_*_Auxin"),
    "HCT116, no cohesin": ("HCT116_untreated", "HCT116_*_20min_chr21"),
    "Zygotes, no cohesin, chr1 to chr3": ("zygote_*_control", "zygote_*_KO"),
}
_CUT_OFF = 0.25  # the baseline: any log2 change this large
_POSITIONS = {"loops": ["start1", "start2"], "boundaries": ["start"]}
_NEAR = 100_000
_TIMES = ("20min", "40min", "60min", "180min", "untreated")


def _files(start: str) -> list[Path]:
    return sorted((data_dir() / "hic").glob(f"*/{start}_*.cool"))


def libraries() -> None:
    rows = []
    for name, sides in _STUDIES.items():
        chroms = "chr1,chr2,chr3" if name.startswith("Zygotes") else None
        result = analysis.compare(_files(sides[0]), _files(sides[1]), chroms=chroms)
        row: dict[str, object] = {"A against B": name}
        for kind in result.summary.itertuples():
            row[kind.features] = f"{kind.stronger_in_A}, {kind.stronger_in_B} of {kind.compared}"
        changes = pd.concat([result.loops.log2_change, result.boundaries.log2_change])
        row["Cut-off"] = f"{(changes <= -_CUT_OFF).sum()}, {(changes >= _CUT_OFF).sum()}"
        rows.append(row)
    show("Features stronger in A, in B, of all", rows)


def shallow() -> None:
    deep, thinned = (
        analysis.compare(
            real_map("CH12_chr19", version), real_map("CH12_CTCFmutant_chr19", version)
        )
        for version in ("deep", "down16")
    )
    rows = []
    for kind, columns in _POSITIONS.items():
        # The side is a coordinate too, so that only changes in one direction match.
        reference, found = (
            (table[columns] // 10_000).assign(side=100 * np.sign(table.score)).to_numpy(float)
            for table in (deep.changed(kind), thinned.changed(kind))
        )
        rows.append(
            {"Features": kind, "Compared": len(getattr(deep, kind)), "Differ": len(reference)}
            | {"Differ at 1/16": len(found), "Recovered": near(reference, found, 3).sum()}
        )
    show("CH12 and its CTCF mutant", rows)
    show("Overall, deep and at 1/16", pd.concat([deep.overall, thinned.overall]).loc[:, :"high"])


def zygotes() -> None:
    maps = [*_files("zygote_*_control"), *_files("zygote_*_KO")]
    loops = data_dir() / "hic" / "lists" / "CH12_loops_mm9.bedpe.gz"
    show("Pile-ups over CH12's loops", analysis.pileup(maps, loops=loops).summary)


def control() -> None:
    """Cohesin returns to HCT116. All features are those of the deep, untreated map."""
    deep = [_files(f"HCT116*_{time}_chr21")[0] for time in _TIMES]
    changes = analysis.compare(deep[-1], deep[0]).changed("boundaries")
    lists = {
        "Loop enrichment": {"loops": analysis.call_loops(deep[-1])},
        "Insulation": {"boundaries": _boundaries(deep[-1])},
        "Insulation at lost boundaries": {"boundaries": changes[changes.b < changes.a / 2]},
    }
    with tempfile.TemporaryDirectory() as folder:
        series = {"deep": deep, "1/16": [Path(folder, f"{time}.cool") for time in _TIMES]}
        for source, target in zip(deep, series["1/16"], strict=True):
            hicarn_jax.downsample(source, target, ratio=16)
        for model in MODELS:
            enhancer = hicarn_jax.Enhancer(model)
            try:
                enhancer.check_resolution(50_000)
            except InputError as error:
                print(error)
                continue
            series[model] = [path.with_suffix(f".{model}.cool") for path in series["1/16"]]
            for source, target in zip(series["1/16"], series[model], strict=True):
                hicarn_jax.enhance(source, target, model=enhancer, progress=False)
        figures = {
            (measure, name): analysis.pileup(maps, **features).summary.enrichment.to_list()
            for measure, features in lists.items()
            for name, maps in series.items()
        }
        true = [_boundaries(path)[["start"]].to_numpy() for path in deep]
        for name, maps in series.items():
            called = (_boundaries(path)[["start"]].to_numpy() for path in maps)
            figures["Calls that only the untreated deep map has", name] = [
                f"{(near(own, true[-1], _NEAR) & ~near(own, reference, _NEAR)).sum()} of {len(own)}"
                for own, reference in zip(called, true, strict=True)
            ]
    table = pd.DataFrame(figures, _TIMES).T.reset_index(names=["Measure", "Map"])
    show("HCT116 chr21 after auxin is withdrawn", table)


def _boundaries(path: Path) -> pd.DataFrame:
    return analysis.call_tads(path, method="insulation", window="200kb").calls


if __name__ == "__main__":
    parts = (libraries, shallow, zygotes, control)
    run_parts({part.__name__: part for part in parts}, sys.argv[1:])

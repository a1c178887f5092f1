"""Does enhancement give better labels? Insulation boundaries against those of the deep map.

python -m benchmarks.predtad_labels DATA_DIR
"""

import logging
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pandas as pd

import hicarn_jax
from hicarn_jax.callers.domains.calling import call_tads
from predtad.model.scores import count_matches

MAPS = ("GM12878_chr21", "GM12878_chr4", "LNCaP_chr14", "CH12_chr19")
RATIOS = (16, 32, 64, 100)
REACHES = (20_000, 100_000)


def boundaries(path: Path) -> pd.DataFrame:
    return call_tads(path, method="insulation").calls


def counts(folder: Path, scratch: Path) -> Iterator[dict[Any, Any]]:
    for name in MAPS:
        deep = boundaries(folder / f"{name}.deep.cool")
        for ratio in RATIOS:
            shallow, enhanced = folder / f"{name}.down{ratio}.cool", scratch / "enhanced.cool"
            hicarn_jax.enhance(shallow, enhanced, progress=False)
            for kind, found in (
                ("shallow", boundaries(shallow)),
                ("enhanced", boundaries(enhanced)),
            ):
                matches = {reach: count_matches(found, deep, reach) for reach in REACHES}
                yield {
                    "ratio": ratio,
                    "map": kind,
                    "deep": len(deep),
                    "called": len(found),
                } | matches


if __name__ == "__main__":
    logging.disable(logging.WARNING)
    with tempfile.TemporaryDirectory() as temporary:
        rows = pd.DataFrame(counts(Path(sys.argv[1]) / "hic/test", Path(temporary)))
    pooled = rows.groupby(["ratio", "map"], sort=False).sum()
    for reach in REACHES:
        right, where = pooled.pop(reach), f"{reach // 1000} kb"
        pooled[f"precision, {where}"] = right / pooled.called
        pooled[f"recall, {where}"] = right / pooled.deep
        pooled[f"F1, {where}"] = 2 * right / (pooled.called + pooled.deep)
    print(pooled.round(3).to_string())

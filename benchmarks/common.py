"""What benchmarks share, and tests of the analyses too: data, made-up maps and printing."""

import logging
import os
from collections.abc import Callable, Mapping
from pathlib import Path

import numpy as np
import pandas as pd

from hicarn_jax.contacts.band import Band, to_pixels
from hicarn_jax.contacts.bins import Bins
from hicarn_jax.io.write import create_map

TEST_MAPS = ("GM12878_chr21", "GM12878_chr4", "LNCaP_chr14", "CH12_chr19")
RAO_LISTS = {
    "GM12878_chr21": "GM12878_loops_hg19",
    "GM12878_chr4": "GM12878_loops_hg19",
    "CH12_chr19": "CH12_loops_mm9",
}
MODELS = ("multiscale", "hicarn1", "hicarn2")


def data_dir() -> Path:
    return Path(os.environ["HICARN_DATA"])


def real_map(name: str, version: str = "deep") -> Path:
    return data_dir() / "hic" / "test" / f"{name}.{version}.cool"


def write_bands(path: Path, bands: Mapping[str, Band]) -> Path:
    """A map with a chromosome for each band. Whole numbers are stored as integers."""
    size = next(iter(bands.values())).resolution
    bins = Bins({chrom: len(band) * size for chrom, band in bands.items()}, size)
    whole = all(not (band.counts % 1).any() for band in bands.values())
    with create_map(path, bins) as writer:
        chunks = (to_pixels(band.counts, bins.spans[chrom].start) for chrom, band in bands.items())
        writer.write(chunks, np.int32 if whole else np.float32)
    return path


def read_crane_matrix(oracles: Path) -> Band:
    """The input of the authors' insulation script. Its missing values become empty bins."""
    matrix = pd.read_csv(oracles / "crane_N2_chrX_10kb.matrix.gz", sep="\t", index_col=0)
    return Band.from_square(np.nan_to_num(matrix.to_numpy()), 10_000, 200)


def show(title: str, rows: list[dict] | pd.DataFrame) -> None:
    """As a Markdown table."""
    frame = pd.DataFrame(rows)

    def cell(value: object) -> str:
        if isinstance(value, float):
            return (
                "-" if np.isnan(value) else f"{value:.3g}" if abs(value) < 100 else f"{value:.0f}"
            )
        return str(value)

    lines = [list(frame.columns), ["---"] * frame.shape[1], *frame.astype(object).to_numpy()]
    print(
        f"\n{title}\n",
        *(f"| {' | '.join(map(cell, line))} |" for line in lines),
        sep="\n",
        flush=True,
    )


def run_parts(parts: Mapping[str, Callable[[], None]], chosen: list[str]) -> None:
    logging.getLogger("hicarn_jax").setLevel(logging.ERROR)
    for name in chosen or parts:
        parts[name]()

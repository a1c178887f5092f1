"""Measures the loop caller: on Rao's loops, on simulated ones, and on maps that have none.

    python -m benchmarks.analysis_loops [rao] [simulated] [invented] [invented_by_hicarn]

`rao` needs $HICARN_DATA.
"""

import functools
import sys

import numpy as np
import pandas as pd

from benchmarks.common import RAO_LISTS, data_dir, real_map, run_parts, show
from hicarn_jax import analysis, open_map
from hicarn_jax.analysis.marks import read_loops
from hicarn_jax.callers.loops.field import LoopField, Shape, anchors, near
from hicarn_jax.contacts.band import Band
from hicarn_jax.inference.enhancer import Enhancer
from hicarn_jax.simulation.chromosome import simulate_chromosome

_SIZE = 10_000
_WIDTH = 200
_DEPTHS = (0.5, 2, 8, 30, 120)
_SEED = 2024  # not one that the thresholds were chosen on


def rao_table() -> pd.DataFrame:
    rows = []
    peaks = next((data_dir() / "epigenome" / "GM12878" / "peaks").glob("CTCF.*"))
    for name, source in RAO_LISTS.items():
        chrom, deep = name.rpartition("_")[2], real_map(name)
        first, stop = open_map(deep).band(chrom, _WIDTH).covered
        listed = read_loops(data_dir() / "hic" / "lists" / f"{source}.bedpe.gz", chrom) // _SIZE
        inside = (listed[:, 0] >= first) & (listed[:, 1] < stop) & (np.diff(listed)[:, 0] < _WIDTH)
        loops = analysis.call_loops(deep, ctcf=peaks if "GM12878" in name else None)
        found = near(listed[inside], loops.calls[["start1", "start2"]].to_numpy() // _SIZE)
        rows.append(
            {"Region": name, "Listed": len(found), "Found": found.sum(), "Calls": len(loops.calls)}
            | {"Anchors on CTCF": loops.ctcf_share, "Bins on CTCF": loops.ctcf_by_chance}
        )
    table = pd.DataFrame(rows)
    pooled = table[["Listed", "Found", "Calls"]].sum().to_dict()
    table = pd.DataFrame([*rows, {"Region": "Pooled", **pooled}])
    table.insert(4, "Recall", table.Found / table.Listed)
    table.insert(5, "Calls per listed loop", table.Calls / table.Listed)
    return table


def called(
    enhancer: Enhancer, depth: float, megabases: int, loops_per_mb: float
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The true loops of a simulated chromosome, and those called in it raw and enhanced."""
    rng = np.random.default_rng([_SEED, round(10 * depth)])
    truth = simulate_chromosome(100 * megabases, rng, depth=depth, loops_per_mb=loops_per_mb)
    width = _WIDTH + Shape.at(_SIZE).margin
    reads = rng.poisson(truth.rates.counts).astype(np.float32)
    reads = np.pad(reads, ((0, 0), (0, max(enhancer.context_width(_WIDTH) - reads.shape[1], 0))))
    # As in a file: past the enhanced band come the raw counts.
    enhanced = np.hstack([enhancer(Band(reads, _SIZE), _WIDTH).counts, reads[:, _WIDTH:width]])
    fields = LoopField(Band(reads[:, :width], _SIZE)), LoopField(Band(enhanced, _SIZE), _WIDTH)
    raw_calls, enhanced_calls = (anchors(field.find(_WIDTH)) for field in fields)
    return truth.loops, raw_calls, enhanced_calls


def simulated() -> None:
    enhancer, rows = Enhancer(), []
    for depth in _DEPTHS:
        truth, *calls = called(enhancer, depth, 100, 3)
        row: dict = {"Depth": float(depth), "True loops": len(truth)}
        for name, found in zip(("Raw", "Enhanced"), calls, strict=True):
            row[f"{name}: precision"] = near(found, truth).mean() if len(found) else np.nan
            row[f"{name}: recall"] = near(truth, found).mean()
        rows.append(row)
    show("Simulated, 100 Mb at each depth", rows)


def invented(models: tuple[str, ...], depths: tuple[float, ...], megabases: int) -> None:
    rows = []
    for model in models:
        enhancer = Enhancer(model)
        for depth in depths:
            _, raw, enhanced = called(enhancer, depth, megabases, 0)
            rates = {"Raw": 100 * len(raw) / megabases, "Enhanced": 100 * len(enhanced) / megabases}
            rows.append({"Model": model, "Depth": float(depth), **rates})
    show(f"Calls per 100 Mb in simulated maps with no loops, {megabases} Mb at each depth", rows)


if __name__ == "__main__":
    parts: dict = {
        "rao": lambda: show("Rao's loops in the deep test regions", rao_table()),
        "simulated": simulated,
        "invented": functools.partial(invented, ("multiscale",), _DEPTHS, 300),
        "invented_by_hicarn": functools.partial(invented, ("hicarn1", "hicarn2"), (2,), 100),
    }
    run_parts(parts, sys.argv[1:])

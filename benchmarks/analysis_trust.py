"""Tests `check`, `compare` and `structure` where the right answer is known.

    python -m benchmarks.analysis_trust [check] [splits] [mutant] [knockout] [structure]

`splits` and `mutant` need $HICARN_DATA; the others are simulated.
"""

import functools
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.spatial.distance import pdist, squareform

from benchmarks.common import TEST_MAPS, real_map, run_parts, show, write_bands
from hicarn_jax import analysis, open_map
from hicarn_jax.callers.loops.field import near
from hicarn_jax.callers.structure.folding import distance_correlation
from hicarn_jax.contacts.band import Band
from hicarn_jax.contacts.hidden_reads import scored_pixels
from hicarn_jax.contacts.thin import thin
from hicarn_jax.inference.enhancer import Enhancer
from hicarn_jax.simulation.chromosome import simulate_chromosome

_SIZE = 10_000
_POSITIONS = {"loops": ["start1", "start2"], "boundaries": ["start"]}


def true_and_stated_gain(
    enhancer: Enhancer, folder: Path, depth: float, bins: int, seed: int
) -> dict[str, float]:
    """The true gain comes from the true rates, and a raw map's error from fresh reads."""
    rng = np.random.default_rng([seed, round(10 * depth)])
    rates = simulate_chromosome(bins, rng, depth=depth).rates.counts
    reads = Band(rng.poisson(rates).astype(np.float32), _SIZE)
    stated = analysis.check(write_bands(folder / "map.cool", {"chr1": reads}), model=enhancer).gain
    enhanced, rates = enhancer(reads, 200).counts, rates[:, :200]
    scored = scored_pixels(reads.mask, 200)

    def error(values: np.ndarray) -> float:
        return float(((values - rates)[scored] ** 2).sum(dtype=np.float64))

    deeper = rng.poisson(rates * stated.estimate) / stated.estimate
    return {
        "Stated": stated.estimate,
        "Low": stated.low,
        "High": stated.high,
        "True": error(reads.counts[:, :200]) / error(enhanced),
        "Error of a raw map that much deeper, over the enhanced one's": error(deeper)
        / error(enhanced),
    }


def check(folder: Path) -> None:
    enhancer = Enhancer()
    rows = [
        {"Depth": float(depth), **true_and_stated_gain(enhancer, folder, depth, 10_000, 2025)}
        for depth in (0.3, 1, 3, 10, 30, 100, 1000)
    ]
    show("The gain that check states, on 100 Mb of simulated map", rows)


def splits(folder: Path) -> None:
    enhancer, rng, rows = Enhancer(), np.random.default_rng(2024), []
    for name in TEST_MAPS:
        chrom = name.rpartition("_")[2]
        deep = open_map(real_map(name)).band(chrom, 300).counts
        for label, share in (("1 to 1", 0.5), ("3 to 1", 0.75)):
            part = thin(deep, share, rng)
            a, b = (
                write_bands(folder / f"{side}.cool", {chrom: Band(counts, _SIZE)})
                for side, counts in zip("ab", (part, deep - part), strict=True)
            )
            result = analysis.compare(a, b, model=enhancer)
            differ = pd.concat([result.loops.differs, result.boundaries.differs])
            rows.append(
                {"Map": name, "Split": label, "Loops": len(result.loops)}
                | {"Boundaries": len(result.boundaries), "Said to differ": differ.sum()}
                | {"Share": differ.mean()}
            )
    show("compare, between disjoint splits of one real map", rows)


def mutant(_: Path) -> None:
    enhancer, rows = Enhancer(), []
    deep, shallow = (
        analysis.compare(
            real_map("CH12_chr19", version),
            real_map("CH12_CTCFmutant_chr19", version),
            model=enhancer,
        )
        for version in ("deep", "down16")
    )
    for kind, columns in _POSITIONS.items():
        tables = [getattr(result, kind) for result in (deep, shallow)]
        # The side is a coordinate too, so that only changes in one direction match.
        reference, found = (
            (t[columns] // _SIZE).assign(side=100 * np.sign(t.score))[t.differs].to_numpy(float)
            for t in tables
        )
        rows.append(
            {"Features": kind, "Compared, deep": len(tables[0]), "Differ, deep": len(reference)}
            | {"Differ at 1/16": len(found), "Recovered": near(reference, found, 3).sum()}
            | {"Share": near(reference, found, 3).mean() if len(reference) else np.nan}
        )
    show("compare, between CH12 and its CTCF mutant", rows)


def knockout_pair(folder: Path, depths: tuple[float, float], bins: int, lost: bool) -> list[Path]:
    """Two maps of one simulated chromosome. With `lost`, the second has no loops."""
    paths = []
    for side, depth in enumerate(depths):
        truth = simulate_chromosome(
            bins, np.random.default_rng(2024), depth=depth, loops_per_mb=0 if side and lost else 3
        )
        reads = np.random.default_rng(side).poisson(truth.rates.counts).astype(np.float32)
        paths.append(write_bands(folder / f"{side}.cool", {"chr1": Band(reads, _SIZE)}))
    return paths


def knockout(folder: Path) -> None:
    enhancer, rows = Enhancer(), []
    for lost in (False, True):
        a, b = knockout_pair(folder, (24, 6), 3000, lost)
        loops = analysis.compare(a, b, model=enhancer).summary.iloc[0]
        rows.append({"B has": "no loops" if lost else "the same loops", **loops.iloc[1:]})
    show("compare's loops, on 30 Mb simulated at depth 24 (A) and 6 (B)", rows)


def recovered(
    folder: Path, points: np.ndarray, alpha: float, unevenness: float
) -> tuple[float, float]:
    """The distance correlation and the alpha found, from reads drawn from a known structure."""
    rng = np.random.default_rng(0)
    rates = pdist(points) ** (-1 / alpha)
    coverage = rng.lognormal(0, unevenness, len(points))
    reads = rng.poisson(squareform(20 * rates / np.median(rates)) * np.outer(coverage, coverage))
    path = write_bands(folder / "fold.cool", {"chr1": Band.from_square(reads, _SIZE, len(reads))})
    (built,) = analysis.build_structures(path, region="chr1").structures
    return distance_correlation(built.points, points)[0], built.alpha


def structure(folder: Path) -> None:
    rng, rows = np.random.default_rng(2024), []
    walks = np.cumsum(rng.normal(size=(5, 250, 3)), axis=1)
    for alpha, unevenness in ((0.5, 0), (1.0, 0), (0.5, 0.25), (1.0, 0.25)):
        likeness, alphas = np.transpose(
            [recovered(folder, one, alpha, unevenness) for one in walks]
        )
        rows.append(
            {"True alpha": alpha, "Coverage": "uneven" if unevenness else "even"}
            | {"Mean alpha found": alphas.mean(), "Mean correlation": likeness.mean()}
            | {"Lowest": likeness.min()}
        )
    show("Five random walks of 250 bins, recovered from simulated reads", rows)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        parts: dict[str, Callable[[], None]] = {
            part.__name__: functools.partial(part, Path(scratch))
            for part in (check, splits, mutant, knockout, structure)
        }
        run_parts(parts, sys.argv[1:])

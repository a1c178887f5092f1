"""Tests `check` and `structure` on simulated maps, where the right answer is known.

python -m benchmarks.known_truth [check] [structure]
"""

import functools
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

import numpy as np
from scipy.spatial.distance import pdist, squareform

from benchmarks.common import run_parts, show, write_bands
from hicarn_jax import analysis
from hicarn_jax.callers.structure.folding import distance_correlation
from hicarn_jax.contacts.band import Band
from hicarn_jax.contacts.hidden_reads import scored_pixels
from hicarn_jax.inference.enhancer import Enhancer
from hicarn_jax.simulation.chromosome import simulate_chromosome

_SIZE = 10_000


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
            part.__name__: functools.partial(part, Path(scratch)) for part in (check, structure)
        }
        run_parts(parts, sys.argv[1:])

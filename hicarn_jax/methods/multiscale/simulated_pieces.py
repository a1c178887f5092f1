"""Made-up training maps: the simulator's, varied and roughened toward real ones."""

import numpy as np

from hicarn_jax.contacts.band import Band
from hicarn_jax.simulation.chromosome import Truth, simulate_chromosome

_LOOP_SPANS = (50_000, 1_900_000)


def simulated_piece(length: int, width: int, rng: np.random.Generator) -> Band:
    # Finer bins too, of which there are few real maps deep enough to learn from.
    resolution = int(rng.choice((10_000, 5000, 2000), p=(0.75, 0.17, 0.08)))
    loops_per_mb, anchored = max(0, rng.uniform(-1.5, 5)), rng.random() < 0.7
    truth = simulate_chromosome(
        length,
        rng,
        depth=np.exp(rng.uniform(np.log(30), np.log(600))) * resolution / 10_000,
        resolution=resolution,
        loops_per_mb=0 if anchored else loops_per_mb,
        unevenness=rng.uniform(0.1, 0.35),
    )
    rates = truth.rates.counts[:, :width]
    if anchored:
        rates = rates * _loops_and_stripes(truth, width, 1.5 * loops_per_mb, rng)
    # A third are rough from pixel to pixel, as coarse or rescaled maps are.
    rough = rates * rng.lognormal(0, max(0, rng.uniform(-0.3, 0.15)), rates.shape)
    return Band(rng.poisson(rough).astype(np.float32), resolution)


def _loops_and_stripes(
    truth: Truth, width: int, per_mb: float, rng: np.random.Generator
) -> np.ndarray:
    """Factors for a band. As in real maps, loops are pointed, share anchors, and trail stripes."""
    length, resolution = len(truth.rates), truth.rates.resolution
    edges = np.unique(truth.domains[:, :2])
    anchors = edges - 0.5 + rng.normal(0, 0.6, len(edges))
    pairs = anchors[np.column_stack(np.triu_indices(len(anchors), 1))]
    spans = np.diff(pairs)[:, 0] * resolution
    usable = (spans >= _LOOP_SPANS[0]) & (spans < _LOOP_SPANS[1])
    order = np.argsort(rng.exponential(size=usable.sum()) * (spans[usable] + 1e5) ** 2)
    rows = np.arange(length, dtype=np.float32)[:, None]
    columns = rows + np.arange(width, dtype=np.float32)
    factors = np.ones((length, width), np.float32)
    for first, second in pairs[usable][order[: round(per_mb * length * resolution / 1e6)]]:
        scale = rng.uniform(7e3, 20e3) / resolution
        down, across = np.exp(-abs(rows - first) / scale), np.exp(-abs(columns - second) / scale)
        along_row, along_column = np.maximum(0, rng.uniform(-0.3, 0.5, 2))
        stripes = along_row * down * (columns < second) + along_column * across * (rows > first)
        ramp = np.minimum(1, (columns - rows) / (0.5 * (second - first)))
        factors += rng.lognormal(np.log(2.2), 0.6) * down * across + stripes * ramp
    return factors

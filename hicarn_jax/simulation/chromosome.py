"""A made-up chromosome whose true contact rates are known."""

import dataclasses
import itertools

import numpy as np
from scipy.ndimage import gaussian_filter1d

from hicarn_jax.contacts.band import DEPTH_SEPARATION, Band, outer, partners

REACH = 3_000_000  # domains and loops shape the map up to this separation

_DOMAIN_SIZES = (1_000_000, 380_000, 150_000)  # medians, from the outer level inwards
_SHORTEST_LOOP = 80_000


@dataclasses.dataclass(frozen=True)
class Truth:
    """Positions are in bins."""

    rates: Band  # expected counts
    coverage: np.ndarray  # zero in gaps and unmappable bins
    compartments: np.ndarray  # from -1 (B) to 1 (A)
    domains: np.ndarray  # rows of start, stop, level (0 is outermost)
    loops: np.ndarray  # rows of two anchors
    enrichments: np.ndarray  # of each loop's centre over its surroundings


def decay_at(separation: np.ndarray, resolution: int) -> np.ndarray:
    """The expected count at separations in bins, for a depth of 1."""

    def law(distance: np.ndarray | float) -> np.ndarray | float:
        return 1 / distance / (1 + distance / 700_000) ** 0.9 + 4e-9 * (1e6 / distance) ** 0.3

    return np.asarray(law(np.maximum(separation, 0.3) * resolution) / law(DEPTH_SEPARATION))


def plaid(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """The factor between bins with these compartment values."""
    return 1 + 0.35 * first * second


def simulate_chromosome(
    length: int,
    rng: np.random.Generator,
    *,
    depth: float,
    resolution: int = 10_000,
    loops_per_mb: float = 3.0,
    unevenness: float = 0.25,
) -> Truth:
    """Decay, coverage, gaps, compartments, nested domains, and loops at their corners.

    `length` is in bins, and `depth` is the mean count between bins 100 kb apart.
    """
    width = max(REACH // resolution, 2)
    domains = _nested_domains(length, resolution, rng)
    shape = _domain_shape(domains, length, width, rng)
    compartments = np.tanh(2 * _smooth_noise(length, 600_000 / resolution, rng))
    coverage = _coverage(length, resolution, unevenness, rng)
    shape *= plaid(compartments[:, None], partners(compartments, width))
    inside = partners(np.ones(length, bool), width)
    shape /= np.maximum((shape * inside).sum(0) / np.maximum(inside.sum(0), 1), 1e-6)
    loops = _pick_loops(domains, coverage, resolution, loops_per_mb, rng)
    enrichments = 1 + rng.lognormal(np.log(2.5), 0.4, len(loops))
    for (first, second), enrichment in zip(loops, enrichments, strict=True):
        _add_loop(shape, first, second, enrichment, rng.uniform(7e3, 14e3) / resolution)
    rates = shape * outer(coverage, width) * (depth * decay_at(np.arange(width), resolution))
    band = Band(rates.astype(np.float32), resolution)
    return Truth(band, coverage, compartments, domains, loops, enrichments)


def _smooth_noise(length: int, scale: float, rng: np.random.Generator) -> np.ndarray:
    """Unit variance, correlated over about `scale` bins."""
    noise = gaussian_filter1d(rng.standard_normal(length), scale, mode="wrap")
    return (noise * np.sqrt(max(2 * np.sqrt(np.pi) * scale, 1))).astype(np.float32)


def _coverage(
    length: int, resolution: int, unevenness: float, rng: np.random.Generator
) -> np.ndarray:
    level = 0.8 * rng.standard_normal(length) + 0.6 * _smooth_noise(length, 2e5 / resolution, rng)
    coverage = np.exp(unevenness * level)
    coverage[rng.random(length) < 0.01] *= 0.25
    coverage[rng.random(length) < 0.004] = 0
    for _ in range(rng.poisson(length * resolution / 40e6)):
        start = rng.integers(length)
        coverage[start : start + int(rng.uniform(5e4, 5e5) / resolution) + 1] = 0
    return (coverage / (coverage[coverage > 0].mean() if coverage.any() else 1)).astype(np.float32)


def _nested_domains(length: int, resolution: int, rng: np.random.Generator) -> np.ndarray:
    domains, parents = [], [(0, length)]
    for level, typical in enumerate(_DOMAIN_SIZES):
        children: list[tuple[int, int]] = []
        for start, stop in parents:
            edges = [start]
            while edges[-1] < stop:
                size = max(4, int(rng.lognormal(np.log(typical), 0.45) / resolution))
                edges.append(stop if edges[-1] + 1.4 * size > stop else edges[-1] + size)
            if level == 0 or len(edges) > 2:
                children += itertools.pairwise(edges)
        domains += [(start, stop, level) for start, stop in children]
        parents = [child for child in children if rng.random() < 0.7]
    return np.array(sorted(domains, key=lambda domain: (domain[0], domain[2])))


def _domain_shape(
    domains: np.ndarray, length: int, width: int, rng: np.random.Generator
) -> np.ndarray:
    log_shape = np.zeros((length, width), np.float32)
    separations = np.arange(width)
    for start, stop, level in domains:
        strength = rng.uniform(0.5, 1.1) if level == 0 else rng.uniform(0.2, 0.6)
        room = np.arange(stop - start, 0, -1)[:, None]
        log_shape[start:stop] += strength * (separations < room)
    # Domains of real maps differ least at the shortest range.
    return np.exp(log_shape * np.minimum(1, 0.4 + separations / 10).astype(np.float32))


def _pick_loops(
    domains: np.ndarray,
    coverage: np.ndarray,
    resolution: int,
    per_mb: float,
    rng: np.random.Generator,
) -> np.ndarray:
    corners = np.unique(domains[:, :2] - [0, 1], axis=0)
    span = (corners[:, 1] - corners[:, 0]) * resolution
    usable = (span >= _SHORTEST_LOOP) & (span < 1_900_000) & (coverage[corners] > 0).all(axis=1)
    requested = round(per_mb * len(coverage) * resolution / 1e6)
    return corners[np.sort(rng.permutation(np.flatnonzero(usable))[:requested])]


def _add_loop(shape: np.ndarray, first: int, second: int, enrichment: float, sigma: float) -> None:
    radius = int(4 * sigma) + 1
    rows, columns = np.mgrid[-radius : radius + 1, -radius : radius + 1]
    bump = (enrichment - 1) * np.exp(-(rows**2 + columns**2) / (2 * sigma**2))
    rows, diagonal = rows + first, columns + second - rows - first
    inside = (rows >= 0) & (rows < len(shape)) & (diagonal >= 0) & (diagonal < shape.shape[1])
    shape[rows[inside], diagonal[inside]] *= 1 + bump[inside]

"""How often the intervals of `--uncertainty` hold what they should.

    python -m benchmarks.uncertainty [simulated] [real] [loops]

A 90% interval is the value, plus or minus 1.645 standard errors. `real` needs $HICARN_DATA.
"""

import sys

import numpy as np
from scipy.stats import nbinom, poisson

from benchmarks.common import TEST_MAPS, real_map, run_parts, show
from hicarn_jax import Enhancer, open_map
from hicarn_jax.contacts.band import Band, outer
from hicarn_jax.contacts.hidden_reads import scored_pixels
from hicarn_jax.contacts.windows import box_sums
from hicarn_jax.simulation.chromosome import Truth, decay_at, simulate_chromosome

_Z = 1.645
_WIDTH = 200
_NEAR = 20
_DEPTHS = (0.1, 0.5, 2, 8, 30, 120)
_SEED = 9001  # not one that anything was tuned on


def estimated(enhancer: Enhancer, band: Band) -> tuple[np.ndarray, np.ndarray]:
    rates, errors = enhancer.estimate(band, _WIDTH, uncertainty=True)
    assert errors is not None
    return rates, errors


def simulation(enhancer: Enhancer, depth: float) -> tuple[Truth, np.ndarray, np.ndarray]:
    rng = np.random.default_rng([_SEED, round(10 * depth)])
    truth = simulate_chromosome(5000, rng, depth=depth)
    reads = Band(rng.poisson(truth.rates.counts).astype(np.float32), 10_000)
    return truth, *estimated(enhancer, reads)


def unseen_coverage(
    rates: np.ndarray, errors: np.ndarray, unseen: np.ndarray, scale: float
) -> dict[str, float]:
    """Of reads that were sequenced `scale` times as deep as the input."""
    mean, shape = rates * scale, (rates / errors) ** 2
    covered = abs(unseen - mean) <= _Z * np.sqrt(mean + (scale * errors) ** 2)

    def exactly(below: np.ndarray, up_to: np.ndarray) -> float:
        """Whole counts overfill an interval, so one on its edge counts by its share inside."""
        inside = np.clip(up_to, 0.05, 0.95) - np.clip(below, 0.05, 0.95)
        return 100 * float(np.mean(inside / np.maximum(up_to - below, 1e-12)))

    edges = np.stack([unseen - 1, unseen])
    return {
        "Widened": 100 * float(covered.mean()),
        "By quantiles": exactly(*nbinom.cdf(edges, shape, shape / (shape + mean))),
        "Counting noise alone": exactly(*poisson.cdf(edges, mean)),
    }


def simulated() -> None:
    enhancer, rows = Enhancer(), []
    for depth in _DEPTHS:
        truth, rates, errors = simulation(enhancer, depth)
        covered = abs(rates - truth.rates.counts[:, :_WIDTH]) <= _Z * errors
        scored = scored_pixels(truth.coverage > 0, _WIDTH) & (rates > 0)
        first, second = truth.loops.T
        rows.append(
            {
                "Depth": float(depth),
                "All pixels": 100 * covered[scored].mean(),
                "Under 200 kb": 100 * covered[:, :_NEAR][scored[:, :_NEAR]].mean(),
                "Centres of loops": 100 * covered[first, second - first].mean(),
            }
        )
    show("True rates covered, %, in 50 Mb of simulated map", rows)


def real() -> None:
    enhancer, rows = Enhancer(), []
    for name in TEST_MAPS:
        chrom, width = name.rpartition("_")[2], enhancer.context_width(_WIDTH)
        deep = open_map(real_map(name)).band(chrom, _WIDTH).counts
        for ratio in (16, 100):
            shallow = open_map(real_map(name, f"down{ratio}")).band(chrom, width)
            rates, errors = estimated(enhancer, shallow)
            scored = scored_pixels(shallow.mask, _WIDTH) & (rates > 0)
            unseen = deep - shallow.counts[:, :_WIDTH]
            coverage = unseen_coverage(rates[scored], errors[scored], unseen[scored], ratio - 1)
            rows.append({"Map": name, "Reads": f"1/{ratio}", **coverage})
    show("Unseen reads covered, %", rows)


def loops() -> None:
    """Among the peaks that the model draws, do those that clear their error hold a true loop?"""
    enhancer, rows = Enhancer(), []
    for depth in (0.5, 2, 8):
        truth, rates, errors = simulation(enhancer, depth)
        expected = outer(truth.coverage, _WIDTH) * decay_at(np.arange(_WIDTH), 10_000)
        around = expected * box_sums(rates, 5) / np.maximum(box_sums(expected, 5), 1e-9)
        corners = np.unique(truth.domains[:, :2] - [0, 1], axis=0)
        corners = corners[(np.diff(corners)[:, 0] >= 12) & (np.diff(corners)[:, 0] < _WIDTH)]
        at = corners[:, 0], np.diff(corners)[:, 0]
        drawn = rates[at] > 1.3 * around[at]
        clears = rates[at] - _Z * errors[at] > around[at]
        true = (corners[:, None] == truth.loops).all(axis=2).any(axis=1)
        row: dict = {"Depth": float(depth)}
        for name, chosen in (("Clear", drawn & clears), ("Not clear", drawn & ~clears)):
            row[name] = f"{true[chosen].sum()} of {chosen.sum()}"
        rows.append(row)
    show("True loops among domain corners drawn 1.3 times their surroundings or more", rows)


if __name__ == "__main__":
    run_parts({"simulated": simulated, "real": real, "loops": loops}, sys.argv[1:])

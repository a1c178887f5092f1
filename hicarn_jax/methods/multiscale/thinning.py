"""Training pairs from one map: some of its reads are the input, and the rest the target."""

import numpy as np

from hicarn_jax.contacts.band import Band, outer, partners
from hicarn_jax.contacts.thin import thin

SHALLOWEST = 0.005
LARGEST_SHARE = 0.85
ARTEFACTS = ("hot pixels", "duplicates", "pull-down")

_USUAL_SHALLOWEST = 0.15


def draw_artefact(share: float, rng: np.random.Generator) -> str | None:
    """One of `ARTEFACTS`, for that share of calls."""
    return str(rng.choice(ARTEFACTS)) if rng.random() < share else None


def training_pair(
    band: Band,
    coverage: np.ndarray,
    rng: np.random.Generator,
    *,
    augment: bool,
    least_share: float = 0,
    artefact: str | None = None,
) -> tuple[Band, np.ndarray, np.ndarray]:
    """The input, the target, and the exposure: the target's rate over the input's.

    With `augment` the share of reads varies over the map, so that the input looks as if
    another protocol had made it. Any such split is still exact, and the target loses no depth.
    """
    deepest = LARGEST_SHARE * band.depth
    floor = SHALLOWEST if rng.random() < 0.15 else _USUAL_SHALLOWEST
    shallowest = least_share * band.depth or min(floor, deepest / 4)
    depth = np.exp(rng.uniform(np.log(shallowest), np.log(deepest)))
    share = np.full(band.counts.shape, depth / band.depth, np.float32)
    if augment:
        share *= outer(_bin_factors(coverage, rng), band.width) * _decay_factors(band.width, rng)
    if artefact == "hot pixels":
        share *= _hot_factors(share.shape, rng)
    if artefact == "pull-down":
        share *= _pull_down_factors(share.shape, rng)
    np.minimum(share, 0.92, out=share)
    kept = thin(band.counts, share, rng)
    target = band.counts - kept
    exposure = np.divide(1 - share, share, out=np.zeros_like(share), where=share > 0)
    if artefact == "duplicates":
        kept, gain = _duplicated(kept, rng)
        exposure /= gain
    return Band(kept, band.resolution), target, exposure


def _hot_factors(shape: tuple[int, ...], rng: np.random.Generator) -> np.ndarray:
    """Lone high pixels, most of them too mild for `tamed`."""
    factors = np.ones(shape, np.float32)
    places = rng.integers(factors.size, size=1 + shape[0] // 40)
    factors.flat[places] = np.exp(rng.uniform(np.log(5), np.log(100), len(places)))
    return factors


def _pull_down_factors(shape: tuple[int, ...], rng: np.random.Generator) -> np.ndarray:
    """A read is caught if either end is. From mild HiChIP to promoter capture."""
    length, width = shape
    is_bait = rng.random(length) < np.exp(rng.uniform(np.log(0.02), np.log(0.4)))
    strength = np.exp(rng.uniform(np.log(2), np.log(30)))
    pull = (1 + strength * is_bait * rng.lognormal(0, 0.4, length)).astype(np.float32)
    return (pull[:, None] + partners(pull, width)) / (2 * pull.mean())


def _duplicated(counts: np.ndarray, rng: np.random.Generator) -> tuple[np.ndarray, float]:
    """With copies of some reads, over a scatter as roughly measured; and the rates' factor."""
    copies = rng.uniform(0.03, 0.6)
    scatter = (1 + copies + copies / (1 + copies)) * rng.lognormal(0, 0.05)
    scatter = scatter if scatter > 1.15 else 1  # a small excess is not noticed
    values = (counts + rng.poisson(copies * counts)) / scatter
    return values.astype(np.float32), (1 + copies) / scatter


def _bin_factors(coverage: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    length, kind = len(coverage), rng.random()
    flattening = 1.0 if kind < 0.2 else rng.uniform(-0.3, 0.8) if kind < 0.45 else 0.0
    factors = np.maximum(coverage, 0.15) ** -flattening
    if kind > 0.75:
        factors *= rng.lognormal(0, rng.uniform(0, 0.3), length)
        factors[rng.random(length) < 0.01] *= rng.uniform(0.05, 0.5)
    if kind > 0.92:  # a change of copy number
        factors[rng.integers(length) :] *= rng.uniform(0.5, 1.8)
    if rng.random() < 0.2:
        gap = rng.integers(length)
        factors[gap : gap + rng.geometric(0.2)] = 0
    return factors.astype(np.float32)


def _decay_factors(width: int, rng: np.random.Generator) -> np.ndarray:
    factors = (np.maximum(np.arange(width), 1) / 10) ** rng.normal(0, 0.08)
    if rng.random() < 0.4:
        factors[:2] *= rng.uniform((0.1, 0.6), (1.3, 1.2))
    if rng.random() < 0.08:  # some pipelines remove the first diagonals
        factors[: rng.integers(1, 3)] = 0
    return factors.astype(np.float32)

"""Training pairs from one map: some of its reads are the input, and the rest the target."""

import numpy as np

from hicarn_jax.contacts.band import Band, outer
from hicarn_jax.contacts.thin import thin

SHALLOWEST = 0.005
LARGEST_SHARE = 0.85

_USUAL_SHALLOWEST = 0.15


def training_pair(
    band: Band,
    coverage: np.ndarray,
    rng: np.random.Generator,
    *,
    augment: bool,
    least_share: float = 0,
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
        np.minimum(share, 0.92, out=share)
    kept = thin(band.counts, share, rng)
    exposure = np.divide(1 - share, share, out=np.zeros_like(share), where=share > 0)
    return Band(kept, band.resolution), band.counts - kept, exposure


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

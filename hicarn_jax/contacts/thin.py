"""Keeps a random share of a map's reads."""

import zlib

import numpy as np

from hicarn_jax.common.errors import InputError


def thin(counts: np.ndarray, share: float | np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Keeps each read with probability `share`. Kept and dropped reads have independent noise."""
    present = counts != 0
    kept = np.zeros_like(counts)
    shares = share[present] if isinstance(share, np.ndarray) else share
    kept[present] = rng.binomial(counts[present].astype(np.int64), shares)
    return kept


def chrom_rng(seed: int, chrom: str) -> np.random.Generator:
    """A stream for one chromosome, which does not depend on what else is in the file."""
    if seed < 0:
        raise InputError(f"the seed is zero or more, not {seed}.")
    return np.random.default_rng([seed, zlib.crc32(chrom.encode())])

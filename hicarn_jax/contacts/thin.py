"""Keeps a random share of a map's reads."""

import zlib

import numpy as np

from hicarn_jax.common.errors import InputError
from hicarn_jax.common.output import PathLike
from hicarn_jax.contacts.bins import Pixels
from hicarn_jax.contacts.read import open_map
from hicarn_jax.contacts.write import create_map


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


def downsample(
    source: PathLike,
    target: PathLike,
    *,
    ratio: float,
    seed: int = 0,
    resolution: int | None = None,
) -> int:
    """Writes a map with each read kept with probability 1 / `ratio`; returns the reads kept."""
    if not 1 <= ratio < np.inf:
        raise InputError(f"the ratio is 1 or more (16 keeps one read in 16), not {ratio:g}.")
    contacts = open_map(source, resolution)
    contacts.refuse_enhanced()
    weights, total = contacts.weights(), 0

    def thinned(chunk: Pixels, rng: np.random.Generator) -> Pixels:
        nonlocal total
        kept = thin(chunk.value, 1 / ratio, rng)
        total += int(kept.sum(dtype=np.int64))
        return chunk._replace(value=kept).where(kept > 0)

    with create_map(
        target,
        contacts.bins,
        metadata={**contacts.metadata, "downsampled": {"ratio": ratio, "seed": seed}},
        balance=weights is not None,
        like=weights,
        inputs=[contacts.path],
    ) as writer:
        streams = {chrom: chrom_rng(seed, chrom) for chrom in contacts.bins.sizes}
        chunks = (
            thinned(chunk, rng)
            for chrom, rng in streams.items()
            for chunk in contacts.pixels(chrom, raw=True)
        )
        writer.write(chunks, np.int32)
    return total

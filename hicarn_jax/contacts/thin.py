"""Keeps a random share of a map's reads."""

import zlib
from collections.abc import Iterator

import numpy as np

from hicarn_jax.common.errors import InputError
from hicarn_jax.contacts.bins import Pixels
from hicarn_jax.contacts.contact_map import ContactMap, Weights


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


class ThinnedMap(ContactMap):
    """Another map as if less deeply sequenced. Each way of reading it draws its own reads."""

    def __init__(self, whole: ContactMap, share: float, seed: int) -> None:
        self._whole, self._share, self._seed = whole, share, seed
        self.path, self.bins, self.metadata = whole.path, whole.bins, whole.metadata

    def weights(self) -> Weights | None:
        return self._whole.weights()

    def _read(self, chrom: str, rows: range, width: int | None) -> Iterator[Pixels]:
        rng = chrom_rng(self._seed, f"{chrom} thinned")
        for chunk in self._whole.pixels(chrom, raw=True, width=width, rows=rows):
            near = chunk.where(chunk.column - chunk.row < width) if width else chunk
            kept = thin(near.value, self._share, rng)
            yield near._replace(value=kept).where(kept > 0)

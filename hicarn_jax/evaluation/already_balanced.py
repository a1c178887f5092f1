"""Notices when some maps hold balanced values and others raw ones, which do not compare."""

from collections.abc import Sequence

import numpy as np

from hicarn_jax.common.chroms import Chroms
from hicarn_jax.contacts.chromosomes import shared_chroms
from hicarn_jax.contacts.contact_map import ContactMap
from hicarn_jax.contacts.evidence import Evidence, Kind
from hicarn_jax.contacts.expected import BALANCING_WIDTH, Expected

_FEWEST_BINS = 20
_FLAT_COVERAGE = 0.5  # of the most uneven map's spread


def already_balanced(maps: Sequence[ContactMap], chroms: Chroms) -> list[bool]:
    """Which maps hold fractions, and cover the longest chromosome far more evenly than another."""
    shared = shared_chroms(maps, chroms, quiet=True)
    for chrom in sorted(shared, key=maps[0].bins.sizes.__getitem__, reverse=True):
        named = list(zip(maps, shared[chrom], strict=True))
        heads = [next(one.pixels(name, width=BALANCING_WIDTH), None) for one, name in named]
        if not all(head and len(head.value) for head in heads):
            continue
        pairs = zip(maps, heads, strict=True)
        if not any(head and (head.value % 1).any() and not one.enhancement for one, head in pairs):
            break
        bands = [one.band(name, BALANCING_WIDTH) for one, name in named]
        good = np.all([band.mask for band in bands], axis=0)
        if good.sum() >= _FEWEST_BINS:
            steps = [np.diff(np.log(Expected.of(band).coverage[good])) for band in bands]
            spreads = np.median(np.abs(steps), axis=1)
            return [
                spread < _FLAT_COVERAGE * spreads.max()
                and Evidence.of(band, name, one.enhancement).kind is Kind.RESCALED
                for (one, name), band, spread in zip(named, bands, spreads, strict=True)
            ]
    return [False] * len(maps)

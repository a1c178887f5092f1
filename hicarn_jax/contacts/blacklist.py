"""Regions that the user wants left out of calls."""

import dataclasses
import logging

import numpy as np
import pandas as pd

from hicarn_jax.common.chroms import plain_name
from hicarn_jax.common.errors import InputError, listing
from hicarn_jax.common.intervals import read_intervals
from hicarn_jax.common.tables import Source, label_of
from hicarn_jax.contacts.contact_map import ContactMap

_log = logging.getLogger(__name__)


@dataclasses.dataclass(frozen=True)
class Blacklist:
    """Rows of start and end, by each chromosome's plain name."""

    regions: dict[str, np.ndarray] = dataclasses.field(default_factory=dict)

    @classmethod
    def read(cls, source: Source | None, contacts: ContactMap) -> "Blacklist":
        """With no source, or one with no rows, nothing is left out."""
        if source is None:
            return cls()
        table = read_intervals(source, allow_empty=True)
        return cls(regions_on(contacts, table, label_of(source)) if len(table) else {})

    def bins(self, chrom: str, length: int, resolution: int) -> np.ndarray:
        """Which of a chromosome's first `length` bins overlap a region."""
        return overlapped_bins(self.regions.get(plain_name(chrom)), length, resolution)


def regions_on(contacts: ContactMap, table: pd.DataFrame, label: str) -> dict[str, np.ndarray]:
    """Rows of start and end by plain name, once it is clear that they can be meant for the map."""
    names = table.chrom.map({name: plain_name(name) for name in table.chrom.unique()})
    regions = {str(name): rows[["start", "end"]].to_numpy() for name, rows in table.groupby(names)}
    sizes = contacts.bins.sizes
    shared = [chrom for chrom in sizes if plain_name(chrom) in regions]
    if not shared:
        raise InputError(
            f"{label} has nothing on a chromosome of {contacts.path}: it has "
            f"{listing(table.chrom.unique(), 4)}, and the map {listing(sizes, 4)}."
        )
    if past := [chrom for chrom in shared if regions[plain_name(chrom)][:, 0].max() > sizes[chrom]]:
        _log.warning(f"{label} has rows past the end of {listing(past)}. Is it another assembly?")
    return regions


def overlapped_bins(
    regions: np.ndarray | None, length: int, resolution: int, slack: int = 0
) -> np.ndarray:
    """Which bins are within `slack` base pairs of a row of start and end."""
    if regions is None:
        return np.zeros(length, bool)
    starts = np.arange(length) * resolution - slack
    begun = np.sort(regions[:, 0]).searchsorted(starts + resolution + 2 * slack)
    return begun > np.sort(regions[:, 1]).searchsorted(starts, "right")

"""What the default callers find in a map, and in shares of its reads."""

import contextlib
import dataclasses
import logging
from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from hicarn_jax.callers.domains.calling import call_tads
from hicarn_jax.callers.loops.finding import DEFAULT_FDR, selected
from hicarn_jax.callers.loops.genome import search
from hicarn_jax.callers.loops.guide import Guide
from hicarn_jax.common.errors import InputError
from hicarn_jax.common.lengths import Length
from hicarn_jax.contacts.blacklist import Blacklist
from hicarn_jax.contacts.contact_map import ContactMap
from hicarn_jax.contacts.thin import ThinnedMap

KINDS = ["loops", "guided_loops", "boundaries"]

_SHARES = (1 / 8, 1 / 4, 1 / 2)
_SAMPLE_BINS = 25_000  # of whole chromosomes, to thin


@dataclasses.dataclass(frozen=True)
class Census:
    """`counts` has a row for each chromosome, and a column for each kind of feature."""

    counts: pd.DataFrame
    level: float  # how common loops are: 1 as usual, and 0 with none
    prior_weight: float

    @classmethod
    def of(
        cls, contacts: ContactMap, chroms: Sequence[str], max_distance: Length | None, guide: Guide
    ) -> "Census":
        counts = pd.DataFrame(0, chroms, KINDS)
        with _quietly():
            found = search(contacts, chroms, max_distance, guide, Blacklist())
            for kind, tables in (("loops", found.alone), ("guided_loops", found.guided)):
                calls = selected(list(tables.values()), DEFAULT_FDR)
                counts.loc[list(tables), kind] = list(map(len, calls))
            # Its one refusal of a map that has come this far is that of too few reads.
            with contextlib.suppress(InputError):
                parts = call_tads(contacts, chroms=chroms).calls
                counts["boundaries"] = _boundaries(parts).reindex(chroms, fill_value=0)
        return cls(counts, found.fit.level, found.fit.weight)

    def thinned(
        self, contacts: ContactMap, max_distance: Length | None, guide: Guide, seed: int
    ) -> pd.DataFrame:
        """Totals by share of the reads. A genome's are scaled up from a few chromosomes."""
        order = np.random.default_rng(seed).permutation(self.counts.index).tolist()
        lengths = np.cumsum([len(contacts.bins.spans[chrom]) for chrom in order])
        sample = order[: lengths.searchsorted(_SAMPLE_BINS) + 1]
        scale = (self.counts.sum() + 1) / (self.counts.loc[sample].sum() + 1)
        rows = {}
        for share in _SHARES:
            with contextlib.suppress(InputError):  # no chromosome has contacts enough left
                part = Census.of(ThinnedMap(contacts, share, seed), sample, max_distance, guide)
                rows[share] = part.counts.sum() * scale
        return pd.DataFrame(rows, KINDS).T.round()


def _boundaries(parts: pd.DataFrame) -> pd.Series:
    """By chromosome, the places where one of TopDom's domains gives way to another."""
    solid = parts[parts["name"] != "boundary"]
    domain = solid["name"] == "domain"
    follows = domain & domain.shift(fill_value=False) & (solid.chrom == solid.chrom.shift())
    return follows.groupby(solid.chrom).sum()


@contextlib.contextmanager
def _quietly() -> Iterator[None]:
    """The callers' remarks on weights and tracks would come again for every share."""
    logger = logging.getLogger("hicarn_jax")
    level = logger.level
    logger.setLevel(logging.ERROR)
    try:
        yield
    finally:
        logger.setLevel(level)

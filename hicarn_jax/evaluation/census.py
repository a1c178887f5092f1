"""What the default callers find in a map, and in shares of its reads."""

import contextlib
import dataclasses
import logging
from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from hicarn_jax.callers.domains.calling import call_tads
from hicarn_jax.callers.loops.field import near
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
    boundaries: dict[str, np.ndarray]  # in bins
    level: float  # how common loops are: 1 as usual, and 0 with none
    prior_weight: float

    @classmethod
    def of(
        cls, contacts: ContactMap, chroms: Sequence[str], max_distance: Length | None, guide: Guide
    ) -> "Census":
        counts, boundaries = pd.DataFrame(0, chroms, KINDS), {}
        with _quietly():
            found = search(contacts, chroms, max_distance, guide, Blacklist())
            for kind, tables in (("loops", found.alone), ("guided_loops", found.guided)):
                calls = selected(list(tables.values()), DEFAULT_FDR)
                counts.loc[list(tables), kind] = list(map(len, calls))
            # Its one refusal of a map that has come this far is that of too few reads.
            with contextlib.suppress(InputError):
                for chrom, parts in call_tads(contacts, chroms=chroms).calls.groupby("chrom"):
                    boundaries[str(chrom)] = _boundaries(parts) / contacts.bins.resolution
                    counts.loc[chrom, "boundaries"] = len(boundaries[str(chrom)])
        return cls(counts, boundaries, found.fit.level, found.fit.weight)

    def thinned(
        self, contacts: ContactMap, max_distance: Length | None, guide: Guide, seed: int
    ) -> pd.DataFrame:
        """Totals by share of the reads. A genome's are scaled up from a few chromosomes.

        `boundaries_kept` is the share of the whole map's that are still found.
        """
        order = np.random.default_rng(seed).permutation(self.counts.index).tolist()
        lengths = np.cumsum([len(contacts.bins.spans[chrom]) for chrom in order])
        sample = order[: lengths.searchsorted(_SAMPLE_BINS) + 1]
        scale = (self.counts.sum() + 1) / (self.counts.loc[sample].sum() + 1)
        rows = []
        for share in _SHARES:
            with contextlib.suppress(InputError):  # no chromosome has contacts enough left
                part = Census.of(ThinnedMap(contacts, share, seed), sample, max_distance, guide)
                totals = (part.counts.sum() * scale).round().astype(int)
                rows.append([share, *totals, self._kept(part)])
        return pd.DataFrame(rows, columns=["reads_factor", *KINDS, "boundaries_kept"])

    def _kept(self, part: "Census") -> float:
        own, theirs, none = self.boundaries, part.boundaries, np.zeros(0)
        kept = np.concatenate(
            [
                near(own.get(c, none)[:, None], theirs.get(c, none)[:, None])
                for c in part.counts.index
            ]
        )
        return float(kept.mean()) if len(kept) else np.nan


def _boundaries(parts: pd.DataFrame) -> np.ndarray:
    """The places on a chromosome where one of TopDom's domains gives way to another."""
    solid = parts[parts["name"] != "boundary"]
    domain = (solid["name"] == "domain").to_numpy()
    return ((solid.end.to_numpy()[:-1] + solid.start.to_numpy()[1:]) / 2)[domain[:-1] & domain[1:]]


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

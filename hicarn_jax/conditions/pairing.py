"""Compares one chromosome of two raw maps at one depth, and likewise splits of their reads."""

import dataclasses
import functools

import numpy as np

from hicarn_jax.callers.loops.field import anchors
from hicarn_jax.conditions.differences import Differences, differences
from hicarn_jax.contacts.band import Band
from hicarn_jax.contacts.bins import Bins
from hicarn_jax.contacts.expected import Expected
from hicarn_jax.contacts.frames import bedpe, intervals
from hicarn_jax.contacts.hidden_reads import scored_pixels
from hicarn_jax.contacts.region import Excerpt
from hicarn_jax.contacts.thin import chrom_rng, thin
from hicarn_jax.inference.enhancer import Enhancer
from hicarn_jax.methods.base import MIN_BINS

_PICTURE_MARGIN = 30  # bins


@dataclasses.dataclass(frozen=True)
class ChromosomeChanges:
    observed: Differences
    by_chance: list[Differences]
    depths: list[float]  # of A, of B, and matched
    bins: int
    excerpts: dict[str, tuple[float, Excerpt]]  # of each kind's largest score


@dataclasses.dataclass(frozen=True)
class Pairing:
    """What is the same for every chromosome. Widths and `window` are in bins."""

    enhancer: Enhancer
    bins: Bins
    labels: list[str]
    width: int
    enhanced_width: int
    window: int
    splits: int
    seed: int

    def compare(self, chrom: str, bands: list[Band]) -> ChromosomeChanges | None:
        shared = bands[0].mask & bands[1].mask
        if shared.sum() < MIN_BINS:
            return None
        first, stop = Band(shared[:, None], self.bins.resolution).covered
        whole, rng = (
            [one.crop(first, stop) for one in bands],
            chrom_rng(self.seed, f"{chrom} compare"),
        )
        scored = scored_pixels(shared[first:stop], whole[0].width)
        reads = [float(one.counts.sum(where=scored, dtype=np.float64)) for one in whole]
        if not min(reads):
            return None
        # Each chromosome on its own, as the two may differ in copy number.
        a, b = (
            thin(one.counts, min(reads) / own, rng) for one, own in zip(whole, reads, strict=True)
        )
        matched = [Band(counts, self.bins.resolution) for counts in (a, b)]
        if not all(map(self.enhancer.can_enhance, matched)):
            return None
        good = np.logical_and(*(Expected.of(one).well_covered for one in matched))
        measure = functools.partial(differences, good=good, width=self.width, window=self.window)
        enhanced, pooled = self._enhanced(a, b), a + b
        halves = (thin(pooled, 0.5, rng) for _ in range(self.splits))
        by_chance = [measure(self._enhanced(half, pooled - half)) for half in halves]
        found = measure(enhanced)
        return ChromosomeChanges(
            self._placed(found, chrom, first),
            by_chance,
            [one.depth for one in (*whole, matched[0])],
            int(shared.sum()),
            self._excerpts(found, chrom, first, enhanced),
        )

    def _enhanced(self, first: np.ndarray, second: np.ndarray) -> tuple[Band, Band]:
        a, b = (Band(counts, self.bins.resolution) for counts in (first, second))
        return self.enhancer(a, self.enhanced_width), self.enhancer(b, self.enhanced_width)

    def _placed(self, found: Differences, chrom: str, first: int) -> Differences:
        at = found.boundaries.bin.to_numpy() + first
        places = (
            bedpe(self.bins, chrom, anchors(found.loops) + first),
            intervals(self.bins, chrom, at, at + 1),
        )
        return Differences(
            *(
                place.join(table.loc[:, "a":].reset_index(drop=True))
                for place, table in zip(places, found, strict=True)
            )
        )

    def _excerpts(
        self, found: Differences, chrom: str, first: int, enhanced: tuple[Band, Band]
    ) -> dict[str, tuple[float, Excerpt]]:
        excerpts, bands = {}, dict(zip(self.labels, enhanced, strict=True))
        for kind, table in found._asdict().items():
            if len(table):
                top = table.iloc[table.score.abs().argmax()]
                ends = top.filter(like="bin").astype(int)
                margin = _PICTURE_MARGIN + self.window * (kind == "boundaries")
                rows = range(ends.min() - margin, ends.max() + margin + 1)
                excerpts[kind] = abs(top.score), Excerpt.at(chrom, first, bands, rows)
        return excerpts

"""Tries enhancement on a map's own hidden reads, for those who have no deep map."""

import dataclasses
import math

import numpy as np

from hicarn_jax.contacts.band import Band
from hicarn_jax.contacts.hidden_reads import (
    FIRST_DIAGONAL,
    block_sums,
    hidden_deviance,
    scored_pixels,
    split_reads,
)
from hicarn_jax.evaluation.gain import PREDICTORS, Tally
from hicarn_jax.evaluation.smoother import best_sigmas, smooth
from hicarn_jax.inference.enhancer import Enhancer

_RANGE_EDGES = (100_000, 500_000)
_ENOUGH_BINS = 150_000  # a smaller map is split several times, for a steadier figure
_MOST_SPLITS = 5


@dataclasses.dataclass(frozen=True)
class Trial:
    """`ranges` are the edges, in bins, of the separations that are scored apart."""

    enhancer: Enhancer
    ranges: np.ndarray
    holdout: float
    splits: int
    scatter: float

    @classmethod
    def plan(
        cls,
        enhancer: Enhancer,
        width: int,
        resolution: int,
        bins: int,
        holdout: float,
        scatter: float,
    ) -> "Trial":
        edges = {min(max(edge // resolution, FIRST_DIAGONAL), width) for edge in _RANGE_EDGES}
        splits = min(math.ceil(_ENOUGH_BINS / bins), _MOST_SPLITS, int(1 / holdout))
        return cls(
            enhancer, np.array(sorted({FIRST_DIAGONAL, *edges, width})), holdout, splits, scatter
        )

    def run(self, band: Band, rng: np.random.Generator) -> tuple[Tally, dict[str, Band]] | None:
        """The errors, and what each predictor made of the last split. None for too few reads."""
        width, holdout = int(self.ranges[-1]), self.holdout
        scored = scored_pixels(band.mask, width)
        unused, tallies, sigmas = band, [], None
        for split in range(self.splits):
            # No read is hidden twice.
            share = min(holdout / (1 - split * holdout), 1)
            hidden, unused = split_reads(unused, share, rng, self.scatter)
            seen = Band((band.counts - hidden.counts) / self.scatter, band.resolution)
            if not self.enhancer.can_enhance(seen):
                return None
            raw = Band(seen.counts[:, :width], band.resolution)
            sigmas = sigmas or best_sigmas(raw)
            predictions = raw, smooth(raw, sigmas), self.enhancer(seen, width, 1)
            maps = dict(zip(PREDICTORS, predictions, strict=True))
            reads = hidden.counts[:, :width] / self.scatter
            tallies.append(_tally(maps, reads, scored, self.ranges, holdout))
        return Tally.mean(tallies), maps


def _tally(
    maps: dict[str, Band],
    hidden: np.ndarray,
    scored: np.ndarray,
    ranges: np.ndarray,
    holdout: float,
) -> Tally:
    def sums(values: np.ndarray) -> np.ndarray:
        return block_sums(np.add.reduceat(values * scored, ranges[:-1], axis=1))

    scale = holdout / (1 - holdout)
    # The held-out reads' own Poisson variance is taken off, which leaves the predictor's error.
    target, its_noise = hidden / scale, sums(hidden) / scale**2
    noise = sums(maps["raw"].counts + hidden) * (1 - holdout)
    errors = [
        noise if name == "raw" else sums((band.counts - target) ** 2) - its_noise
        for name, band in maps.items()
    ]
    deviances = [sums(hidden_deviance(hidden, band.counts, holdout)) for band in maps.values()]
    return Tally(sums(np.float32(1) * scored), np.stack(errors, -1), np.stack(deviances, -1))

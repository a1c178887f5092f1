"""One chromosome's possible loops, each with the networks' log odds."""

import dataclasses
from collections.abc import Callable

import numpy as np
import pandas as pd

from hicarn_jax.callers.loops.company import LEAST_LOG_ODDS, company, contenders
from hicarn_jax.callers.loops.describing import described
from hicarn_jax.callers.loops.features import GENERAL
from hicarn_jax.callers.loops.field import LoopField, anchors
from hicarn_jax.callers.loops.guide import PriorBand
from hicarn_jax.callers.loops.network import output, outputs, shipped
from hicarn_jax.callers.loops.prior import Pairs

# Neither a domain's corner nor counting noise gives such a dot, however rare loops are in a map.
_PLAIN_ENRICHMENT, _PLAIN_Z = 1.6, 7.0
# In pooled single nuclei, one cell's contact looks like a loop. Only its count tells them apart.
_BLOTCH_Z, _ODDS_PER_Z = 5.0, 2.0

Block = tuple[np.ndarray, np.ndarray, np.ndarray]  # pixels, log odds and features


@dataclasses.dataclass(frozen=True)
class Candidates:
    """Tables as from `LoopField.measure`, with `odds`: from the reads alone, and with peaks.

    A map's level lowers a row's odds no further than its `least_shift`.
    `alone` also has each row's `vote` on the map's level, and the peaks' `favour` for its place.
    Pixels within `radius` bins of each other are one loop.
    """

    alone: pd.DataFrame
    guided: pd.DataFrame | None
    radius: int

    def without(self, bins: np.ndarray) -> "Candidates":
        """Less those that have an anchor in one of the bins that are true."""
        return self._each(lambda one: one[~bins[anchors(one)].any(axis=1)].reset_index(drop=True))

    def moved(self, bins: int) -> "Candidates":
        return self._each(lambda one: one.assign(bin1=one.bin1 + bins, bin2=one.bin2 + bins))

    def _each(self, change: Callable[[pd.DataFrame], pd.DataFrame]) -> "Candidates":
        guided = None if self.guided is None else change(self.guided)
        return Candidates(change(self.alone), guided, self.radius)


def candidates(field: LoopField, width: int, pairs: Pairs | None = None) -> Candidates:
    """Those under `width` bins long. `pairs`, from a `Guide`, count from the field's first bin."""
    prior = pairs and PriorBand(pairs, len(field.good), field.separations(width), field.resolution)
    alone, guided = [], []
    for pixels, summits, inputs in described(field, width, prior.hopeful if prior else None):
        block = _scored(field, "dots", pixels[summits], inputs[summits])
        alone.append(block if field.denoised else _placed(field, width, *block))
        if prior:
            guided.append(
                _scored(field, "guided_dots", pixels, np.hstack([inputs, prior.features(pixels)]))
            )
    table, inputs = _in_company(field, "company", alone)
    table["vote"] = output(shipped(f"{_kind(field)}_level"), inputs)
    table["favour"] = prior.favour(anchors(table)) if prior else 1.0
    with_peaks = _in_company(field, "guided_company", guided)[0] if prior else None
    return Candidates(table, with_peaks, field.shape.peak)


def _kind(field: LoopField) -> str:
    return "denoised" if field.denoised else "reads"


def _scored(field: LoopField, network: str, pixels: np.ndarray, inputs: np.ndarray) -> Block:
    odds = output(shipped(f"{_kind(field)}_{network}"), inputs)
    if field.denoised:
        # Past its enhanced diagonals, a map has its reads.
        raw = np.diff(pixels)[:, 0] >= field.denoised
        odds[raw] = output(shipped(f"reads_{network}"), inputs[raw])
    kept = odds > LEAST_LOG_ODDS
    return pixels[kept], odds[kept], inputs[kept]


def _placed(
    field: LoopField, width: int, pixels: np.ndarray, odds: np.ndarray, inputs: np.ndarray
) -> Block:
    """Noise moves a summit off its loop, and the corner and stripes around it say which way."""
    moved = pixels + np.rint(outputs(shipped("reads_place"), inputs)).astype(int)
    moved = np.clip(moved, 0, len(field.good) - 1)
    allowed = field.good[moved].all(axis=1) & np.isin(
        np.diff(moved)[:, 0], field.separations(width)
    )
    return np.where(allowed[:, None], moved, pixels), odds, inputs


def _in_company(
    field: LoopField, network: str, blocks: list[Block]
) -> tuple[pd.DataFrame, np.ndarray]:
    """The contenders with their final odds, and all their features."""
    pixels, odds, inputs = map(np.concatenate, zip(*blocks, strict=True))
    kept = contenders(pixels, odds, field.shape.peak)
    together = company(pixels[kept], odds[kept], inputs[kept, GENERAL])
    odds = output(shipped(f"{_kind(field)}_{network}"), together)
    table = field.measure(pixels[kept])
    if field.blotchy:
        odds = np.minimum(odds, _ODDS_PER_Z * (table.z.to_numpy() - _BLOTCH_Z))
    plain = (table.enrichment > _PLAIN_ENRICHMENT) & (field.clumping == 1)
    least_shift = np.where(plain, np.minimum(table.z - _PLAIN_Z, 0), -np.inf)
    return table.assign(odds=odds, least_shift=least_shift), np.hstack([inputs[kept], together])

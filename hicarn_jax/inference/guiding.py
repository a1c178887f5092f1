"""Corrects an enhanced band where ChIP-seq peaks say more of a loop than the reads alone did."""

import functools
from typing import Any

import numpy as np

from hicarn_jax.callers.loops.genome import weight_of
from hicarn_jax.callers.loops.guide import Guide, PriorBand
from hicarn_jax.callers.loops.network import output, shipped
from hicarn_jax.callers.loops.prior import SITE_SIZE, Pairs
from hicarn_jax.callers.loops.sums import RectangleSums
from hicarn_jax.common.tables import Source, label_of
from hicarn_jax.common.tracks.files import Tracks, replicates_of
from hicarn_jax.contacts.band import Band
from hicarn_jax.contacts.coarsening import coarser_band
from hicarn_jax.contacts.contact_map import ContactMap
from hicarn_jax.contacts.decay import calibrated
from hicarn_jax.contacts.expected import Expected
from hicarn_jax.contacts.hot_pixels import tamed
from hicarn_jax.methods.base import Estimate

_FIRST_DIAGONAL = 3
_EDGES = np.array([-9, -4, -1, 0, 1, 2, 5, 10])  # of a grid of cells around a pixel
_PIXELS_AT_ONCE = 1 << 13
_MOST_LOG_GAIN = 1.5


class Guidance:
    """One map's tracks, and how far its reads agree with them."""

    def __init__(
        self, tracks: Tracks, motifs: Source | None, contacts: ContactMap, chroms: list[str]
    ) -> None:
        self._files = [file for own in replicates_of(tracks).values() for file in own]
        self._motifs, self._contacts, self._chroms = motifs, contacts, chroms
        self._guide = Guide.read(self._files, motifs, contacts)

    @functools.cached_property
    def _weight(self) -> float:
        return weight_of(self._guide, self._contacts, self._chroms) if self._guide else 0.0

    @property
    def provenance(self) -> dict[str, Any]:
        """Its fields of an `Enhancement`."""
        return {
            "tracks": tuple(f"{file.track}={label_of(file.source)}" for file in self._files),
            "motifs": None if self._motifs is None else label_of(self._motifs),
            "prior_weight": self._weight if self._files else None,
        }

    def corrected(self, chrom: str, estimate: Estimate, reads: Band, scatter: float) -> Estimate:
        pairs = self._guide.pairs(chrom) if self._weight else None
        return guided(estimate, reads, scatter, pairs, self._weight) if pairs else estimate


def guided(
    estimate: Estimate, reads: Band, scatter: float, pairs: Pairs, weight: float
) -> Estimate:
    """`estimate` is of `reads`. `weight` is the peaks', from 0 to 1.

    Bins finer than the peaks' sites share the correction of the site that they lie in.
    """
    rates, errors = estimate
    size, width = reads.resolution, rates.shape[1]
    factor = max(round(SITE_SIZE / size), 1)
    bands = [tamed(Band(counts[:, :width] / scatter, size)) for counts in (reads.counts, rates)]
    if factor > 1:
        bands = [coarser_band(band, factor) for band in bands]
    if bands[0].width <= _FIRST_DIAGONAL:
        return estimate
    near = NearPeaks(bands[0], bands[1], pairs)
    gains, spreads = np.ones_like(bands[1].counts), np.zeros_like(bands[1].counts)
    for pixels in np.array_split(near.pixels, 1 + len(near.pixels) // _PIXELS_AT_ONCE):
        inputs, at = near.features(pixels), (pixels[:, 0], pixels[:, 1] - pixels[:, 0])
        logs = np.clip(output(shipped("gain"), inputs), -_MOST_LOG_GAIN, _MOST_LOG_GAIN)
        gains[at] = 1 + weight * np.expm1(logs)
        spreads[at] = weight * np.exp(np.minimum(output(shipped("spread"), inputs), 0))
    if factor > 1:
        gains, spreads = (
            _in_finer_bins(gains, factor, rates.shape, 1),
            _in_finer_bins(spreads, factor, rates.shape, 0),
        )
    # What loops gain, their separation's other pixels give up: the reads stay as many.
    corrected = calibrated(rates * gains, rates)
    if errors is None:
        return Estimate(corrected, None)
    return Estimate(corrected, np.maximum(errors * gains, spreads * corrected))


class NearPeaks:
    """The `pixels` at which peaks give a loop a chance, as rows of two bins, and their features."""

    def __init__(self, reads: Band, rates: Band, pairs: Pairs) -> None:
        self._prior = PriorBand(
            pairs, len(rates), range(_FIRST_DIAGONAL, rates.width), rates.resolution
        )
        self._shape = RectangleSums(rates.counts, Expected.of(rates).pixels())
        self._fit = RectangleSums(reads.counts, rates.counts)
        self._coarseness = np.log(np.clip(rates.resolution / SITE_SIZE, 1, 5))
        first, second = self._prior.touched().T
        self.pixels = np.column_stack([first, second])[rates.counts[first, second - first] > 0]

    def features(self, pixels: np.ndarray) -> np.ndarray:
        """The peaks' expectation, the estimate's shape, and where the reads depart from it."""
        (rates, expected), (reads, fitted) = (
            sums.around(pixels, edges).reshape(2, len(pixels), (len(edges) - 1) ** 2)
            for sums, edges in ((self._shape, _EDGES), (self._fit, _EDGES[1:-1]))
        )
        own = rates[:, [rates.shape[1] // 2]]
        level = np.log((own + 1e-4) / (expected[:, [rates.shape[1] // 2]] + 1e-4))
        shape = np.where(expected > 1e-3, np.log((rates + 1e-4) / (expected + 1e-4)) - level, 0)
        columns = [
            self._prior.features(pixels),
            level,
            np.clip(shape, -2, 2),
            np.log((reads + 2) / (fitted + 2)),
            np.log(np.clip(own, 0.003, 300)),
            np.log(np.diff(pixels)),
            np.full_like(own, self._coarseness),
        ]
        return np.hstack(columns, dtype=np.float32)


def _in_finer_bins(
    coarse: np.ndarray, factor: int, shape: tuple[int, ...], beyond: float
) -> np.ndarray:
    padded = np.pad(coarse, ((0, 0), (0, 2)), constant_values=beyond)
    rows = np.arange(shape[0])[:, None]
    return padded[rows // factor, (rows % factor + np.arange(shape[1])) // factor]

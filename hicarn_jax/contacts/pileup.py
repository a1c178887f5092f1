"""Observed and expected contacts around features: piled up, and summed for each feature."""

import dataclasses
from collections.abc import Sequence

import numpy as np
from numpy.lib.stride_tricks import as_strided, sliding_window_view

from hicarn_jax.common.arrays import ratio
from hicarn_jax.contacts.band import Band
from hicarn_jax.contacts.expected import Expected

_FIRST_DIAGONAL = 2  # those before it are mostly unligated ends
_LOOP_RADIUS = 10_000
_LOOP_FLANK = 100_000
_FEWEST_FLANK_BINS = 4
_SNIPPET_PIXELS = 1 << 18  # at once, so that they stay in the cache


@dataclasses.dataclass(frozen=True)
class Stencil:
    """The parts of the square around a feature: `masks` has the centre, and then its flanks."""

    kind: str
    masks: np.ndarray

    @classmethod
    def of_loops(cls, resolution: int) -> "Stencil":
        """The pixels within 10 kb of the loop's, and a ring that reaches 100 kb."""
        centre = round(_LOOP_RADIUS / resolution)
        radius = max(round(_LOOP_FLANK / resolution), _FEWEST_FLANK_BINS)
        steps = np.abs(np.arange(-radius, radius + 1))
        away = np.maximum.outer(steps, steps)
        return cls("loops", np.stack([away <= centre, away > max(3 * centre, 1)]))

    @classmethod
    def of_boundaries(cls, window: int) -> "Stencil":
        """The insulation score's square of `window` bins, and the same square wholly on each side.

        All three hold the same separations, so that distance decay cancels.
        """
        steps = np.arange(-2 * window, 2 * window + 1)

        def square(at: int) -> np.ndarray:
            before, after = at - steps, steps - at
            return np.outer((before > 0) & (before <= window), (after > 0) & (after <= window))

        return cls("boundaries", np.stack([square(0), square(-window), square(window)]))

    @property
    def sign(self) -> int:
        """A loop is richer than its flanks, and a boundary poorer."""
        return 1 if self.kind == "loops" else -1

    @property
    def radius(self) -> int:
        return self.masks.shape[1] // 2

    def enrichment(self, levels: np.ndarray) -> np.ndarray:
        """From the level of each part, on the last axis. A stronger feature has a higher one."""
        centre, flanks = levels[..., 0], geometric_mean(levels[..., 1:])
        return ratio(centre, flanks, np.nan) if self.sign > 0 else ratio(flanks, centre, np.nan)


@dataclasses.dataclass(frozen=True)
class Pileup:
    """`image` sums observed over expected across features, and `piled` counts what it sums.

    The others are sums over each part of the stencil, by feature and part: of reads, of expected
    reads, of observed over expected, and of the pixels that are not masked.
    """

    stencil: Stencil
    image: np.ndarray
    piled: np.ndarray
    reads: np.ndarray
    expected: np.ndarray
    ratios: np.ndarray
    pixels: np.ndarray

    @classmethod
    def joined(cls, parts: Sequence["Pileup"]) -> "Pileup":
        """Of one map's chromosomes."""
        images = np.sum([(part.image, part.piled) for part in parts], axis=0)
        sums = [(part.reads, part.expected, part.ratios, part.pixels) for part in parts]
        return cls(parts[0].stencil, *images, *np.concatenate(sums, axis=1))

    @property
    def mean(self) -> np.ndarray:
        """The mean of observed over expected. It is NaN where no feature has a pixel."""
        mean = ratio(self.image, self.piled, np.nan)
        return np.fmax(mean, mean.T) if self.stencil.sign < 0 else mean

    @property
    def enrichment(self) -> float:
        return float(self.stencil.enrichment(ratio(self.ratios.sum(0), self.pixels.sum(0), np.nan)))


def pile_up(
    band: Band, expected: Expected, anchors: np.ndarray, stencil: Stencil, good: np.ndarray
) -> Pileup:
    """`anchors` are rows of two bins, under the band's width apart; a boundary's are the same.

    Pixels outside the band, on its first two diagonals, or not between `good` bins are masked.
    """
    radius, width = stencil.radius, band.width
    side = 2 * radius + 1
    flat = np.pad(band.counts.astype(np.float32, copy=False).ravel(), radius * width)
    # A step down the matrix is a step of one item fewer than a row of the band.
    strides = np.array([1, width - 1, 1]) * flat.itemsize
    squares = as_strided(flat, (band.counts.size, side, side), strides, writeable=False)
    covered = (expected.coverage if expected.within is None else expected.within) * good
    coverage = sliding_window_view(np.pad(covered.astype(np.float32), radius), side)
    decay = expected.decay[:width].astype(np.float32) * (np.arange(width) >= _FIRST_DIAGONAL)
    along = sliding_window_view(np.pad(decay, 2 * radius), side)
    decays = sliding_window_view(along, side, axis=0)[:, ::-1]
    masks = stencil.masks.reshape(-1, side * side).T.astype(np.float32)
    images, sums = np.zeros((2, side, side)), np.zeros((4, len(anchors), masks.shape[1]))
    step = max(_SNIPPET_PIXELS // side**2, 1)
    for start in range(0, len(anchors), step):
        row, column = anchors[start : start + step].T
        rates = decays[column - row] * coverage[row][:, :, None] * coverage[column][:, None]
        if pull_down := expected.pull_down:
            classes = sliding_window_view(np.pad(pull_down.classes, radius), side)
            rates *= pull_down.table[classes[row][:, :, None], classes[column][:, None]]
        known = (rates > 0).astype(np.float32)
        reads = squares[row * width + column - row] * known
        ratios = reads / (rates + (1 - known))
        images += ratios.sum(axis=0), known.sum(axis=0)
        for total, values in zip(sums, (reads, rates, ratios, known), strict=True):
            total[start : start + step] = values.reshape(len(row), -1) @ masks
    return Pileup(stencil, *images, *sums)


def geometric_mean(values: np.ndarray) -> np.ndarray:
    """Over the last axis. Of two flanks, it is what uneven coverage alone would put across them."""
    return values.prod(axis=-1) ** (1 / values.shape[-1])

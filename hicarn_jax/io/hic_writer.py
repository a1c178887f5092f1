"""Writes a map and its coarser resolutions as one .hic file, a few rows at a time."""

import itertools
import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np

from hicarn_jax import __version__
from hicarn_jax.contacts.bins import Bins, Pixels
from hicarn_jax.contacts.contact_map import ContactMap, Weights
from hicarn_jax.io import hic_layout
from hicarn_jax.io.hic_layout import BLOCK_BINS, Expected, Zoom
from hicarn_jax.io.hic_reader import METADATA_ATTRIBUTE

_NORM_NAME = "SCALE"  # what Juicebox shows as "Balanced"
_OVERVIEW_BINS = 500

# Chromosomes count from 1: number 0 is the whole genome, in kilobases, for Juicebox's first view.
Matrices = dict[tuple[int, int], list[Zoom]]


def write_hic(
    path: Path,
    levels: Sequence[ContactMap],
    metadata: Mapping[str, Any],
    weights: Mapping[int, Weights],
) -> None:
    """`levels` are one map from coarse to fine, and `weights` are by resolution."""
    bins = levels[0].bins
    kilobases = max(sum(bins.sizes.values()) // 1000, 1)
    about = (
        bins.assembly,
        {"software": f"hicarn-jax {__version__}", METADATA_ATTRIBUTE: json.dumps(metadata)},
        [("All", kilobases), *bins.sizes.items()],
        [level.bins.resolution for level in levels],
    )
    matrices: Matrices = {}
    raw = [_Decay(level.bins, None) for level in levels]
    grids = {level.bins.resolution: level.bins for level in levels}
    balanced = {size: _Decay(grids[size], own) for size, own in weights.items()}
    with path.open("wb") as file:
        file.write(hic_layout.header(*about))
        matrices[0, 0] = [_write_overview(file, levels, kilobases)]
        for level, decay in zip(levels, raw, strict=True):
            decays = [decay, balanced[level.bins.resolution]] if weights else [decay]
            _write_level(file, level, matrices, decays)
        footer = hic_layout.write_footer(
            file,
            matrices,
            [decay.expected() for decay in raw],
            _NORM_NAME,
            [decay.expected() for decay in balanced.values()],
            {
                (number, resolution): divisors
                for resolution, decay in balanced.items()
                for number, divisors in decay.divisors.items()
            },
        )
        file.seek(0)
        file.write(hic_layout.header(*about, footer))


class _Decay:
    """Juicer's expected values, and its divisors, which keep each chromosome's total."""

    def __init__(self, bins: Bins, weights: Weights | None) -> None:
        self._bins, self._spans = bins, dict(enumerate(bins.spans.values(), 1))
        self._factors = np.nan_to_num(weights.values) if weights else None
        self._sums = np.zeros(max(len(span) for span in self._spans.values()))
        self._own_sums, self._own_total = np.zeros_like(self._sums), 0.0
        self._totals: dict[int, float] = {}
        self.divisors: dict[int, np.ndarray] = {}

    def add(self, cis: Pixels) -> None:
        row, column, value = cis
        product = 1 if self._factors is None else self._factors[row] * self._factors[column]
        sums = np.bincount(column - row, value * product)
        self._own_sums[: len(sums)] += sums
        self._own_total += float(np.sum(value, dtype=np.float64, where=product > 0))

    def end_chromosome(self, number: int) -> None:
        span = self._spans[number]
        own = self._own_sums[: len(span)]
        gain = self._own_total / own.sum() if self._own_total else 1.0
        if self._factors is not None:
            factors = self._factors[span.start : span.stop] * np.sqrt(gain)
            self.divisors[number] = 1 / np.where(factors > 0, factors, np.nan)
        self._sums[: len(span)] += own * gain
        self._totals[number], self._own_total, own[:] = self._own_total, 0.0, 0

    def expected(self) -> Expected:
        pixels = {n: np.arange(len(self._spans[n]), 0, -1) for n, t in self._totals.items() if t}
        pairs = np.zeros_like(self._sums)
        for own in pixels.values():
            pairs[: len(own)] += own
        means = self._sums / np.maximum(pairs, 1)
        scales = {n: float(means[: len(own)] @ own) / self._totals[n] for n, own in pixels.items()}
        return Expected(self._bins.resolution, means, scales)


def _write_level(
    file: BinaryIO, level: ContactMap, matrices: Matrices, decays: Sequence[_Decay]
) -> None:
    bins, spans = level.bins, list(level.bins.spans.values())
    starts = np.array([span.start for span in spans], np.int32)

    def write_finished(number: int, parts: list[Pixels], rows_read: float) -> Pixels:
        """Writes the blocks that later rows cannot add to, and returns the other pixels."""
        pixels = Pixels(*(np.concatenate(field) for field in zip(*parts, strict=True)))
        partner = bins.chrom_of_bin[pixels.column]
        local = Pixels(pixels.row - starts[number], pixels.column - starts[partner], pixels.value)
        across, along = hic_layout.block_places(local.row, local.column, partner == number)
        finished = (along + 1) * BLOCK_BINS <= rows_read
        order = np.flatnonzero(finished)
        # By block, and within it by column. The sort is stable, so rows stay in order.
        depth = np.where(partner == number, across, 0)
        order = order[np.argsort((depth << 56 | along << 32 | pixels.column)[order], kind="stable")]
        keys = np.stack([partner[order], across[order], along[order]])
        edges = np.flatnonzero(np.diff(keys, prepend=-1, append=-1).any(axis=0))
        for first, stop in itertools.pairwise(edges):
            other, block_row, block_column = keys[:, first].tolist()
            zooms = matrices.setdefault((number + 1, other + 1), [])
            if not zooms or zooms[-1].resolution != bins.resolution:
                longer = max(len(spans[number]), len(spans[other]))
                zooms.append(Zoom(bins.resolution, longer // BLOCK_BINS + 1))
            block = block_row * zooms[-1].columns + block_column
            hic_layout.write_block(file, zooms[-1], block, local.where(order[first:stop]))
        return pixels.where(~finished)

    for number, (chrom, span) in enumerate(bins.spans.items()):
        waiting: list[Pixels] = []
        for chunk in (chunk for chunk in level.pixels(chrom) if len(chunk.row)):
            for decay in decays:
                decay.add(chunk.where(chunk.column < span.stop))
            waiting = [write_finished(number, [*waiting, chunk], chunk.row[-1] + 1 - span.start)]
        if waiting:
            write_finished(number, waiting, np.inf)
        for decay in decays:
            decay.end_chromosome(number + 1)


def _write_overview(file: BinaryIO, levels: Sequence[ContactMap], kilobases: int) -> Zoom:
    size = -(-kilobases // _OVERVIEW_BINS)
    level = next((one for one in levels if one.bins.resolution <= 1000 * size), levels[-1])
    bins, side = level.bins, _OVERVIEW_BINS + 1
    offsets = itertools.accumulate(bins.sizes.values(), initial=0)
    positions = [
        offset + bins.resolution * np.arange(len(span))
        for offset, span in zip(offsets, bins.spans.values(), strict=False)
    ]
    cells, sums = np.concatenate(positions) // (1000 * size), np.zeros(side * side)
    for chrom in bins.sizes:
        for row, column, value in level.pixels(chrom):
            np.add.at(sums, cells[column] * side + cells[row], value.astype(float))
    filled, zoom = np.flatnonzero(sums), Zoom(size, 1)
    hic_layout.write_block(file, zoom, 0, Pixels(filled % side, filled // side, sums[filled]))
    return zoom

"""Writes a map and its coarser resolutions as one .hic file, a few rows at a time."""

import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np

from hicarn_jax.common.version import __version__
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
                for number, divisors in enumerate(decay.divisors(), 1)
            },
        )
        file.seek(0)
        file.write(hic_layout.header(*about, footer))


class _Decay:
    """Juicer's expected values, and its divisors, which keep each chromosome's total."""

    def __init__(self, bins: Bins, weights: Weights | None) -> None:
        self._bins = bins
        self._factors = np.nan_to_num(weights.values) if weights else np.ones(len(bins))
        # For each chromosome and separation, laid out as the bins are.
        self._raw, self._balanced = np.zeros((2, len(bins)))

    def add(self, cis: Pixels) -> None:
        row, column, value = cis
        product, place = self._factors[row] * self._factors[column], column - self._bins.places[row]
        np.add.at(self._raw, place, np.where(product > 0, value.astype(float), 0))
        np.add.at(self._balanced, place, value * product)

    def divisors(self) -> list[np.ndarray]:
        factors = self._factors * np.sqrt(self._gains())
        return np.split(1 / np.where(factors > 0, factors, np.nan), self._bins.firsts[1:])

    def expected(self) -> Expected:
        chrom, separation = self._bins.chrom_of_bin, self._bins.places
        totals = np.bincount(chrom, self._raw)
        pixels = (np.bincount(chrom)[chrom] - separation) * (totals > 0)[chrom]
        sums = np.bincount(separation, self._balanced * self._gains())
        means = sums / np.maximum(np.bincount(separation, pixels), 1)
        wholes = np.bincount(chrom, means[separation] * pixels)
        scales = {n + 1: wholes[n] / totals[n] for n in np.flatnonzero(totals).tolist()}
        return Expected(self._bins.resolution, means, scales)

    def _gains(self) -> np.ndarray:
        chrom = self._bins.chrom_of_bin
        raw, balanced = np.bincount(chrom, self._raw), np.bincount(chrom, self._balanced)
        return np.divide(raw, balanced, out=np.ones(len(raw)), where=raw > 0)[chrom]


def _write_level(
    file: BinaryIO, level: ContactMap, matrices: Matrices, decays: Sequence[_Decay]
) -> None:
    bins, lengths = level.bins, np.bincount(level.bins.chrom_of_bin).tolist()

    def home(own: int, partner: int, across: int, along: int) -> tuple[Zoom, int]:
        zooms = matrices.setdefault((own + 1, partner + 1), [])
        if not zooms or zooms[-1].resolution != bins.resolution:
            longer = max(lengths[own], lengths[partner])
            zooms.append(Zoom(bins.resolution, longer // BLOCK_BINS + 1))
        return zooms[-1], across * zooms[-1].columns + along

    def write_finished(parts: list[Pixels], rows_read: float) -> Pixels:
        """Writes the blocks that later rows cannot add to, and returns the other pixels."""
        pixels = Pixels(*(np.concatenate(field) for field in zip(*parts, strict=True)))
        own, partner = bins.chrom_of_bin[pixels.row], bins.chrom_of_bin[pixels.column]
        local = Pixels(bins.places[pixels.row], bins.places[pixels.column], pixels.value)
        across, along = hic_layout.block_places(local.row, local.column, own == partner)
        top = bins.firsts[own] + along * BLOCK_BINS
        finished = top + BLOCK_BINS <= rows_read
        # By block, and within it by column. The sort is stable, so rows stay in order.
        rank = top << 32 | np.where(own == partner, across, 0) << 26 | pixels.column
        order = np.flatnonzero(finished)[np.argsort(rank[finished], kind="stable")]
        if len(order):
            keys = np.stack([own[order], partner[order], across[order], along[order]])
            firsts = np.flatnonzero(np.diff(keys, prepend=-1).any(axis=0))
            homes = (home(*key) for key in keys[:, firsts].T.tolist())
            hic_layout.write_blocks(file, local.where(order), firsts, homes)
        return pixels.where(~finished)

    waiting: list[Pixels] = []
    for chunk in level.all_pixels():
        cis = chunk.where(bins.chrom_of_bin[chunk.row] == bins.chrom_of_bin[chunk.column])
        for decay in decays:
            decay.add(cis)
        waiting = [write_finished([*waiting, chunk], chunk.row[-1] + 1)]
    write_finished(waiting, np.inf)


def _write_overview(file: BinaryIO, levels: Sequence[ContactMap], kilobases: int) -> Zoom:
    size = -(-kilobases // _OVERVIEW_BINS)
    level = next((one for one in levels if one.bins.resolution <= 1000 * size), levels[-1])
    bins, side = level.bins, _OVERVIEW_BINS + 1
    offsets = np.cumsum([0, *bins.sizes.values()])
    positions = offsets[bins.chrom_of_bin] + bins.places.astype(np.int64) * bins.resolution
    cells, sums = positions // (1000 * size), np.zeros(side * side)
    for row, column, value in level.all_pixels():
        np.add.at(sums, cells[column] * side + cells[row], value.astype(float))
    filled, zoom = np.flatnonzero(sums), Zoom(size, 1)
    pixels = Pixels(filled % side, filled // side, sums[filled])
    hic_layout.write_blocks(file, pixels, np.array([0]), [(zoom, 0)])
    return zoom

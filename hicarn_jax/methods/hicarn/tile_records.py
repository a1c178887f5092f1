"""The paper's training data: balance, drop unmappable bins, thin, clamp, tile."""

import zipfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from ml_collections import ConfigDict

from hicarn_jax.common.errors import InputError
from hicarn_jax.contacts.band import Band, pixel_weights
from hicarn_jax.contacts.decay import coverage, distance_decay
from hicarn_jax.contacts.expected import balanced
from hicarn_jax.contacts.thin import thin
from hicarn_jax.methods.devices import Arrays
from hicarn_jax.methods.hicarn.tiles import TILE, Compaction, cut

REACH = 200  # of a tile's corner from the diagonal

_POOREST_COVERAGE = 0.1
_SHRINKAGE_READS = 15.0
_TARGET_DEPTHS = (0.08, 0.8)  # of the clamp


def balancing_factors(band: Band, *, prior_reads: float = 1.0) -> np.ndarray:
    """Multipliers that even out coverage, from the band alone. Unmappable bins get zero."""
    factors = coverage(band, distance_decay(band), prior_reads=prior_reads)
    return np.where(factors > _POOREST_COVERAGE, 1 / np.maximum(factors, _POOREST_COVERAGE), 0)


def keeping_total(band: Band, weights: np.ndarray) -> np.ndarray:
    """The weights, scaled so that balancing keeps the band's total, as Juicer's KR does."""
    multipliers = pixel_weights(weights, band.width)
    before = band.counts[multipliers > 0].sum(dtype=np.float64)
    return weights * np.sqrt(before / max((band.counts * multipliers).sum(dtype=np.float64), 1e-30))


def shallow_weights(band: Band) -> np.ndarray:
    """As enhancing finds them: a shallow map's coverage is noisy, so it is shrunk."""
    return keeping_total(band, balancing_factors(band, prior_reads=_SHRINKAGE_READS))


def tile_records(
    piece: Band, weights: np.ndarray | None, data: ConfigDict, copies: int, rng: np.random.Generator
) -> Iterator[Arrays]:
    """Copies after the first have their own thinning, and their grid starts elsewhere."""
    for copy in range(copies):
        pair = _thinned_first(piece, data, rng) if data.thin_first else None
        even = pair[1] if pair else _balanced_reads(piece, weights)
        compaction = Compaction.of(even)
        deep = compaction.apply(even.counts)
        if len(deep) < TILE:
            return
        first = int(rng.integers(min(TILE, len(deep) - TILE + 1))) if copy else 0
        starts = range(first, len(deep) - TILE + 1, TILE)
        corners = [(r, c) for i, r in enumerate(starts) for c in starts[i : i + REACH // TILE + 1]]
        shallow = compaction.apply(pair[0].counts) if pair else thin(deep, 1 / data.ratio, rng)
        lows = cut(_scaled(shallow, data.input_clamp), corners, REACH)
        highs = cut(_scaled(deep, data.target_clamp), corners, REACH)
        depth = Band(even.counts, data.resolution).depth / data.ratio
        for low, high in zip(lows, highs, strict=True):
            yield _record(low, high, depth)


def _balanced_reads(piece: Band, weights: np.ndarray | None) -> Band:
    weights = balancing_factors(piece) if weights is None else weights
    return Band(np.floor(balanced(piece, keeping_total(piece, weights)).counts), piece.resolution)


def _thinned_first(piece: Band, data: ConfigDict, rng: np.random.Generator) -> tuple[Band, Band]:
    """The input and the target, both balanced by the input alone, as they are in enhancing."""
    depth = Band(piece.counts, data.resolution).depth
    # In a deeper target, most of what there is to learn would be clamped.
    most = data.target_clamp * np.exp(rng.uniform(*np.log(_TARGET_DEPTHS)))
    deep = Band(thin(piece.counts, most / max(depth, most), rng), piece.resolution)
    shallow = Band(thin(deep.counts, 1 / data.ratio, rng), piece.resolution)
    weights = shallow_weights(shallow)
    return balanced(shallow, weights), balanced(deep, weights)


def published_records(path: Path, data: ConfigDict) -> Iterator[Arrays]:
    """The tiles of one of the authors' .npz files, which are already scaled to 0..1."""
    try:
        with np.load(path, allow_pickle=False) as file:
            lows, highs = file["data"], file["target"]
    except (KeyError, ValueError, EOFError, zipfile.BadZipFile) as error:
        raise InputError(f"{path} is not an .npz of numeric `data` and `target` tiles.") from error
    if lows.shape != highs.shape or lows.shape[1:] != (1, TILE, TILE):
        raise InputError(f"{path} has tiles of {lows.shape} and {highs.shape}, not (N, 1, 40, 40).")
    if not all(tiles.size and tiles.min() >= 0 and tiles.max() <= 1 for tiles in (lows, highs)):
        raise InputError(f"{path} has no tiles, or values outside 0..1.")
    for low, high in zip(lows[:, 0], highs[:, 0], strict=True):
        # Only a tile on the diagonal, which is symmetric, shows the depth.
        on_diagonal = high.any() and np.array_equal(high, high.T)
        depth = np.diagonal(low, 10).mean() * data.input_clamp if on_diagonal else np.nan
        yield _record(low, high, depth)


def _scaled(counts: np.ndarray, clamp: int) -> np.ndarray:
    return np.minimum(counts, clamp) / np.float32(clamp)


def _record(low: np.ndarray, high: np.ndarray, depth: float) -> Arrays:
    return {
        "low": low.astype(np.float32),
        "high": high.astype(np.float32),
        "draws": np.asarray(1),
        "depth": np.asarray(depth, np.float32),
    }

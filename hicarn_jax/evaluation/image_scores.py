"""The HiCARN paper's scores, which treat 40x40 tiles of a map as images."""

import itertools
from typing import NamedTuple

import jax
import numpy as np

from hicarn_jax.common.arrays import ratio
from hicarn_jax.methods.hicarn import losses
from hicarn_jax.methods.hicarn.tiles import TILE, cut

CEILING = 255.0

_BATCH = 128

_ssim = jax.jit(losses.ssim)


class ImageScores(NamedTuple):
    """Means over `tiles` tiles."""

    mse: float
    ssim: float
    tile_genomedisco: float
    tiles: int


def image_scores(values: np.ndarray, truth: np.ndarray) -> ImageScores:
    """Of two bands at one depth, clamped at 255 and scaled to 0..1. Partial tiles are left out."""
    end, width = len(truth) // TILE * TILE, truth.shape[1]
    corners = [
        (row, column)
        for row in range(0, end, TILE)
        for column in range(row, min(end, row + width + 1), TILE)
    ]
    if not corners:
        return ImageScores(np.nan, np.nan, np.nan, 0)
    streams = [cut(np.minimum(band, CEILING) / CEILING, corners, width) for band in (values, truth)]
    scores = []
    for _ in range(0, len(corners), _BATCH):
        first, second = (np.stack(list(itertools.islice(one, _BATCH))) for one in streams)
        errors = ((first - second) ** 2).mean(axis=(1, 2), dtype=np.float64)
        scores.append([errors, ssim(first, second), tile_genomedisco(first, second)])
    errors, similarities, walks = np.concatenate(scores, axis=1)
    walk = np.nanmean(walks) if np.isfinite(walks).any() else np.nan
    return ImageScores(errors.mean(), similarities.mean(), walk, len(corners))


def psnr(mse: float) -> float:
    return float(-10 * np.log10(mse)) if mse else np.inf


def ssim(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """For each of a stack of tiles."""
    # Filled up to whole batches, so that it compiles once.
    shape = (-(-len(first) // _BATCH) * _BATCH, *first.shape[1:], 1)
    return np.asarray(_ssim(np.resize(first, shape), np.resize(second, shape)))[: len(first)]


def tile_genomedisco(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """The paper's variant, for each of a stack of tiles. NaN where both tiles are empty."""
    walks, rows = [], []
    for tiles in (first, second):
        symmetric = tiles + tiles.transpose(0, 2, 1)
        totals = symmetric.sum(axis=2, keepdims=True)
        step = symmetric / np.where(totals > 0, totals, 1)
        walks.append(step @ step @ step)
        rows.append(np.count_nonzero(totals, axis=(1, 2)))
    return 1 - ratio(np.abs(walks[0] - walks[1]).sum(axis=(1, 2)), np.mean(rows, axis=0), np.nan)

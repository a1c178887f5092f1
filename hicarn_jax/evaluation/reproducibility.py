"""Scores of how alike two maps are, none of which depends on their depths."""

from collections.abc import Iterator, Sequence

import numpy as np

from hicarn_jax.common.arrays import moving_sums, ratio
from hicarn_jax.common.ranks import mean_ranks, pearson
from hicarn_jax.contacts.band import Band, bin_totals, outer, partners, with_lower
from hicarn_jax.contacts.windows import box_sums, row_blocks

SCC_SMOOTHING = 200_000  # gives HiCRep's advised radii: 20 bins at 10 kb, and 5 at 40 kb

_WALK_STEPS = 3
_WALK_BLOCKS = 2  # across the band: smaller blocks hold fewer zeros, but multiply more slowly


def scc(first: Band, second: Band, radius: int) -> float:
    """HiCRep's stratum-adjusted correlation (Yang et al. 2017), over all but the main diagonal.

    Both are first smoothed by a mean filter that reaches `radius` bins each way.
    """
    length, width = first.counts.shape
    # At the ends, the filter divides by the cells that are inside the matrix.
    shares = (2 * radius + 1) / moving_sums(np.ones(length), -radius, radius)
    column_shares, sums = partners(shares, width)[:, 1:], np.zeros((6, width - 1))
    for rows, own in row_blocks(length, width, radius):
        blocks = [band.counts[rows, 1:] for band in (first, second)]
        if not any(block.any() for block in blocks):
            continue
        scale = shares[rows][own, None] * column_shares[rows][own]
        x, y = (box_sums(block, radius)[own] * scale for block in blocks)
        sums[:3] += np.count_nonzero(x + y, axis=0), x.sum(axis=0), y.sum(axis=0)
        sums[3:] += [np.einsum("id,id->d", a, b) for a, b in ((x, x), (y, y), (x, y))]
    pairs, x, y, xx, yy, xy = sums[:, sums[0] > 2]
    spread = np.sqrt(np.maximum((xx - x * x / pairs) * (yy - y * y / pairs), 0))
    weights = (pairs + 1) / 12
    correlations = ratio(xy - x * y / pairs, spread)
    return float(correlations @ weights / weights.sum()) if len(pairs) else np.nan


def genomedisco(truth: Band, others: Sequence[Band]) -> list[float]:
    """GenomeDISCO (Ursu et al. 2018) of each band against `truth`, after three random steps."""
    steps = [_transitions(band) for band in (truth, *others)]
    differences = np.zeros(len(others))
    for reference, *walks in zip(*map(_walks, steps), strict=True):
        differences += [np.abs(walk - reference).sum(dtype=np.float64) for walk in walks]
    rows = np.array([np.count_nonzero(step.any(axis=1)) for step in steps])
    return list(1 - ratio(differences, (rows[0] + rows[1:]) / 2, np.nan))


def by_distance(truth: Band, others: Sequence[Band]) -> tuple[np.ndarray, np.ndarray]:
    """Pearson and Spearman as (band, kind, diagonal), and the pixels on each diagonal.

    Only pixels between bins that `truth` covers count.
    """
    diagonals = [np.ascontiguousarray(band.counts.T) for band in (truth, *others)]
    usable = np.ascontiguousarray(outer(truth.mask, truth.width).T)
    pixels, scores = usable.sum(axis=1), np.full((len(others), 2, truth.width), np.nan)
    for separation in np.flatnonzero(pixels > 2):
        values = np.stack([band[separation][usable[separation]] for band in diagonals])
        for kind, rows in enumerate((values, mean_ranks(values))):
            scores[:, kind, separation] = pearson(rows[1:], rows[0])
    return scores, pixels


def _transitions(band: Band) -> np.ndarray:
    """Each bin's chances of stepping to the bins from `width - 1` before it to as many after."""
    counts = band.counts.copy()
    counts[:, 0] = 0
    totals = bin_totals(counts)
    counts *= outer(ratio(np.ones_like(totals), np.sqrt(totals)), band.width)
    both_sides = with_lower(counts, band.width - 1)
    return ratio(both_sides, both_sides.sum(axis=1, keepdims=True))


def _walks(steps: np.ndarray) -> Iterator[np.ndarray]:
    """The rows of the transition matrix's third power, a block at a time.

    Each step reaches only the `_WALK_BLOCKS` blocks on either side.
    """
    reach = steps.shape[1] // 2
    size = -(-reach // _WALK_BLOCKS)
    count, side = -(-len(steps) // size), _WALK_BLOCKS * size
    span = size + 2 * side
    skewed = np.zeros((count * size, span + 1), np.float32)
    skewed[: len(steps), side - reach : side + reach + 1] = steps
    # With one item fewer in a row, each row starts a column later than the one above.
    blocks = skewed.reshape(count, -1)[:, : size * span].reshape(count, size, span)
    for home in range(count):
        walk = blocks[home]
        for taken in range(1, _WALK_STEPS):
            further = np.zeros((size, walk.shape[1] + 2 * side), np.float32)
            first = home - taken * _WALK_BLOCKS
            for block in range(max(first, 0), min(2 * home - first + 1, count)):
                at = (block - first) * size
                further[:, at : at + span] += walk[:, at : at + size] @ blocks[block]
            walk = further
        yield walk

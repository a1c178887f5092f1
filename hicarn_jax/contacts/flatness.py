"""Tells whether a file's weights multiply or divide, by which of the two flattens its rows.

Their name does not tell: hic2cool before 0.5 stored KR inverted, and converters rename columns.
"""

from collections.abc import Callable

import numpy as np

from hicarn_jax.contacts.band import Band
from hicarn_jax.contacts.bins import Bins

_TILE = 500  # bins
_MOST_TILES = 8
_ENOUGH_ROWS = 400
_CLEARLY = 0.9  # Short of this ratio of spreads, the name is believed.


def are_inverted(weights: np.ndarray, skipped: int, bins: Bins, band: Callable[..., Band]) -> bool:
    """Reads only a few squares on the diagonal: those where the weights differ most.

    `band` is the map's, and the first `skipped` diagonals did not count in its balancing.
    """
    logs, tiles = np.log(weights), []
    for chrom, span in bins.spans.items():
        for start in range(0, len(span), _TILE):
            own = logs[span.start : span.stop][start : start + _TILE]
            if len(good := own[np.isfinite(own)]) > 2:
                tiles.append((np.abs(good - good.mean()).sum(), chrom, start, own))
    spreads, rows = np.zeros(3), 0
    for _, chrom, start, own in sorted(tiles, key=lambda tile: -tile[0])[:_MOST_TILES]:
        matrix = band(chrom, len(own), rows=range(start, start + len(own))).square()
        matrix = np.triu(matrix, skipped) + np.tril(matrix, -max(skipped, 1))
        factors = np.nan_to_num(np.exp([own, -own, 0 * own]))
        totals = factors * (factors @ matrix)
        if (filled := totals[0] > 0).any():
            levels = np.log(totals[:, filled])
            spreads += np.abs(levels - np.median(levels, axis=1, keepdims=True)).sum(axis=1)
            rows += levels.shape[1]
        if rows >= _ENOUGH_ROWS:
            break
    claimed, inverted, unweighted = spreads
    return bool(inverted < min(_CLEARLY * claimed, unweighted))

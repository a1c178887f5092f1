"""Fine maps are searched at several bin sizes: dots range from one kilobase wide to thirty."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from scipy.spatial import KDTree

from hicarn_jax.callers.loops.field import MATCH_BINS, Shape, anchors

_BIN_SIZES = (2000, 5000, 10_000)
_MOST_FINE_DIAGONALS = 400
# The networks learned at 10 kb and up. In finer bins they take small domains' corners for loops,
# so a call there must also be a plain dot.
_PLAIN_IN_FINE_BINS = "probability >= 0.5 and z >= 5 and enrichment >= 1.6"


def scales(resolution: int, width: int, length: int) -> dict[int, int]:
    """For each factor by which to coarsen, the diagonals to search. The coarsest comes first.

    `length` is the longest chromosome's. Scales that leave too little to search are left out.
    """
    shape, factors = Shape.at(resolution), {round(size / resolution) for size in _BIN_SIZES}
    most = min(width // (shape.shortest + 1), length // (2 * shape.fewest_bins))
    coarsest, *finer = sorted({1} | {one for one in factors if 1 <= one <= most}, reverse=True)
    widths = {factor: min(width // factor, _MOST_FINE_DIAGONALS) for factor in finer}
    return {coarsest: width // coarsest, **widths}


def merged(tables: Mapping[int, pd.DataFrame]) -> pd.DataFrame:
    """One chromosome's loops by factor, coarsest first, as one table.

    Each is in the finest bins that show it.
    `bin1` and `bin2` come back in the map's own bins, of which an anchor spans `size`.
    """
    first, *finer = (
        table.assign(bin1=table.bin1 * factor, bin2=table.bin2 * factor, size=factor)
        for factor, table in tables.items()
    )
    chances = first.columns[first.columns.str.startswith("probability")]
    for table in finer:
        table = table.query(_PLAIN_IN_FINE_BINS).reset_index(drop=True)
        table = table.assign(**dict.fromkeys(chances, table.probability))
        distance, nearest = KDTree(_middles(table)).query(_middles(first), p=np.inf)
        same = distance <= MATCH_BINS * first["size"].to_numpy()
        best = first[same].groupby(nearest[same])[chances].max().reindex(table.index)
        table[chances] = np.fmax(table[chances], best)
        first = pd.concat([first[~same], table], ignore_index=True)
    return first


def _middles(table: pd.DataFrame) -> np.ndarray:
    return anchors(table) + table[["size"]].to_numpy() / 2

"""What a domain caller must not take for a boundary: masked bins, and a lack of reads."""

import numpy as np

from hicarn_jax.common.arrays import moving_sums, runs
from hicarn_jax.contacts.band import Band, outer
from hicarn_jax.contacts.windows import diamond_sums

FEWEST_READS = 25  # across a bin; their noise, a fifth, is then half of a strong boundary's dip


def without_sparse_stretches(band: Band, window: int, reads_per_value: float) -> Band:
    """Empties the stretches that have too few reads across their bins to show a boundary."""
    cells = moving_sums(band.mask, -window, -1) * moving_sums(band.mask, 1, window) / window**2
    reads = diamond_sums(band.counts, window, own_row=False) * reads_per_value
    nearby_reads, nearby_cells = (moving_sums(one, -window, window) for one in (reads, cells))
    sparse = (nearby_reads < FEWEST_READS * nearby_cells) & (nearby_cells >= 1)
    if not sparse.any():
        return band
    # That is a finding about every bin that the poor squares among them hold.
    poor = (moving_sums(sparse, -window, window) > 0) & (reads <= FEWEST_READS * cells)
    kept = moving_sums(poor, -window, window) == 0
    return Band(band.counts * outer(kept, band.width), band.resolution)


def bridged(band: Band, window: int) -> Band:
    """The diagonals that a caller needs, with runs of up to `window` empty bins filled in.

    Each missing pixel is interpolated along its diagonal, which keeps the decay, and carries a
    domain's edge through. Islands too short to hold a window are emptied.
    """
    counts, present = band.counts[:, : 2 * window + 1].copy(), band.mask.copy()
    for start, stop in runs(~band.mask):
        present[start:stop] = stop - start <= window and start > 0 and stop < len(band)
    for start, stop in runs(present):
        present[start:stop] = np.count_nonzero(band.mask[start:stop]) > window
    width = counts.shape[1]
    known, inside = outer(band.mask, width), outer(present, width)
    for separation in range(width):
        have = np.flatnonzero(known[:, separation])
        lack = np.flatnonzero(inside[:, separation] & ~known[:, separation])
        if len(have):
            counts[lack, separation] = np.interp(lack, have, counts[have, separation])
    return Band(counts * inside, band.resolution)

"""Libraries with domains and loops of known strength."""

import numpy as np
import pandas as pd

from tests.maps import reads, save_cool

SIZE, LENGTH, DOMAIN = 10_000, 720, 60
LOOPS = np.array(
    [(at + step, at + step + 22) for at in range(0, LENGTH, DOMAIN) for step in (11, 27)]
)


def rates(depth, *, dots=3.0, insulation=2.0):
    """`dots` and `insulation` are folds: one number, or one for each loop or inner boundary."""
    bins = np.arange(LENGTH)
    separation = abs(np.subtract.outer(bins, bins))
    steps = np.log(np.broadcast_to(insulation, LENGTH // DOMAIN - 1))
    crossed = np.append(0, steps.cumsum())[bins // DOMAIN]
    rate = depth * 11 / (separation + 1) * np.exp(-abs(np.subtract.outer(crossed, crossed)))
    for (row, column), fold in zip(LOOPS, np.broadcast_to(dots, len(LOOPS)), strict=True):
        rate[row - 1 : row + 2, column - 1 : column + 2] *= fold
    return np.triu(rate) * (separation < 120)


def library(path, rate, seed, chrom="chr1", copies=1):
    """With a coverage of its own. Each read is there `copies` times."""
    coverage = np.random.default_rng([seed, 1]).lognormal(0, 0.2, len(rate))
    counts = reads(rate * np.outer(coverage, coverage) / copies, seed) * copies
    return save_cool(path, counts, {chrom: len(rate) * SIZE})


def bedpe(loops, chrom="chr1"):
    starts = loops.T * SIZE
    return pd.DataFrame(
        {"chrom1": chrom, "start1": starts[0], "end1": starts[0] + SIZE}
        | {"chrom2": chrom, "start2": starts[1], "end2": starts[1] + SIZE}
    )

"""Models score every few bins, and the rest are interpolated."""

import numpy as np

from predtad.inputs.genome import Genome


def sampled_bins(genome: Genome, chroms: list[str], stride: int) -> np.ndarray:
    spans = (genome.spans[chrom] for chrom in chroms)
    return np.concatenate([np.arange(span.start, span.stop, stride) for span in spans])


def every_bin(genome: Genome, bins: np.ndarray, values: np.ndarray) -> np.ndarray:
    """Interpolates between sampled bins; NaN on chromosomes that have none."""
    filled = np.full(genome.n_bins, np.nan)
    for span, part in genome.by_chromosome(bins):
        filled[span] = np.interp(np.arange(span.start, span.stop), bins[part], values[part])
    return filled

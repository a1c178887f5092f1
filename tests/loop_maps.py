"""Maps with known loops, and peaks that mark them."""

import numpy as np
import pandas as pd

from hicarn_jax.contacts.band import Band, partners, to_pixels
from hicarn_jax.contacts.bins import Bins
from hicarn_jax.io.write import create_map
from hicarn_jax.simulation.chromosome import simulate_chromosome

DOTS = np.array([(50, 99), (100, 149), (160, 190), (200, 249)])


def dotted(length=300, depth=20, dots=DOTS, *, sigma=0.9, blocks=True, width=214):
    """A band of rates: a power law, domains of 50 bins, and five-fold dots."""
    rows, apart = np.arange(length)[:, None], np.arange(width)
    rates = depth * 11 / (apart + 1.0) * partners(np.ones(length), width)
    if blocks:
        rates = rates * np.where(rows // 50 == (rows + apart) // 50, 1.5, 0.75)
    for first, second in dots:
        squares = (rows - first) ** 2 + (rows + apart - second) ** 2
        rates = rates * (1 + 4 * np.exp(-squares / (2 * sigma**2)))
    return rates


def drawn(rates, resolution=10_000, seed=0):
    return Band(np.random.default_rng(seed).poisson(rates).astype(np.float32), resolution)


def chromosome(megabases, depth, seed=0, **options):
    """A simulated chromosome's truth, and its reads."""
    truth = simulate_chromosome(
        100 * megabases, np.random.default_rng(seed), depth=depth, **options
    )
    return truth, drawn(truth.rates.counts[:, :214], seed=seed)


def saved(path, band):
    with create_map(path, Bins({"chr1": len(band) * band.resolution}, band.resolution)) as writer:
        writer.write([to_pixels(band.counts)], np.float32 if (band.counts % 1).any() else np.int32)
    return path


def peaks_at(bins, length, shift=0):
    """Strong peaks in `bins` of 10 kb, among weaker ones anywhere."""
    rng, bins = np.random.default_rng(1), np.unique(bins)
    starts = np.append(bins * 10_000 + 5000, rng.integers(length * 10_000, size=length // 12))
    signal = rng.random(len(starts)) + 0.8 * (np.arange(len(starts)) < len(bins))
    starts = (starts + shift) % (length * 10_000 - 300)
    return pd.DataFrame({"chrom": "chr1", "start": starts, "end": starts + 300, "signal": signal})


def bins_of(calls, resolution=10_000):
    return calls[["start1", "start2"]].to_numpy() // resolution


def found(points, others, slack=2):
    """Which of `points` have one of `others` within `slack` bins."""
    return (np.abs(points[:, None] - others).max(axis=2) <= slack).any(axis=1)

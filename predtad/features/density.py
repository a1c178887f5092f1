"""Any track as a value for each bin, on a scale that is the same in every sample."""

import numpy as np
import pandas as pd
from scipy import ndimage

from predtad.inputs.genome import BIN, Genome, around, centres
from predtad.inputs.tracks import Methylation, Peaks, Signal, Track

_RANK_POWER = 1.5
_EMPTY_STRETCH = 5_000_000


def track_density(track: Track, genome: Genome) -> np.ndarray:
    """Peaks and signal have a mean of 1; methylation is beta. NaN on chromosomes with no data."""
    if isinstance(track, Peaks):
        return peak_density(track, genome)
    if isinstance(track, Signal):
        present = track.means[track.means != 0]
        above = np.where(track.means != 0, track.means - np.quantile(present, 0.25), 0).clip(0)
        # A few bins of collapsed repeats would otherwise set the scale.
        above = np.minimum(above, np.quantile(above[track.means != 0], 0.999))
        return _to_unit_mean(above if above.any() else np.abs(track.means), genome)
    return _beta(track, genome)


def _spans(peaks: Peaks) -> pd.DataFrame:
    """Narrow peaks are widened to one bin, so that it matters little where the bins' edges fall."""
    sites = peaks.sites
    return around(sites.chrom, centres(sites), np.maximum(sites.end - sites.start, BIN) // 2)


def peak_density(
    peaks: Peaks,
    genome: Genome,
    *,
    usual_per_mb: float = 0,
    part: np.ndarray | None = None,
) -> np.ndarray:
    """Each site counts as a power of its rank.

    A list with fewer sites than `usual_per_mb` is taken as the strong end of a whole one. Its
    weakest sites then keep their weight, and its mean falls below 1.
    """
    found = min(1, peaks.per_megabase(genome) / usual_per_mb) if usual_per_mb else 1
    weights = (1 - found * (1 - peaks.sites.strength.to_numpy())) ** _RANK_POWER
    return (1 - (1 - found) ** (_RANK_POWER + 1)) * density(genome, _spans(peaks), weights, part)


def density(
    genome: Genome, spans: pd.DataFrame, weights: np.ndarray, part: np.ndarray | None = None
) -> np.ndarray:
    """The coverage of `part` of the spans, in units of the mean coverage of them all."""
    whole = genome.coverage(spans, weights)
    return _to_unit_mean(
        whole, genome, None if part is None else genome.coverage(spans, weights * part)
    )


def tent(values: np.ndarray, width: int, mode: str = "constant") -> np.ndarray:
    """A triangular mean that reaches `width` - 1 bins to each side; `width` is odd."""
    once = ndimage.uniform_filter1d(values, width, mode=mode)
    return ndimage.uniform_filter1d(once, width, mode=mode)


def _to_unit_mean(values: np.ndarray, genome: Genome, part: np.ndarray | None = None) -> np.ndarray:
    # Gaps and missing regions are no part of the mean, so that builds and partial files agree.
    covered = _on_chromosomes_with(values > 0, genome)
    counted = covered & ~genome.in_long_run(values <= 0, _EMPTY_STRETCH)
    if not counted.any():
        return np.full(genome.n_bins, np.nan)
    scaled = (values if part is None else part).clip(0) / values[counted].mean()
    return np.where(covered, scaled, np.nan)


def _beta(track: Methylation, genome: Genome) -> np.ndarray:
    # Arrays leave most bins empty: those take the genome's mean.
    mean = track.totals.sum() / track.counts.sum()
    beta = (track.totals + 0.5 * mean) / (track.counts + 0.5)
    return np.where(_on_chromosomes_with(track.counts > 0, genome), beta, np.nan)


def _on_chromosomes_with(mask: np.ndarray, genome: Genome) -> np.ndarray:
    return (np.bincount(genome.chrom_of_bin, mask) > 0)[genome.chrom_of_bin]

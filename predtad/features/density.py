"""Any track as weighted marks along the genome, on a scale that is the same in every sample."""

import dataclasses

import numpy as np
import pandas as pd
from scipy import ndimage

from hicarn_jax.common.ranges import around, centres
from hicarn_jax.common.tracks.peaks import Peaks
from predtad.inputs.genome import BIN, Genome
from predtad.inputs.tracks import Methylation, Signal, Track

_RANK_POWER = 1.5
_EMPTY_STRETCH = 5_000_000


@dataclasses.dataclass(frozen=True, eq=False)
class Marks:
    """What a track adds to the bins. Marks can be moved or removed, and the rest keep their scale.

    `rows` has chrom, start, end and weight, and strand if the marks have a direction.
    """

    rows: pd.DataFrame
    chroms: frozenset[str]  # Elsewhere the track is missing, which is not the same as zero.
    are_peaks: bool = False
    scale: float = 1  # By which the weights were multiplied, to set their mean.
    found: float = 1  # Their share of the sites that a good experiment finds.

    @classmethod
    def of_bins(cls, genome: Genome, values: np.ndarray) -> "Marks":
        known = (chrom for chrom, span in genome.spans.items() if not np.isnan(values[span.start]))
        return cls(genome.bins().assign(weight=values)[values > 0], frozenset(known))

    def density(self, genome: Genome, strand: str = "") -> np.ndarray:
        """For each bin, from all the marks or from those on one strand."""
        rows = self.rows[self.rows.strand == strand] if strand else self.rows
        # Narrow marks are widened to one bin, so that it matters little where its edges fall.
        spans = around(rows.chrom, centres(rows), np.maximum(rows.end - rows.start, BIN) // 2)
        values = genome.coverage(spans, rows.weight.to_numpy()).clip(0)
        return np.where(genome.on(self.chroms), values, np.nan)

    def with_unit_mean(self, genome: Genome, mean: float = 1) -> "Marks":
        # Gaps and missing regions are no part of the mean, so that builds and partial files agree.
        values = np.nan_to_num(self.density(genome))
        chroms = _chromosomes_with(values > 0, genome)
        counted = genome.on(chroms) & ~genome.in_long_run(values <= 0, _EMPTY_STRETCH)
        scale = mean / values[counted].mean() if counted.any() else 1
        rows = self.rows.assign(weight=scale * self.rows.weight)
        return dataclasses.replace(self, rows=rows, chroms=chroms, scale=scale)


def track_density(track: Track, genome: Genome) -> np.ndarray:
    """Peaks and signal have a mean of 1; methylation is beta. NaN on chromosomes with no data."""
    return track_marks(track, genome).density(genome)


def track_marks(track: Track, genome: Genome) -> Marks:
    if isinstance(track, Peaks):
        return peak_marks(track, genome)
    if isinstance(track, Signal):
        present = track.means[track.means != 0]
        above = np.where(track.means != 0, track.means - np.quantile(present, 0.25), 0).clip(0)
        # A few bins of collapsed repeats would otherwise set the scale.
        above = np.minimum(above, np.quantile(above[track.means != 0], 0.999))
        values = above if above.any() else np.abs(track.means)
        return Marks.of_bins(genome, values).with_unit_mean(genome)
    return Marks.of_bins(genome, _beta(track, genome))


def peak_marks(peaks: Peaks, genome: Genome, found: float = 1) -> Marks:
    """Each site counts as a power of its rank.

    With `found` below 1, the list is taken as that share of a whole one, from its strong end. Its
    weakest sites then keep their weight, and its mean falls below 1.
    """
    weight = (1 - found * (1 - peaks.sites.strength)) ** _RANK_POWER
    rows = peaks.sites[["chrom", "start", "end"]].assign(weight=weight)
    marks = Marks(rows, frozenset(peaks.chroms), are_peaks=True, found=found)
    return marks.with_unit_mean(genome, 1 - (1 - found) ** (_RANK_POWER + 1))


def tent(values: np.ndarray, width: int, mode: str = "constant") -> np.ndarray:
    """A triangular mean that reaches `width` - 1 bins to each side; `width` is odd."""
    once = ndimage.uniform_filter1d(values, width, mode=mode)
    return ndimage.uniform_filter1d(once, width, mode=mode)


def _beta(track: Methylation, genome: Genome) -> np.ndarray:
    # Arrays leave most bins empty: those take the genome's mean.
    mean = track.totals.sum() / track.counts.sum()
    beta = (track.totals + 0.5 * mean) / (track.counts + 0.5)
    return np.where(genome.on(_chromosomes_with(track.counts > 0, genome)), beta, np.nan)


def _chromosomes_with(mask: np.ndarray, genome: Genome) -> frozenset[str]:
    return frozenset(chrom for chrom, span in genome.spans.items() if mask[span].any())

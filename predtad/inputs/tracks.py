"""A sample's tracks: peaks, continuous signal or methylation."""

import dataclasses
import functools
from typing import ClassVar

import numpy as np

from hicarn_jax.common.tracks.peaks import Peaks
from predtad.inputs.genome import Genome

# Wider than nearly any space between CTCF peaks in sequence that is present and mappable.
DESERT = 1_000_000


@dataclasses.dataclass(frozen=True, eq=False)
class Signal:
    """The mean of a bigWig or bedGraph over each bin; 0 where it says nothing."""

    kind: ClassVar[str] = "signal"
    means: np.ndarray


@dataclasses.dataclass(frozen=True, eq=False)
class Methylation:
    """For each bin, the sum of its sites' beta values and their number."""

    kind: ClassVar[str] = "methylation"
    totals: np.ndarray
    counts: np.ndarray


Track = Peaks | Signal | Methylation


@dataclasses.dataclass(frozen=True, eq=False)
class Sample:
    """One sample's tracks by name, on a genome."""

    genome: Genome
    tracks: dict[str, Track]
    name: str = "sample"

    @functools.cached_property
    def has_data(self) -> np.ndarray:
        """Which bins hold anything of any track."""
        return np.any([_has_data(track, self.genome) for track in self.tracks.values()], axis=0)

    @property
    def chroms(self) -> list[str]:
        return [chrom for chrom, span in self.genome.spans.items() if self.has_data[span].any()]

    @property
    def deserts(self) -> np.ndarray:
        """Which bins lie in a long stretch with nothing: a gap, a deletion or a missing part."""
        return self.genome.in_long_run(~self.has_data, DESERT) | ~self.genome.on(self.chroms)

    def with_tracks(self, tracks: dict[str, Track]) -> "Sample":
        return Sample(self.genome, tracks, self.name)


def _has_data(track: Track, genome: Genome) -> np.ndarray:
    if isinstance(track, Peaks):
        return genome.touching(track.sites) > 0
    return (track.means if isinstance(track, Signal) else track.counts) != 0

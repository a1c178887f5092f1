"""A sample's tracks: peaks, continuous signal or methylation."""

import dataclasses
import functools
from typing import ClassVar

import numpy as np
import pandas as pd

from predtad.inputs.genome import Genome, centres, overlap_groups

# Wider than nearly any space between CTCF peaks in sequence that is present and mappable.
DESERT = 1_000_000


@dataclasses.dataclass(frozen=True, eq=False)
class Peaks:
    """`rows` has chrom, start, end, signal, summit (a position), replicate and site.

    Peaks that overlap, as those of replicates do, share a site.
    """

    kind: ClassVar[str] = "peaks"
    rows: pd.DataFrame

    @classmethod
    def pool(cls, replicates: list[pd.DataFrame]) -> "Peaks":
        frames = [_peak_columns(frame).assign(replicate=n) for n, frame in enumerate(replicates)]
        rows = pd.concat(frames).sort_values(["chrom", "start", "end", "signal", "summit"])
        return cls(rows.assign(site=overlap_groups(rows)).reset_index(drop=True))

    @functools.cached_property
    def sites(self) -> pd.DataFrame:
        """chrom, start, end, summit and strength: the mean over replicates of the signal's rank.

        Ranks, from 0 to 1, mean the same whatever the peak caller and the depth.
        """
        best = self.rows.sort_values("signal", ascending=False, kind="stable")
        best = best.drop_duplicates(["site", "replicate"])
        best = best.assign(strength=best.groupby("replicate").signal.rank(pct=True))
        top = best.sort_values("strength", ascending=False, kind="stable").drop_duplicates("site")
        top, extent = top.set_index("site").sort_index(), self.rows.groupby("site")
        return top[["chrom", "summit"]].assign(
            start=extent.start.min(),
            end=extent.end.max(),
            strength=best.groupby("site").strength.sum() / best.replicate.nunique(),
        )

    def __len__(self) -> int:
        return len(self.sites)

    @property
    def chroms(self) -> set[str]:
        return set(self.rows.chrom.unique())

    def on(self, chroms: set[str]) -> "Peaks":
        return self if self.chroms <= chroms else Peaks(self.rows[self.rows.chrom.isin(chroms)])

    def per_megabase(self, genome: Genome) -> float:
        """On the chromosomes that have any."""
        return 1e6 * len(self) / sum(genome.sizes[chrom] for chrom in self.chroms)

    def strongest(self, count: int, rng: np.random.Generator) -> "Peaks":
        """Ties, as in a file with no signal, are settled at random."""
        order = np.lexsort([rng.random(len(self)), -self.sites.strength.to_numpy()])
        return self if count >= len(self) else self._only(order[:count])

    def random_part(self, count: int, rng: np.random.Generator) -> "Peaks":
        return self._only(rng.permutation(len(self))[:count])

    def has_data(self, genome: Genome) -> np.ndarray:
        return genome.touching(self.sites) > 0

    def _only(self, positions: np.ndarray) -> "Peaks":
        return Peaks(self.rows[self.rows.site.isin(self.sites.index[positions])])


@dataclasses.dataclass(frozen=True, eq=False)
class Signal:
    """The mean of a bigWig or bedGraph over each bin; 0 where it says nothing."""

    kind: ClassVar[str] = "signal"
    means: np.ndarray

    def has_data(self, genome: Genome) -> np.ndarray:
        return self.means != 0


@dataclasses.dataclass(frozen=True, eq=False)
class Methylation:
    """For each bin, the sum of its sites' beta values and their number."""

    kind: ClassVar[str] = "methylation"
    totals: np.ndarray
    counts: np.ndarray

    def has_data(self, genome: Genome) -> np.ndarray:
        return self.counts > 0


Track = Peaks | Signal | Methylation


@dataclasses.dataclass(frozen=True, eq=False)
class Sample:
    genome: Genome
    tracks: dict[str, Track]
    name: str = "sample"

    @functools.cached_property
    def has_data(self) -> np.ndarray:
        """Which bins hold anything of any track."""
        return np.any([track.has_data(self.genome) for track in self.tracks.values()], axis=0)

    @property
    def chroms(self) -> list[str]:
        return [chrom for chrom, span in self.genome.spans.items() if self.has_data[span].any()]

    @property
    def deserts(self) -> np.ndarray:
        """Which bins lie in a long stretch with nothing: a gap, a deletion or a missing part."""
        return self.genome.in_long_run(~self.has_data, DESERT) | ~self.genome.on(self.chroms)

    def with_tracks(self, tracks: dict[str, Track]) -> "Sample":
        return Sample(self.genome, tracks, self.name)


def _peak_columns(frame: pd.DataFrame) -> pd.DataFrame:
    varied = (frame[name] for name in ("signal", "score") if name in frame)
    signal = next(
        (values for values in varied if values.nunique() > 1), pd.Series(1.0, frame.index)
    )
    summit = centres(frame)
    if "summit" in frame:
        inside = frame.summit.between(0, frame.end - frame.start)
        summit = np.where(inside, frame.start + frame.summit, summit).astype(np.int64)
    finite = signal[np.isfinite(signal)]
    signal = signal.clip(finite.min(), finite.max()).fillna(finite.median())
    return frame[["chrom", "start", "end"]].assign(signal=signal, summit=summit)

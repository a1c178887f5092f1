"""A track's peaks, with its replicates pooled."""

import dataclasses
import functools
from typing import ClassVar

import numpy as np
import pandas as pd

from hicarn_jax.common.ranges import centres, overlap_groups
from hicarn_jax.common.tracks.builds import Assembly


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

    def per_megabase(self, genome: Assembly) -> float:
        """On the chromosomes that have any."""
        return 1e6 * len(self) / sum(genome.sizes[chrom] for chrom in self.chroms)

    def strongest(self, count: int, rng: np.random.Generator) -> "Peaks":
        """Ties, as in a file with no signal, are settled at random."""
        order = np.lexsort([rng.random(len(self)), -self.sites.strength.to_numpy()])
        return self if count >= len(self) else self._only(order[:count])

    def random_part(self, count: int, rng: np.random.Generator) -> "Peaks":
        return self._only(rng.permutation(len(self))[:count])

    def _only(self, positions: np.ndarray) -> "Peaks":
        return Peaks(self.rows[self.rows.site.isin(self.sites.index[positions])])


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

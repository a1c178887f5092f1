"""Time and peak memory of PredTAD on simulated inputs that are very wide or very long.

python -m benchmarks.predtad_limits [width] [scale]
"""

import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.measure import predtad
from hicarn_jax.common.tracks.builds import build_sizes
from predtad.simulate import random_boundaries, simulate_tracks


def width(out: Path) -> None:
    """192 simulated tracks on hg19, each with 30,000 peaks, a twentieth of them at boundaries."""
    sizes, rng = build_sizes("hg19"), np.random.default_rng(0)
    boundaries = random_boundaries(sizes, rng)
    write(boundaries.assign(end=boundaries.position + 1), out / "labels.bed")
    lengths = np.array(list(sizes.values()))
    for number in range(192):
        which = rng.choice(len(sizes), 28_500, p=lengths / lengths.sum())
        start = rng.integers(lengths[which] - 300)
        anywhere = pd.DataFrame({"chrom": np.array(list(sizes))[which], "position": start})
        close = boundaries.sample(1500, random_state=rng)
        peaks = pd.concat(
            [anywhere, close.assign(position=close.position + rng.integers(-50_000, 50_000, 1500))]
        )
        write(
            peaks.assign(end=peaks.position + 300, signal=rng.lognormal(size=30_000)),
            out / f"T{number}.peaks",
        )
    fields = f"assembly=hg19 tracks={out}/*.peaks labels={out}/labels.bed feature_set=paper trees=5"
    flags = (f"--config.predtad.{field}" for field in fields.split())
    cost = predtad("train", *flags, f"--workdir={out}/w")
    print(f"train, paper features, 192 tracks, 5 trees: {cost}", flush=True)


def scale(out: Path) -> None:
    """A simulated genome of 3 Gb, then ten times its peaks, then ten times its length."""
    for what, chroms, copies in (("3 Gb", 24, 1), ("3 Gb", 24, 10), ("30 Gb", 240, 1)):
        sizes = {f"chr{number}": 125_000_000 for number in range(chroms)}
        boundaries = random_boundaries(sizes, np.random.default_rng(0))
        one = simulate_tracks(sizes, boundaries)["CTCF"][["chrom", "start", "end", "signal"]]
        peaks = pd.concat(
            [one.assign(start=one.start + 7000 * n, end=one.end + 7000 * n) for n in range(copies)]
        )
        write(peaks[peaks.end < 125_000_000], out / "CTCF.bed")
        write(pd.DataFrame(sizes.items()), out / "sizes")
        flags = f"--assembly={out}/sizes", f"--tracks={out}/CTCF.bed"
        cost = predtad("predict", out / "p", *flags)
        print(f"predict, {what}, {len(peaks):,} peaks: {cost}", flush=True)


def write(frame: pd.DataFrame, path: Path) -> None:
    frame.to_csv(path, sep="\t", header=False, index=False, float_format="%.4g")


if __name__ == "__main__":
    parts = {"width": width, "scale": scale}
    with tempfile.TemporaryDirectory() as scratch:
        for name in sys.argv[1:] or parts:
            parts[name](Path(scratch))

"""A simulated study: a normal sample, a tumour that moved some boundaries, and their genes."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np
import pandas as pd

from hicarn_jax.common.ranges import around, nearest
from predtad.inputs.labels import HALF_WIDTH

DEMO_SIZES = {f"chr{number}": 40_000_000 for number in range(1, 9)}
# For each track: sites at a boundary, background sites in a megabase, and a peak's width.
_TRACKS = {
    "CTCF": (3.0, 9, 300),
    "RAD21": (2.5, 7, 300),
    "H3K4me3": (1.2, 6, 1500),
    "H3K27me3": (0, 12, 3000),
}
_CHANGED_SHARE = 0.08
_NARROW_PEAK = ["chrom", "start", "end", "name", "score", "strand", "signal", "p", "q", "summit"]


def random_boundaries(sizes: Mapping[str, int], rng: np.random.Generator) -> pd.DataFrame:
    """chrom and position, about 900 kb apart."""
    frames = []
    for chrom, size in sizes.items():
        positions = np.cumsum(300_000 + rng.gamma(2, 300_000, size // 300_000)).astype(int)
        positions = positions[positions < size - 300_000] // 10_000 * 10_000
        frames.append(pd.DataFrame({"chrom": chrom, "position": positions}))
    return pd.concat(frames, ignore_index=True)


def simulate_tracks(
    sizes: Mapping[str, int], boundaries: pd.DataFrame, *, seed: int = 0, replicate: int = 0
) -> dict[str, pd.DataFrame]:
    """Peaks for boundaries at (chrom, position): chrom, start, end, signal and strand.

    Samples of one `seed` share their sites, except at boundaries that they do not share.
    Each `replicate` measures them with its own noise.
    """
    noise, tracks = np.random.default_rng([seed, replicate, 1]), {}
    for number, (name, (clustered, background, width)) in enumerate(_TRACKS.items()):
        sites = []
        for place, (chrom, size) in enumerate(sizes.items()):
            rng = np.random.default_rng([seed, number, place])
            count = background * size // 1_000_000
            at, strength = [rng.integers(0, size, count)], [rng.lognormal(0, 0.7, count)]
            forward = [rng.random(count) < 0.5]
            for position in boundaries.position[boundaries.chrom == chrom]:
                rng = np.random.default_rng([seed, number, place, position])
                offsets = rng.normal(0, 35_000, rng.poisson(clustered)).astype(int)
                at.append(position + offsets)
                strength.append(rng.lognormal(0.7, 0.6, len(offsets)))
                forward.append(offsets > 0)
            summits = np.clip(np.concatenate(at), width, size - width)
            sites.append(
                around(pd.Series(chrom, range(len(summits))), summits, width // 2).assign(
                    signal=np.concatenate(strength),
                    strand=np.where(np.concatenate(forward), "+", "-"),
                )
            )
        peaks = pd.concat(sites, ignore_index=True)
        peaks["signal"] = (10 * peaks.signal * noise.lognormal(0, 0.2, len(peaks))).round(3)
        tracks[name] = peaks[peaks.signal > 3].sort_values(["chrom", "start"], ignore_index=True)
    return tracks


def write_study(
    folder: Path,
    sizes: Mapping[str, int] = DEMO_SIZES,
    boundaries: pd.DataFrame | None = None,
    *,
    seed: int = 0,
) -> None:
    """Writes every input of a study. `boundaries` (chrom, position) are the normal sample's."""
    rng = np.random.default_rng(seed)
    normal = (
        random_boundaries(sizes, rng) if boundaries is None else boundaries[["chrom", "position"]]
    )
    lost = rng.random(len(normal)) < _CHANGED_SHARE
    new = random_boundaries(sizes, np.random.default_rng([seed, 2]))
    new = new[nearest(_regions(new), _regions(normal))[1] > 3 * HALF_WIDTH]
    gained = new.sample(min(len(new), lost.sum()), random_state=rng)
    samples = {"normal": normal, "tumour": pd.concat([normal[~lost], gained])}
    folder.mkdir(parents=True, exist_ok=True)
    sheet = []
    for replicate, (name, own) in enumerate(samples.items()):
        _write(_regions(own).sort_values(["chrom", "start"]), folder / f"{name}.boundaries.bed")
        tracks = simulate_tracks(sizes, own, seed=seed, replicate=replicate)
        for track, peaks in tracks.items():
            narrow = peaks.assign(name=".", score=0, strand=".", p=-1, q=-1, summit=-1)
            _write(narrow[_NARROW_PEAK], folder / f"{name}.{track}.narrowPeak")
            sheet.append({"sample": name, "track": track, "file": f"{name}.{track}.narrowPeak"})
    _write(pd.DataFrame(sheet), folder / "samples.tsv", header=True)
    _write(pd.DataFrame(sizes.items()), folder / "genome.sizes")
    _write_genes(folder, sizes, _regions(pd.concat([normal[lost], gained])), rng)


def _write_genes(
    folder: Path, sizes: Mapping[str, int], changes: pd.DataFrame, rng: np.random.Generator
) -> None:
    """Genes beside a change are up in the tumour, and make up one of the pathways."""
    chrom = np.repeat(list(sizes), [size // 80_000 for size in sizes.values()])
    start = np.concatenate(
        [np.sort(rng.integers(0, n - 60_000, n // 80_000)) for n in sizes.values()]
    )
    count = len(start)
    genes = pd.DataFrame(
        {"chrom": chrom, "start": start, "end": start + rng.integers(2000, 60_000, count)}
    )
    genes["symbol"] = [f"SIM{number}" for number in range(1, count + 1)]
    genes["strand"] = rng.choice(["+", "-"], count)
    genes["biotype"] = np.where(rng.random(count) < 0.7, "protein_coding", "lncRNA")
    _write(genes, folder / "genes.tsv", header=True)
    touched = nearest(genes, changes)[1] < 150_000
    changed = touched | (rng.random(count) < 0.15)
    fold = np.where(touched, 2.5, changed * rng.choice([-2.5, 2.5], count)) + rng.normal(
        0, 0.3, count
    )
    padj = np.where(changed, 10 ** rng.uniform(-12, -2, count), rng.uniform(0.05, 1, count))
    expression = pd.DataFrame({"gene": genes.symbol, "log2FoldChange": fold, "padj": padj})
    _write(expression, folder / "expression.tsv", header=True)
    sets = {f"random set {n}": genes.symbol.sample(40, random_state=rng) for n in range(1, 31)}
    sets["planted beside changes"] = genes.symbol[touched][::2]
    lines = ["\t".join([name, "simulated", *members]) + "\n" for name, members in sets.items()]
    (folder / "pathways.gmt").write_text("".join(lines), encoding="utf-8")
    marker = rng.normal(8, 1, 200)
    until_event, followed = (
        rng.exponential(80 * np.exp(-0.6 * (marker - 8))),
        rng.uniform(20, 150, 200),
    )
    patients = {"time": np.minimum(until_event, followed), "event": (until_event < followed) * 1}
    _write(pd.DataFrame(patients | {"marker": marker}), folder / "patients.tsv", header=True)


def _regions(boundaries: pd.DataFrame) -> pd.DataFrame:
    regions = around(boundaries.chrom, boundaries.position.to_numpy(), HALF_WIDTH)
    return regions.assign(start=regions.start.clip(lower=0))


def _write(frame: pd.DataFrame, path: Path, *, header: bool = False) -> None:
    frame.to_csv(path, sep="\t", header=header, index=False, float_format="%.5g")

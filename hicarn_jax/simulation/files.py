"""Draws reads from a made-up genome, and writes them beside the truth."""

import dataclasses
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

import numpy as np

from hicarn_jax.common.errors import InputError
from hicarn_jax.common.lengths import Length, to_bp
from hicarn_jax.common.output import PathLike, atomic_folder
from hicarn_jax.contacts.band import to_pixels
from hicarn_jax.contacts.bins import Bins, Pixels
from hicarn_jax.contacts.limits import check_band, check_bins
from hicarn_jax.contacts.thin import chrom_rng
from hicarn_jax.io.write import create_map
from hicarn_jax.simulation.chromosome import REACH, Truth, decay_at, plaid, simulate_chromosome

# Chromosomes 1 to 22 and X, to the nearest Mb: 3.03 Gb.
HUMAN_MB = (249, 242, 198, 190, 182, 171, 159, 145, 138, 134, 135, 133, 114, 107, 102, 90, 83, 80,
            59, 64, 47, 51, 156)  # fmt: skip

_TRANS_SHARE = 0.2
_CHUNK_ROWS = 2000
_MOST_FAR_READS = 1e8  # in a chunk of rows


@dataclasses.dataclass(frozen=True)
class Simulation:
    """The files that `simulate` wrote."""

    counts: Path
    rates: Path | None
    domains: Path
    loops: Path


def simulate(
    target: PathLike,
    *,
    megabases: Sequence[float] = (20,),
    depth: float = 30.0,
    contacts: float | None = None,
    resolution: Length = 10_000,
    loops_per_mb: float = 3.0,
    rates: bool = True,
    seed: int = 0,
) -> Simulation:
    """Writes a made-up map, and its domains, loops and true rates.

    Args:
        target: The map to write. Beside `sim.cool` go `sim.domains.bed`, `sim.loops.bedpe` and
            `sim.rates.cool`.
        megabases: The size of each chromosome, in Mb.
        depth: The mean count between bins 100 kb apart.
        contacts: A rough total, in place of `depth`.
        resolution: The bin size.
        loops_per_mb: At most this many loops; 0 gives none.
        rates: Whether to write the true rates, which reach 3 Mb.
        seed: The same seed gives the same map.

    Returns:
        The paths of the files.
    """
    resolution = to_bp(resolution, "resolution")
    amounts = [*megabases, resolution, depth if contacts is None else contacts]
    if not len(megabases) or not all(0 < x < np.inf for x in amounts) or not loops_per_mb >= 0:
        raise InputError("sizes, resolution, depth and contacts must be positive numbers.")
    sizes = {f"chr{index}": max(round(mb * 1e6), 1) for index, mb in enumerate(megabases, 1)}
    bins = Bins(sizes, resolution, "simulated")
    check_bins(len(bins), resolution)
    longest = max(len(span) for span in bins.spans.values())
    check_band(longest, REACH // resolution, "Pass fewer --megabases or a coarser --resolution.")
    if contacts is not None:
        depth = contacts * (1 - _TRANS_SHARE * (len(sizes) > 1)) / _cis_contacts(bins)
    far = decay_at(np.arange(REACH // resolution, longest), resolution).sum()
    if depth * far * min(longest, _CHUNK_ROWS) > _MOST_FAR_READS:
        raise InputError(
            f"a depth of {depth:.3g} is over the limit for these bins, as distant reads are drawn "
            "one by one. Pass a smaller --depth or --contacts."
        )
    path = Path(target)
    files = Simulation(
        path,
        path.with_suffix(".rates.cool") if rates else None,
        path.with_suffix(".domains.bed"),
        path.with_suffix(".loops.bedpe"),
    )
    metadata = {"simulated": {"depth": depth, "loops_per_mb": loops_per_mb, "seed": seed}}
    with atomic_folder(path.parent) as folder:
        with create_map(folder / path.name, bins, metadata=metadata) as writer:
            genome = _Genome(bins, depth, loops_per_mb, seed)
            writer.write(genome.reads(), np.int32)
        if files.rates:
            with create_map(folder / files.rates.name, bins, metadata=metadata) as writer:
                writer.write(genome.rates())
        _write_features(
            genome.features, bins, folder / files.domains.name, folder / files.loops.name
        )
    return files


def _cis_contacts(bins: Bins) -> float:
    """At a depth of 1."""
    lengths = [len(span) for span in bins.spans.values()]
    return sum(
        float(decay_at(np.arange(n), bins.resolution) @ np.arange(n, 0, -1)) for n in lengths
    )


class _Genome:
    """Holds one chromosome's rates at a time, and makes them again when they are needed."""

    def __init__(self, bins: Bins, depth: float, loops_per_mb: float, seed: int) -> None:
        self._bins, self._depth, self._loops_per_mb, self._seed = bins, depth, loops_per_mb, seed
        self.features = {chrom: self._without_rates(chrom) for chrom in bins.sizes}
        self._coverage = np.concatenate([truth.coverage for truth in self.features.values()])
        self._compartments = np.concatenate(
            [truth.compartments for truth in self.features.values()]
        )
        lengths = np.array([len(span) for span in bins.spans.values()], float)
        trans_pixels = max((lengths.sum() ** 2 - lengths @ lengths) / 2, 1)
        trans = depth * _cis_contacts(bins) * _TRANS_SHARE / (1 - _TRANS_SHARE)
        self._trans_rate = trans / trans_pixels

    def rates(self) -> Iterator[Pixels]:
        for chrom, span in self._bins.spans.items():
            yield to_pixels(self._truth(chrom).rates.counts, span.start)

    def reads(self) -> Iterator[Pixels]:
        for chrom, span in self._bins.spans.items():
            rates, rng = self._truth(chrom).rates.counts, chrom_rng(self._seed, f"{chrom} reads")
            for start in range(0, len(span), _CHUNK_ROWS):
                near = to_pixels(
                    rng.poisson(rates[start : start + _CHUNK_ROWS]), span.start + start
                )
                rows = np.array(span[start : start + _CHUNK_ROWS])
                yield Pixels.merged([near, self._far_reads(rows, span, rng)])

    def _truth(self, chrom: str) -> Truth:
        return simulate_chromosome(
            len(self._bins.spans[chrom]),
            chrom_rng(self._seed, chrom),
            depth=self._depth,
            resolution=self._bins.resolution,
            loops_per_mb=self._loops_per_mb,
        )

    def _without_rates(self, chrom: str) -> Truth:
        truth = self._truth(chrom)
        return dataclasses.replace(truth, rates=truth.rates.crop(0, 1))

    def _far_reads(self, rows: np.ndarray, span: range, rng: np.random.Generator) -> Pixels:
        """Beyond the band most pixels are empty, so this draws reads and not pixels."""
        separations = np.arange(max(REACH // self._bins.resolution, 2), len(span))
        cis_rates = self._depth * decay_at(separations, self._bins.resolution)
        cis_rows = rows.repeat(rng.poisson(cis_rates.sum() * self._coverage[rows]))
        cis = cis_rows.copy()
        if len(cis):
            cis += rng.choice(separations, len(cis), p=cis_rates / cis_rates.sum())
        later = len(self._bins) - span.stop
        trans_rows = rows.repeat(rng.poisson(self._trans_rate * later * self._coverage[rows]))
        trans = span.stop + rng.integers(max(later, 1), size=len(trans_rows))
        row = np.concatenate([cis_rows[cis < span.stop], trans_rows])
        column = np.concatenate([cis[cis < span.stop], trans])
        return self._weighted(row, column, rng)

    def _weighted(self, row: np.ndarray, column: np.ndarray, rng: np.random.Generator) -> Pixels:
        """Each read stands for its partner's coverage and compartment, rounded at random."""
        weight = self._coverage[column] * plaid(self._compartments[row], self._compartments[column])
        reads = (weight + rng.random(len(weight))).astype(np.int64)
        return Pixels(row, column, reads).where(reads > 0)


def _write_features(truths: Mapping[str, Truth], bins: Bins, domains: Path, loops: Path) -> None:
    size = bins.resolution
    with domains.open("w") as bed, loops.open("w") as bedpe:
        for chrom, truth in truths.items():
            for start, stop, level in truth.domains:
                end = min(stop * size, bins.sizes[chrom])
                print(chrom, start * size, end, f"level{level}", sep="\t", file=bed)
            for anchors, enrichment in zip(truth.loops, truth.enrichments, strict=True):
                ends = [
                    x for anchor in anchors for x in (chrom, anchor * size, (anchor + 1) * size)
                ]
                print(*ends, "loop", f"{enrichment:.2f}", sep="\t", file=bedpe)

"""Measures every library, a chromosome at a time, with only one of them in memory at a time."""

import dataclasses
import logging
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from tqdm.auto import tqdm

from hicarn_jax.callers.loops.guide import Guide
from hicarn_jax.common.chroms import plain_name
from hicarn_jax.common.errors import InputError, listing
from hicarn_jax.common.threads import limited_threads, map_ahead, usable_cores
from hicarn_jax.conditions.agreement import coarse, correlations
from hicarn_jax.conditions.finding import Finder, Positions
from hicarn_jax.conditions.overall import reads_by_distance
from hicarn_jax.conditions.reach import Reach
from hicarn_jax.conditions.study import Study
from hicarn_jax.contacts.band import Band, outer
from hicarn_jax.contacts.blacklist import Blacklist
from hicarn_jax.contacts.expected import Expected
from hicarn_jax.contacts.hidden_reads import scored_pixels
from hicarn_jax.contacts.limits import check_analysed_band
from hicarn_jax.contacts.pileup import Pileup, pile_up
from hicarn_jax.contacts.scatter import map_scatter
from hicarn_jax.contacts.thin import chrom_rng, thin

_FEWEST_BINS = 20
_CONTROLS = 12_000  # of each kind in all, or as many as fit
_MOST_WORKERS = 3  # each holds a chromosome

# A condition with more reads than this many times the other's is thinned, or a feature that only
# the other has would drown in the pool. Tests must use the same reads, to stay unbiased.
_MOST_UNEQUAL = 2

_log = logging.getLogger(__name__)


class Measured(NamedTuple):
    """One library on one chromosome. `scatter` is that of the reads that were tested."""

    features: dict[str, Pileup]
    controls: dict[str, Pileup]
    scatter: float
    depth: float
    by_distance: np.ndarray


@dataclasses.dataclass(frozen=True)
class Chromosome:
    name: str
    bins: int  # that both conditions cover
    reads: np.ndarray  # of each condition, between those bins
    positions: dict[str, Positions]
    libraries: list[Measured]
    scc: np.ndarray


def measure_study(
    study: Study,
    reach: Reach,
    lists: dict[str, pd.DataFrame],
    guide: Guide,
    blacklist: Blacklist,
    seed: int,
) -> list[Chromosome]:
    """Every chromosome that has enough contacts in every library."""
    lengths = {chrom: len(study.bins.spans[chrom]) for chrom in study.spellings}
    long_enough = [chrom for chrom, length in lengths.items() if length >= _FEWEST_BINS]
    check_analysed_band(max(lengths.values()), reach.band_width)
    step = max(sum(lengths.values()) // _CONTROLS, reach.window // 4)
    finder = Finder(study.bins, reach, lists, guide, blacklist, step)
    measurer = _Measurer(study, finder, [map_scatter(one) for one in study.maps], seed)
    found = map_ahead(measurer, long_enough, min(usable_cores(), _MOST_WORKERS))
    with limited_threads():
        bar = tqdm(found, "Comparing", len(long_enough), leave=False, delay=2, disable=None)
        parts = [part for part in bar if part]
    if not parts:
        raise InputError(
            f"nothing to compare in {listing(one.path for one in study.maps)}: no chromosome has "
            f"contacts in every map, in {_FEWEST_BINS} shared bins of {reach.resolution} bp."
        )
    done = {part.name for part in parts}
    if left_out := [chrom for chrom in lengths if chrom not in done]:
        _log.warning(f"Too short, or too empty in some map, and left out: {listing(left_out)}.")
    if guide and not any(part.positions["loops"].guided for part in parts):
        _log.warning(
            "The tracks are not used: the loops were listed, or the reads show none at their peaks."
        )
    return parts


@dataclasses.dataclass(frozen=True)
class _Measurer:
    """What is the same for every chromosome. `scatters` are by library."""

    study: Study
    finder: Finder
    scatters: list[float]
    seed: int

    def __call__(self, chrom: str) -> Chromosome | None:
        """None if the conditions share too few bins."""
        with tempfile.TemporaryDirectory() as folder:
            shelf = _Shelf(Path(folder), self.study.bins.resolution)
            good = self._read(chrom, shelf)
            if good.sum() < _FEWEST_BINS:
                return None
            usable = scored_pixels(good, self.finder.reach.band_width)
            reads = np.array([band.counts.sum(where=usable, dtype=float) for band in shelf])
            if not reads.all():
                return None
            return self._measure(chrom, shelf, good, reads)

    def _read(self, chrom: str, shelf: "_Shelf") -> np.ndarray:
        """Shelves each library, and gives the bins that both conditions cover well and may use."""
        study, covered = self.study, []
        for side in (0, 1):
            counts = np.zeros((len(study.bins.spans[chrom]), self.finder.reach.band_width), "f4")
            for library in study.libraries(side):
                band = study.band(library, chrom, counts.shape[1])
                shelf.put(library, band)
                counts += band.counts
            pool = Band(counts, shelf.resolution)
            covered.append(Expected.of(pool).well_covered if pool.mask.any() else pool.mask)
        return (
            covered[0] & covered[1] & ~self.finder.blacklist.bins(chrom, len(pool), pool.resolution)
        )

    def _measure(
        self, chrom: str, shelf: "_Shelf", good: np.ndarray, reads: np.ndarray
    ) -> Chromosome:
        reach, sides = self.finder.reach, self.study.sides
        totals = np.bincount(sides, reads)
        shares = np.minimum(_MOST_UNEQUAL * totals.min() / totals, 1)[sides]
        scatters = 1 + shares * (np.array(self.scatters) - 1)
        # By its reads, so that a library's draws do not depend on the order of the maps.
        rngs = [chrom_rng(self.seed, f"{plain_name(chrom)} {own}") for own in reads]
        inside = outer(good, reach.band_width)
        pool, whole, small = np.zeros(inside.shape), [], []
        for library, band in enumerate(shelf):
            band = Band(band.counts * inside, band.resolution)
            whole.append((band.depth, reads_by_distance(band, reach.width)))
            small.append(coarse(band, reach.width, reads.min() / reads[library], rngs[library]))
            if shares[library] < 1:
                band = Band(thin(band.counts, shares[library], rngs[library]), band.resolution)
            shelf.put(library, band)
            # A noisier library counts for less, or the features chosen would favour it.
            pool += band.counts * (scatters.min() / scatters[library])
        if np.ptp(scatters):  # the callers know reads by their being whole
            pool = np.floor(pool + chrom_rng(self.seed, plain_name(chrom)).random(pool.shape))
        pooled = Band(pool.astype(np.float32), shelf.resolution)
        positions = self.finder(chrom, pooled, float(scatters.min()), good)
        libraries = [
            Measured(*self._pileups(band, good, positions), scatter, *own)
            for band, scatter, own in zip(shelf, scatters, whole, strict=True)
        ]
        return Chromosome(chrom, int(good.sum()), totals, positions, libraries, correlations(small))

    def _pileups(
        self, band: Band, good: np.ndarray, positions: dict[str, Positions]
    ) -> tuple[dict[str, Pileup], dict[str, Pileup]]:
        expected, features, controls = Expected.of(band), {}, {}
        for kind, stencil in self.finder.reach.stencils.items():
            parts = np.split(positions[kind].anchors, [len(positions[kind].features)])
            features[kind], controls[kind] = (
                pile_up(band, expected, anchors, stencil, good) for anchors in parts
            )
        return features, controls


@dataclasses.dataclass
class _Shelf:
    """Each library's band, on disk: reading that is far quicker than reading the map again."""

    folder: Path
    resolution: int
    _files: dict[int, Path] = dataclasses.field(default_factory=dict)

    def put(self, library: int, band: Band) -> None:
        np.save(self._files.setdefault(library, self.folder / f"{library}.npy"), band.counts)

    def __iter__(self) -> Iterator[Band]:
        return (Band(np.load(self._files[one]), self.resolution) for one in sorted(self._files))

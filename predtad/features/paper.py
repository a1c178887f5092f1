"""The features of Chyr et al. 2021: each value in a bin and in its ten neighbours on each side."""

import lightgbm
import numpy as np

from hicarn_jax.common.ranges import around
from hicarn_jax.common.tracks.peaks import Peaks
from predtad.inputs.annotation import Annotation
from predtad.inputs.genome import BIN, Genome
from predtad.inputs.tracks import Methylation, Sample, Track

CHROMOSOME = "chromosome: number"
_NEIGHBOURS = 10


class PaperFeatures:
    stride = 1
    shortfall = 0.0

    def __init__(self, sample: Sample, annotation: Annotation) -> None:
        genome = self._genome = sample.genome
        values = {f"{name}:": _track_values(t, genome) for name, t in sample.tracks.items()}
        for factor, sites in annotation.sites.items():
            values[f"{factor} sites:"] = genome.touching(sites.rows).astype(np.float32)
        if (genes := annotation.genes) is not None:
            starts = around(genes.chrom, genes.tss, 0)
            values["genes: coding"] = genome.touching(starts[genes.coding])
            values["genes: noncoding"] = genome.touching(starts[~genes.coding])
            if "housekeeping" in genes:
                values["housekeeping:"] = genome.touching(starts[genes.housekeeping])
        values["position:"] = _arm_position(genome)
        self._columns = {
            f"{prefix} bin {offset:+d}": (column, offset)
            for column, prefix in enumerate(values)
            for offset in range(-_NEIGHBOURS, _NEIGHBOURS + 1)
        }
        self._columns[CHROMOSOME] = (len(values), 0)
        self.names = list(self._columns)
        # Ten empty rows lie around each chromosome, and the last column stays empty.
        self._row = np.arange(genome.n_bins) + _NEIGHBOURS * (genome.chrom_of_bin + 1)
        shape = (self._row[-1] + _NEIGHBOURS + 1, len(values) + 2)
        self._values = np.full(shape, np.nan, dtype=np.float32)
        for column, one in enumerate([*values.values(), genome.chrom_of_bin]):
            self._values[self._row, column] = one

    def rows(self, bins: np.ndarray, names: list[str]) -> "LazyRows":
        width = self._values.shape[1]
        columns, offsets = np.array([self._columns.get(n, (width - 1, 0)) for n in names]).T
        return LazyRows(self._values.ravel(), self._row[bins] * width, offsets * width + columns)


class LazyRows(lightgbm.Sequence):
    """Rows made on demand: at the paper's width, the whole matrix would take 5 GB."""

    batch_size = 2048

    def __init__(self, values: np.ndarray, row_starts: np.ndarray, shifts: np.ndarray) -> None:
        self._values, self._row_starts, self._shifts = values, row_starts, shifts

    def __len__(self) -> int:
        return len(self._row_starts)

    def __getitem__(self, rows: int | slice | list[int] | np.ndarray) -> np.ndarray:
        return self._values[np.add.outer(self._row_starts[rows], self._shifts)].astype(np.float64)


def _track_values(track: Track, genome: Genome) -> np.ndarray:
    if isinstance(track, Methylation):
        return track.totals / np.where(track.counts > 0, track.counts, np.nan)
    if isinstance(track, Peaks):
        counts = genome.touching(track.rows)
        means = genome.touching(track.rows, track.rows.signal.to_numpy()) / np.maximum(counts, 1)
        present = counts > 0
    else:
        means, present = track.means, track.means != 0
    lower, upper = np.quantile(means[present], [0.25, 0.75])
    ceiling = upper + (upper - lower)
    scaled = np.minimum(1, np.where(present, means, 0) / (ceiling if ceiling > 0 else 1))
    covered = [chrom for chrom, span in genome.spans.items() if present[span].any()]
    return np.where(genome.on(covered), scaled, np.nan).astype(np.float32)


def _arm_position(genome: Genome) -> np.ndarray:
    """0 at the centromere and 1 at the telomere; NaN where no centromere is known."""
    position = np.full(genome.n_bins, np.nan)
    centromeres = genome.gaps[genome.gaps.kind.str.startswith("centromere")]
    for chrom, rows in centromeres.groupby("chrom"):
        span, first, last = genome.spans[str(chrom)], rows.start.min(), rows.end.max()
        middles = (np.arange(span.stop - span.start) + 0.5) * BIN
        position[span] = np.interp(
            middles, [0, first, last, genome.sizes[str(chrom)]], [1, 0, 0, 1]
        )
    return position

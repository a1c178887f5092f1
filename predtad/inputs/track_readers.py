"""Reads track files of every format into a `Sample`."""

import dataclasses
import functools
import logging
from collections.abc import Callable, Iterable

import numpy as np
import pandas as pd

from hicarn_jax.common.chroms import plain_name
from hicarn_jax.common.errors import InputError
from hicarn_jax.common.output import PathLike
from hicarn_jax.common.tables import Source, label_of
from hicarn_jax.common.tracks.bigwig import mean_signal, open_bigwig
from hicarn_jax.common.tracks.files import METHYLATION, TrackFile, Tracks, replicates_of
from hicarn_jax.common.tracks.peaks import Peaks
from hicarn_jax.common.tracks.placing import check_sizes, place
from hicarn_jax.common.tracks.reading import is_bigwig, peaks_or_chunks
from predtad.inputs.genome import BIN, Genome
from predtad.inputs.liftover import Chain, read_chain
from predtad.inputs.methylation import read_methylation
from predtad.inputs.tracks import Methylation, Sample, Signal, Track

_LOG = logging.getLogger(__name__)


def load_sample(
    genome: Genome, tracks: Tracks, *, name: str = "sample", chain: PathLike | None = None
) -> Sample:
    """Reads one sample's tracks, and refuses those of another build or of another kind.

    Args:
        genome: From `load_genome`.
        tracks: Maps each track's name to a file or a data frame, or to a list of replicates.
            Words such as "CTCF=ctcf.bed,RAD21=rad21.bed" do too.
        name: The sample's, in reports.
        chain: A UCSC chain file that lifts the peaks to `genome` from another build.

    Returns:
        The sample, with its replicates pooled.
    """
    replicates = {
        track: [dataclasses.replace(file, chain=file.chain or chain) for file in files]
        for track, files in replicates_of(tracks).items()
    }
    if not replicates:
        raise InputError(f"{name} has no tracks. Give at least one, as in CTCF=peaks.narrowPeak.")
    chains = functools.cache(read_chain)
    loaded = {key: _read_track(files, genome, chains) for key, files in sorted(replicates.items())}
    return Sample(genome, loaded, name)


def _read_track(files: list[TrackFile], genome: Genome, chains: Callable[..., Chain]) -> Track:
    lifts = [chains(file.chain) if file.chain else None for file in files]
    if files[0].track == METHYLATION:
        sums = [_methylation(f.source, genome, lift) for f, lift in zip(files, lifts, strict=True)]
        return Methylation(*np.sum(sums, axis=0))
    parts = [_peaks_or_signal(f, genome, lift) for f, lift in zip(files, lifts, strict=True)]
    peaks = [part for part in parts if isinstance(part, pd.DataFrame)]
    if len(peaks) == len(parts):
        return Peaks.pool(peaks)
    if peaks:
        raise InputError(f"the replicates of {files[0].track} mix peaks and signal. Use one kind.")
    # Each replicate counts equally, whatever its depth.
    depths = [np.abs(part).mean() for part in parts]
    scaled = [part / depth for part, depth in zip(parts, depths, strict=True)]
    return Signal(np.mean(scaled, axis=0) * np.mean(depths))


def _peaks_or_signal(
    file: TrackFile, genome: Genome, lift: Chain | None
) -> pd.DataFrame | np.ndarray:
    source, label = file.source, label_of(file.source)
    rows = () if is_bigwig(source) else peaks_or_chunks(file)
    if isinstance(rows, pd.DataFrame):
        return _placed(rows, genome, label, lift)
    if lift:
        raise InputError(f"{label} is a signal track, and a chain file lifts only peaks.")
    means = (
        _bigwig_means(label, genome) if is_bigwig(source) else _bedgraph_means(rows, genome, label)
    )
    if not means.any():
        raise InputError(f"{label} has no signal on the chromosomes of {genome.name}.")
    return means


def _placed(frame: pd.DataFrame, genome: Genome, label: str, lift: Chain | None) -> pd.DataFrame:
    return place(lift.lift(frame, genome, label) if lift else frame, genome, label, mapped=True)


def _bedgraph_means(chunks: Iterable[pd.DataFrame], genome: Genome, label: str) -> np.ndarray:
    means, known = np.zeros(genome.n_bins), set(map(plain_name, genome.sizes))
    for chunk in chunks:
        if known & set(map(plain_name, chunk.chrom.unique())):
            placed = place(chunk, genome, label)
            means += genome.coverage(placed, np.nan_to_num(placed.score, posinf=0, neginf=0))
        else:
            _LOG.warning("%s: dropped %d rows that lie outside %s.", label, len(chunk), genome.name)
    return means


def _bigwig_means(path: str, genome: Genome) -> np.ndarray:
    means = np.zeros(genome.n_bins)
    with open_bigwig(path) as bigwig:
        check_sizes(bigwig.chroms(), genome, path)
        spelling = {plain_name(chrom): chrom for chrom in bigwig.chroms()}
        for chrom, span in genome.spans.items():
            if name := spelling.get(plain_name(chrom)):
                count = span.stop - span.start
                means[span] = mean_signal(bigwig, name, 0, count * BIN, count)
    return np.nan_to_num(means, posinf=0, neginf=0)


def _methylation(source: Source, genome: Genome, lift: Chain | None) -> np.ndarray:
    sites = _placed(read_methylation(source), genome, label_of(source), lift)
    return np.array([genome.touching(sites, sites.score.to_numpy()), genome.touching(sites)])

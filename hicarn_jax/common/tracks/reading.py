"""Reads peak files."""

import itertools
import re
from collections.abc import Collection, Iterator, Mapping

import pandas as pd

from hicarn_jax.common.errors import InputError, listing
from hicarn_jax.common.intervals import interval_chunks
from hicarn_jax.common.tables import Source, label_of
from hicarn_jax.common.tracks.builds import Assembly
from hicarn_jax.common.tracks.checks import check_on_motifs, check_shape
from hicarn_jax.common.tracks.files import TrackFile, Tracks, replicates_of, unknown_track
from hicarn_jax.common.tracks.motifs import read_motifs, strands_of
from hicarn_jax.common.tracks.peaks import Peaks
from hicarn_jax.common.tracks.placing import place


def read_sites(
    tracks: Tracks,
    sizes: Mapping[str, int],
    *,
    motifs: Source | None = None,
    known: Collection[str] = ("CTCF", "RAD21"),
    name: str = "the map",
) -> dict[str, pd.DataFrame]:
    """Each track's sites on the chromosomes of `sizes`, which messages call `name`.

    The columns are chrom, start, end, summit, strength (a rank from 0 to 1) and strand ("."
    without a motif). Sound peaks of another build or place raise `MisplacedError`.
    """
    replicates, genome = replicates_of(tracks), Assembly(name, dict(sizes))
    if unknown := sorted(set(replicates) - set(known)):
        raise unknown_track(unknown[0], known)
    if motifs is not None and not replicates:
        raise InputError("--motifs gives strands to peaks, so it needs --tracks.")
    stranded = None if motifs is None else read_motifs(motifs, genome)
    sites = {}
    for track, files in replicates.items():
        own = Peaks.pool([_placed_peaks(f, genome) for f in files]).sites.reset_index(drop=True)
        if stranded is not None and track == "CTCF":
            check_on_motifs(own, stranded, listing(label_of(file.source) for file in files))
        own["strand"] = "." if stranded is None else strands_of(own, stranded)
        sites[track] = own[["chrom", "start", "end", "summit", "strength", "strand"]]
    return sites


def is_bigwig(source: Source) -> bool:
    return label_of(source).lower().endswith((".bw", ".bigwig"))


def peaks_or_chunks(file: TrackFile) -> pd.DataFrame | Iterator[pd.DataFrame]:
    """All the rows of a peak file, or a bedGraph's a chunk at a time."""
    source, label = file.source, label_of(file.source)
    if re.search(r"\.(bam|cram|bb|bigbed|bignarrowpeak|wig)(\.gz)?$", label.lower()):
        raise InputError(
            f"{label}: give peaks as narrowPeak or BED, or signal as bigWig or bedGraph."
        )
    rest = interval_chunks(source)
    first = next(rest)
    chunks = itertools.chain([first], rest)
    if _is_signal(first, label):
        return chunks
    rows = pd.concat(list(chunks))
    check_shape(file.track, rows, label)
    return rows


def _placed_peaks(file: TrackFile, genome: Assembly) -> pd.DataFrame:
    rows, label = None if is_bigwig(file.source) else peaks_or_chunks(file), label_of(file.source)
    if not isinstance(rows, pd.DataFrame):
        raise InputError(f"{label} is a signal track. Give peaks, as narrowPeak or BED.")
    return place(rows, genome, label)


def _is_signal(frame: pd.DataFrame, label: str) -> bool:
    """A bedGraph by its name, or by intervals that follow one another with no space between."""
    if "score" not in frame or "signal" in frame or "name" in frame:
        return False
    joined = frame.start.isin(frame.end).mean() > 0.5
    return joined or bool(re.search(r"\.(bedgraph|bdg|bg)(\.\w+)?$", label.lower()))

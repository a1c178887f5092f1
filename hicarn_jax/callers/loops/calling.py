"""Calls loops along a whole map, and checks their anchors against CTCF peaks."""

import dataclasses
import logging

import numpy as np
import pandas as pd

from hicarn_jax.callers.loops.field import anchors
from hicarn_jax.callers.loops.finding import DEFAULT_FDR, check_fdr, selected
from hicarn_jax.callers.loops.genome import Search, search
from hicarn_jax.callers.loops.guide import Guide
from hicarn_jax.callers.loops.level import FEW_LOOPS
from hicarn_jax.common.chroms import Chroms, chrom_names, plain_name
from hicarn_jax.common.errors import InputError
from hicarn_jax.common.intervals import read_intervals
from hicarn_jax.common.lengths import Length
from hicarn_jax.common.output import PathLike, optional_files
from hicarn_jax.common.spreadsheet import write_tsv
from hicarn_jax.common.tables import Source, files_among, label_of
from hicarn_jax.common.tracks.files import Tracks, replicates_of
from hicarn_jax.contacts.bins import Bins
from hicarn_jax.contacts.blacklist import Blacklist, overlapped_bins, regions_on
from hicarn_jax.contacts.frames import intervals
from hicarn_jax.io.read import MapSource, open_map

_ANCHOR_SLACK = 5000  # a peak this near an anchor's bin is on it
COARSEST_BINS = 50_000  # of the bins that the networks learned

_log = logging.getLogger(__name__)


@dataclasses.dataclass(frozen=True)
class Loops:
    """The loops of a map.

    Attributes:
        calls: BEDPE's ten columns, the score being the enrichment; z, q and reads; with `ctcf`,
            ctcf1 and ctcf2; probability; and with `tracks`, probability_from_reads.
        ctcf_share: With `ctcf`, the share of anchors on a peak, among the loops that the reads
            alone give. It is NaN if there are none.
        ctcf_by_chance: The same share of all the bins that were searched.
        level: How common loops are in this map: about 1 as usual, and 0 with none.
        prior_weight: With `tracks`, how far they were trusted, from 0 to 1.
    """

    calls: pd.DataFrame
    ctcf_share: float | None = None
    ctcf_by_chance: float | None = None
    level: float = 1.0
    prior_weight: float | None = None


def call_loops(
    source: MapSource,
    target: PathLike | None = None,
    *,
    tracks: Tracks | None = None,
    motifs: Source | None = None,
    blacklist: Source | None = None,
    ctcf: Source | None = None,
    fdr: float = DEFAULT_FDR,
    input_depth: float | None = None,
    max_distance: Length | None = None,
    resolution: Length | None = None,
    chroms: Chroms = None,
) -> Loops:
    """Finds the loops of a raw, balanced or enhanced map, each with a probability of 0.3 or more.

    Args:
        source: The map.
        target: A .bedpe file to write.
        tracks: CTCF or RAD21 peaks to guide the search, as in `{"CTCF": "ctcf.narrowPeak"}`.
        motifs: Stranded CTCF motifs, which give the peaks of `tracks` their directions.
        blacklist: Regions in which no anchor may lie.
        ctcf: Peaks on which to count anchors. They do not guide the search.
        fdr: The largest expected share of false calls.
        input_depth: For a map that another program denoised: the mean count, between bins 100 kb
            apart, of the raw map that it started from.
        max_distance: The longest loop. By default 2 Mb.
        resolution: The bin size. By default the file's only one, or else 10 kb.
        chroms: The chromosomes to search. By default all.

    Returns:
        The calls, and what was fitted to the map.
    """
    check_fdr(fdr)
    if input_depth is not None and not 0 < input_depth < np.inf:
        raise InputError(f"--input_depth is a positive number, not {input_depth:g}.")
    chroms = chrom_names(chroms)
    contacts = open_map(source, resolution, chroms)
    if (size := contacts.bins.resolution) > COARSEST_BINS:
        raise InputError(
            f"{contacts.path} has bins of {size} bp, and loops do not show in bins over "
            f"{COARSEST_BINS}. Pass a finer --resolution, or bin the reads at 25 kb or less."
        )
    if input_depth and contacts.enhancement:
        raise InputError(f"{contacts.path} records its input's depth. Leave out --input_depth.")
    files = [file for own in replicates_of(tracks or {}).values() for file in own]
    tables = [motifs, blacklist, ctcf, *(file.source for file in files)]
    inputs = [contacts.path, *files_among(*tables)]
    with optional_files(target, [".bedpe"], inputs) as outputs:
        peaks = None if ctcf is None else regions_on(contacts, read_intervals(ctcf), label_of(ctcf))
        left_out, guide = Blacklist.read(blacklist, contacts), Guide.read(files, motifs, contacts)
        found = search(contacts, chroms, max_distance, guide, left_out, input_depth)
        calls = _table(found.guided, fdr, contacts.bins, peaks)
        if not files:
            calls = calls.drop(columns="probability_from_reads")
        elif found.shaped_by_peaks:
            calls["probability_from_reads"] = np.nan
        for file in outputs:
            write_tsv(calls.rename(columns={"chrom1": "#chrom1"}), file)
    if found.fit.level < FEW_LOOPS:
        _log.warning("This map shows few loops or none, so only the plainest dots are called.")
    share = by_chance = None
    if peaks is not None:
        share, by_chance = _ctcf_shares(found, fdr, contacts.bins, peaks)
    return Loops(calls, share, by_chance, found.fit.level, found.fit.weight if files else None)


def _table(
    tables: dict[str, pd.DataFrame], fdr: float, bins: Bins, peaks: dict[str, np.ndarray] | None
) -> pd.DataFrame:
    frames = []
    for chrom, found in zip(tables, selected(list(tables.values()), fdr), strict=True):
        ends, size = anchors(found).T, found["size"].to_numpy()
        halves = [intervals(bins, chrom, end, end + size, str(n)) for n, end in enumerate(ends, 1)]
        calls = pd.concat(halves, axis=1)
        calls = calls.assign(name="loop", score=found.enrichment, strand1=".", strand2=".")
        calls = calls.join(found[["z", "q", "reads"]])
        if peaks is not None:
            bound = np.cumsum(np.append(0, _on_peaks(peaks, chrom, bins)))
            calls[["ctcf1", "ctcf2"]] = (
                bound.take(ends + size, mode="clip") > bound[ends]
            ).T.astype(int)
        frames.append(calls.join(found[["probability", "probability_from_reads"]]))
    return pd.concat(frames, ignore_index=True)


def _ctcf_shares(
    found: Search, fdr: float, bins: Bins, peaks: dict[str, np.ndarray]
) -> tuple[float, float]:
    """Never of guided calls, which were chosen for lying at peaks."""
    searched = [
        overlapped_bins(peaks.get(plain_name(chrom)), len(good), found.bin_size, _ANCHOR_SLACK)[
            good
        ]
        for chrom, good in found.good.items()
    ]
    calls = _table(found.alone, fdr, bins, peaks)
    on_peaks = calls[["ctcf1", "ctcf2"]].to_numpy()
    share = on_peaks.mean() if len(calls) and not found.shaped_by_peaks else np.nan
    return float(share), float(np.concatenate(searched).mean())


def _on_peaks(peaks: dict[str, np.ndarray], chrom: str, bins: Bins) -> np.ndarray:
    own = peaks.get(plain_name(chrom))
    return overlapped_bins(own, len(bins.spans[chrom]), bins.resolution, _ANCHOR_SLACK)

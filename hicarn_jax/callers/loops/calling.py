"""Calls loops along a whole map, and checks their anchors against CTCF peaks."""

import dataclasses
import logging

import numpy as np
import pandas as pd

from hicarn_jax.callers.loops.field import (
    FALSE_DISCOVERY_RATE,
    LoopField,
    Shape,
    anchors,
    check_fdr,
)
from hicarn_jax.common.chroms import Chroms, chrom_names, plain_name
from hicarn_jax.common.errors import InputError, listing
from hicarn_jax.common.intervals import read_intervals
from hicarn_jax.common.output import PathLike, optional_files
from hicarn_jax.common.spreadsheet import write_tsv
from hicarn_jax.contacts.band import Band
from hicarn_jax.contacts.chromosomes import each_chromosome, in_bins
from hicarn_jax.contacts.contact_map import ContactMap
from hicarn_jax.contacts.evidence import Evidence, Kind
from hicarn_jax.contacts.frames import bedpe
from hicarn_jax.io.read import open_map

_ANCHOR_SLACK = 5000  # a peak this near an anchor's bin is on it

_log = logging.getLogger(__name__)


@dataclasses.dataclass(frozen=True)
class Loops:
    """`calls` has BEDPE's ten columns, the score being the enrichment, then z, q and reads.

    With peaks it has ctcf1 and ctcf2 too. `ctcf_share` is then the share of anchors on a peak,
    and `ctcf_by_chance` that of all the bins that were searched.
    """

    calls: pd.DataFrame
    ctcf_share: float | None = None
    ctcf_by_chance: float | None = None


def call_loops(
    source: PathLike,
    target: PathLike | None = None,
    *,
    ctcf: PathLike | None = None,
    fdr: float = FALSE_DISCOVERY_RATE,
    input_depth: float | None = None,
    max_distance: int | None = None,
    resolution: int | None = None,
    chroms: Chroms = None,
) -> Loops:
    """The loops of a raw, balanced or enhanced map.

    `input_depth` is for a map that another program denoised: the mean count, between bins
    100 kb apart, of the raw map that it started from.
    """
    check_fdr(fdr)
    if input_depth is not None and not 0 < input_depth < np.inf:
        raise InputError(f"--input_depth is a positive number, not {input_depth:g}.")
    chroms = chrom_names(chroms)
    contacts = open_map(source, resolution, chroms)
    if input_depth and contacts.enhancement:
        raise InputError(f"{contacts.path} records its input's depth. Leave out --input_depth.")
    bins, shape = contacts.bins, Shape.at(contacts.bins.resolution)
    width = in_bins("max_distance", max_distance, bins.resolution, shape.shortest + 1)
    width = min(width, max(map(len, bins.spans.values())))

    def work(chrom: str, bands: list[Band]) -> tuple[pd.DataFrame, np.ndarray]:
        first, stop = bands[0].covered
        field = loop_field(contacts, chrom, bands[0].crop(first, stop), input_depth)
        found = field.find(width, fdr)
        ends = anchors(found) + first
        calls = bedpe(bins, chrom, ends).assign(
            name="loop", score=found.enrichment, strand1=".", strand2="."
        )
        calls[["z", "q", "reads"]] = found[["z", "q", "reads"]]
        if peaks is None:
            return calls, np.zeros(0, bool)
        bound = _on_peaks(peaks.get(plain_name(chrom)), len(bands[0]), bins.resolution)
        calls[["ctcf1", "ctcf2"]] = bound[ends].astype(int)
        return calls, bound[first:stop][field.good]

    with optional_files(target, [".bedpe"], [contacts.path, *filter(None, [ctcf])]) as files:
        peaks = _read_peaks(ctcf, contacts, chroms) if ctcf else None
        parts = list(
            each_chromosome(
                work,
                [contacts],
                chroms,
                width + shape.margin,
                fewest_bins=shape.fewest_bins,
                doing="Loops",
            )
        )
        calls = pd.concat([part[0] for part in parts], ignore_index=True)
        for file in files:
            write_tsv(calls.rename(columns={"chrom1": "#chrom1"}), file)
    if peaks is None:
        return Loops(calls)
    share = calls[["ctcf1", "ctcf2"]].to_numpy().mean() if len(calls) else np.nan
    return Loops(calls, float(share), float(np.concatenate([part[1] for part in parts]).mean()))


def loop_field(
    contacts: ContactMap, chrom: str, band: Band, input_depth: float | None = None
) -> LoopField:
    """A band of `contacts` in units of reads, whatever kind of values the map holds."""
    if input_depth:
        evidence = Evidence(Kind.SMOOTH, input_depth / (band.depth or 1), band.width)
    else:
        evidence = Evidence.of(band, chrom, contacts.enhancement)
    if evidence.scale is None:
        raise InputError(
            f"{contacts.path} looks denoised, but does not say from how many reads, so its loops "
            "cannot be told from noise. Run `hicarn loops` with --input_depth, the raw map's mean "
            "count between bins 100 kb apart."
        )
    return LoopField(Band(band.counts * evidence.scale, band.resolution), evidence.denoised)


def _read_peaks(path: PathLike, contacts: ContactMap, chroms: Chroms) -> dict[str, np.ndarray]:
    table = read_intervals(path)
    names = table.chrom.map({name: plain_name(name) for name in table.chrom.unique()})
    peaks = {str(name): rows[["start", "end"]].to_numpy() for name, rows in table.groupby(names)}
    chosen = {plain_name(chrom): chrom for chrom in contacts.select(chroms)}
    shared = [name for name in chosen if name in peaks]
    if not shared:
        raise InputError(
            f"{path} has no peak on a chromosome of {contacts.path}: it has "
            f"{listing(table.chrom.unique(), 4)}, and the map {listing(chosen.values(), 4)}."
        )
    sizes = contacts.bins.sizes
    if past := [chosen[name] for name in shared if peaks[name][:, 0].max() > sizes[chosen[name]]]:
        _log.warning(f"{path} has peaks past the end of {listing(past)}. Is it another assembly?")
    return peaks


def _on_peaks(peaks: np.ndarray | None, length: int, resolution: int) -> np.ndarray:
    """For each bin of a chromosome."""
    if peaks is None:
        return np.zeros(length, bool)
    starts = np.arange(length) * resolution - _ANCHOR_SLACK
    begun = np.sort(peaks[:, 0]).searchsorted(starts + resolution + 2 * _ANCHOR_SLACK)
    return begun > np.sort(peaks[:, 1]).searchsorted(starts, "right")

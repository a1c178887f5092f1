"""The domains and loops to draw with each map: given, or called on the spot."""

import dataclasses
from collections.abc import Callable, Sequence

import pandas as pd

from hicarn_jax.common.errors import InputError
from hicarn_jax.common.intervals import read_intervals, read_loops
from hicarn_jax.common.locus.reading import absence, domains_and_boundaries
from hicarn_jax.common.locus.tracks import BLUE, Arcs, Boundaries, Track, cis_loops, overlapping
from hicarn_jax.common.region import Region
from hicarn_jax.common.tables import Source
from hicarn_jax.contacts.contact_map import ContactMap
from hicarn_jax.report.heatmaps import Panel


@dataclasses.dataclass(frozen=True, eq=False)
class Marks:
    """One map's. Maps that were given the same file share its track."""

    domains: pd.DataFrame | None
    boundaries: Track | None
    loops: Track | None

    def on(self, panel: Panel, region: Region) -> Panel:
        domains = boundaries = loops = None
        if self.domains is not None and self.boundaries:
            domains = overlapping(self.domains, region)[["start", "end"]].to_numpy(float)
            boundaries = overlapping(self.boundaries.frame, region)[["start", "end"]]
            boundaries = boundaries.to_numpy(float).mean(axis=1)
        if self.loops:
            loops = cis_loops(self.loops.frame, region.chrom).to_numpy()
        return dataclasses.replace(panel, domains=domains, boundaries=boundaries, loops=loops)


def marks_of(
    maps: Sequence[ContactMap],
    region: Region,
    tads: Sequence[Source],
    loops: Sequence[Source],
    call: bool,
) -> list[Marks]:
    def read_tads(source: Source) -> tuple[pd.DataFrame, Track]:
        calls = read_intervals(source, allow_empty=True)
        domains, boundaries = domains_and_boundaries(calls, 2 * maps[0].bins.resolution)
        return domains, Boundaries(
            "boundaries", boundaries, absence(source, calls.chrom, region), BLUE
        )

    def read_arcs(source: Source) -> Track:
        calls = read_loops(source)
        return Arcs("loops", calls, absence(source, calls.chrom1, region), BLUE)

    def for_each_map(flag: str, given: Sequence[Source], read: Callable) -> list:
        if len(given) not in (0, 1, len(maps)):
            raise InputError(f"--{flag} takes one file, or one for each map; not {len(given)}.")
        return [read(one) for one in given] * (len(maps) // len(given)) if given else []

    domains, arcs = for_each_map("tads", tads, read_tads), for_each_map("loops", loops, read_arcs)
    if call:
        from hicarn_jax.callers.domains.calling import call_tads
        from hicarn_jax.callers.loops.calling import COARSEST_BINS, call_loops

        # On the whole chromosome, so that they are the calls of the verbs themselves.
        domains = domains or [
            read_tads(call_tads(one, chroms=[region.chrom]).calls) for one in maps
        ]
        arcs = arcs or [
            Arcs("loops", call_loops(one, chroms=[region.chrom]).calls, colour=BLUE)
            for one in maps
            if one.bins.resolution <= COARSEST_BINS
        ]
    pairs = zip(domains or [(None, None)] * len(maps), arcs or [None] * len(maps), strict=True)
    return [Marks(table, row, own) for (table, row), own in pairs]


def mark_tracks(marks: Sequence[Marks], labels: Sequence[str]) -> list[Track]:
    """The rows beneath one column of maps: one of each kind, or one for each map if they differ."""
    rows: list[Track] = []
    for tracks in ([one.boundaries for one in marks], [one.loops for one in marks]):
        named = {track: label for track, label in zip(tracks, labels, strict=True) if track}
        rows += [
            dataclasses.replace(track, label=f"{track.label}\n{label}") if len(named) > 1 else track
            for track, label in named.items()
        ]
    return rows

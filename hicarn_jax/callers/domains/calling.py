"""Calls domains or boundaries along a whole map."""

import dataclasses
import functools
import logging

import numpy as np
import pandas as pd

from hicarn_jax.callers.domains import insulation
from hicarn_jax.callers.domains.finding import DEFAULT_WINDOWS, DomainField, default_window
from hicarn_jax.callers.domains.gaps import FEWEST_READS
from hicarn_jax.common.chroms import Chroms, chrom_names
from hicarn_jax.common.errors import InputError, listing
from hicarn_jax.common.lengths import Length
from hicarn_jax.common.output import PathLike, optional_files
from hicarn_jax.common.spreadsheet import write_tsv
from hicarn_jax.common.tables import Source, files_among
from hicarn_jax.contacts.band import Band, outer
from hicarn_jax.contacts.bins import Bins
from hicarn_jax.contacts.blacklist import Blacklist
from hicarn_jax.contacts.chromosomes import each_chromosome, in_bins
from hicarn_jax.contacts.evidence import Evidence
from hicarn_jax.contacts.expected import BALANCING_WIDTH
from hicarn_jax.contacts.frames import intervals
from hicarn_jax.contacts.scatter import map_scatter
from hicarn_jax.contacts.weights import Balancer
from hicarn_jax.io.read import MapSource, open_map

_WIDEST_WINDOW = {"topdom": 200, "insulation": 5000}  # bins

_log = logging.getLogger(__name__)


@dataclasses.dataclass(frozen=True)
class Tads:
    """`calls` has chrom, start, end and name, and for boundaries their strength too.

    `score` has chrom, start, end and score, for the bins that have one.
    """

    calls: pd.DataFrame
    score: pd.DataFrame


def call_tads(
    source: MapSource,
    target: PathLike | None = None,
    *,
    method: str = "topdom",
    window: Length | None = None,
    delta_span: Length | None = None,
    min_strength: float = insulation.DEFAULT_MIN_STRENGTH,
    balance: bool = True,
    blacklist: Source | None = None,
    resolution: Length | None = None,
    chroms: Chroms = None,
) -> Tads:
    """TopDom's domains, or the boundaries of the insulation score.

    Args:
        source: A raw, balanced or enhanced map.
        target: A .bed file to write. For x.bed, the score goes to x.bedGraph.
        method: "topdom" or "insulation".
        window: By default 100 kb for TopDom, and 500 kb for insulation.
        delta_span: For insulation, the span over which the slope is taken. By default 200 kb.
        min_strength: For insulation, leave out weaker boundaries.
        balance: Use the file's weights, or else even out coverage, and bridge short masked runs.
        blacklist: Regions to leave out. Like masked bins, they make no boundary.
        resolution: The bin size. By default the file's only one, or else 10 kb.
        chroms: Only these. For a file that does not name its chromosome, its name.

    Returns:
        The calls, and each bin's score.
    """
    if method not in DEFAULT_WINDOWS:
        raise InputError(f"--method is topdom or insulation, not {method!r}.")
    if not min_strength >= 0:
        raise InputError(f"--min_strength is zero or more, not {min_strength}.")
    chroms = chrom_names(chroms)
    contacts = open_map(source, resolution, chroms)
    bins, size = contacts.bins, contacts.bins.resolution
    span = default_window(method, size) if window is None else in_bins("window", window, size, 2)
    if span > _WIDEST_WINDOW[method]:
        raise InputError(
            f"the window is {span} bins, over {method}'s limit of {_WIDEST_WINDOW[method]}. Pass "
            "a smaller --window or a coarser --resolution."
        )
    reach = in_bins("delta_span", delta_span, size, 2, insulation.DEFAULT_DELTA_SPAN) // 2
    # TopDom ranks each pixel within its whole diagonal, so a drift in level would hide boundaries.
    balancer = Balancer(contacts, span, levelled=method == "topdom")
    left_out = Blacklist.read(blacklist, contacts)
    scatter, uncalled = map_scatter(contacts), {}

    def work(chrom: str, bands: list[Band]) -> Tads:
        evidence = Evidence.of(bands[0], chrom, contacts.enhancement, scatter)
        even_out = functools.partial(balancer, chrom) if balance else None
        band = bands[0]
        if (listed := left_out.bins(chrom, len(band), size)).any():
            band = Band(band.counts * outer(~listed, band.width), size)
        field = DomainField.of(band, span, evidence.scale, even_out)
        if lost := (band.mask.sum() - field.values.mask.sum()) / bands[0].mask.sum():
            uncalled[chrom] = lost
        if method == "topdom":
            parts, first = field.domains()
            calls = intervals(bins, chrom, parts.edges[:-1] + first, parts.edges[1:] + first)
            return Tads(calls.assign(name=parts.tags), _track(bins, chrom, parts.signal, first))
        counted = None if evidence.denoised else evidence.scale
        at, strengths, score = field.boundaries(reach, min_strength, counted)
        calls = intervals(bins, chrom, at, at + 1).assign(name="boundary", strength=strengths)
        return Tads(calls[~listed[at]], _track(bins, chrom, score, 0))

    inputs = [contacts.path, *files_among(blacklist)]
    with optional_files(target, [".bed"], inputs, [".bedGraph"]) as files:
        width = max(2 * span + 1, BALANCING_WIDTH)
        found = each_chromosome(
            work,
            [contacts],
            chroms,
            width,
            fewest_bins=2 * span + 1,
            as_stored=not balance,
            doing="TADs",
        )
        parts = [part for part in found if len(part.score)]
        if not parts:
            raise InputError(
                f"{contacts.path} has too few reads to call domains: under {FEWEST_READS} cross a "
                f"bin within {span * size:,} bp. Pass a larger --window."
            )
        balancer.tell()
        if uncalled:
            shares = (f"{uncalled[c]:.0%} of {c}" for c in bins.sizes if c in uncalled)
            _log.warning(f"Too few reads to call anything in {listing(shares)}.")
        tads = Tads(
            pd.concat([part.calls for part in parts], ignore_index=True),
            pd.concat([part.score for part in parts], ignore_index=True),
        )
        for frame, file in zip((tads.calls, tads.score), files, strict=False):
            write_tsv(frame, file, header=False)
    return tads


def _track(bins: Bins, chrom: str, score: np.ndarray, first: int) -> pd.DataFrame:
    at = np.flatnonzero(np.isfinite(score))
    return intervals(bins, chrom, at + first, at + first + 1).assign(score=score[at])

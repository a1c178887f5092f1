"""Searches every chromosome of a map, at each scale, and weighs the candidates together."""

import copy
import dataclasses
import logging

import numpy as np
import pandas as pd

from hicarn_jax.callers.loops.candidates import Candidates, candidates
from hicarn_jax.callers.loops.field import MARGIN, LoopField, Shape
from hicarn_jax.callers.loops.finding import Fit, weighed
from hicarn_jax.callers.loops.guide import Guide
from hicarn_jax.callers.loops.scales import merged, scales
from hicarn_jax.common.chroms import Chroms
from hicarn_jax.common.errors import InputError
from hicarn_jax.common.lengths import Length
from hicarn_jax.contacts.band import Band
from hicarn_jax.contacts.blacklist import Blacklist
from hicarn_jax.contacts.chromosomes import each_chromosome, in_bins
from hicarn_jax.contacts.coarsening import CoarsenedMap
from hicarn_jax.contacts.contact_map import ContactMap
from hicarn_jax.contacts.evidence import Evidence
from hicarn_jax.contacts.provenance import READS_COLUMN
from hicarn_jax.contacts.scatter import map_scatter

_log = logging.getLogger(__name__)


@dataclasses.dataclass(frozen=True)
class Search:
    """By chromosome: all candidates as from `merged`, with the guide and without it.

    `fit` and the `good` bins are those of the coarsest scale, whose bins are of `bin_size`.
    """

    guided: dict[str, pd.DataFrame]
    alone: dict[str, pd.DataFrame]
    fit: Fit
    good: dict[str, np.ndarray]
    bin_size: int
    shaped_by_peaks: bool  # the map's own values were, and it has not kept its reads


def search(
    contacts: ContactMap,
    chroms: Chroms,
    max_distance: Length | None,
    guide: Guide,
    blacklist: Blacklist,
    input_depth: float | None = None,
) -> Search:
    contacts = _reads_of(contacts)
    if shaped := bool(contacts.enhancement and contacts.enhancement.prior_weight):
        _log.warning(
            f"{contacts.path} was enhanced with tracks and has not kept its reads, so these loops "
            "lean on those peaks. For loops from the reads alone, give the raw map."
        )
        guide = Guide()
    widths = _scales(contacts, chroms, max_distance)
    found: list[tuple[dict[str, Candidates], dict[str, np.ndarray]]] = []
    for factor, own_width in widths.items():
        scaled, depth = _coarser(contacts, factor), input_depth and input_depth * factor**2
        found.append(
            _scan(scaled, chroms, own_width, Guide() if found else guide, blacklist, depth)
        )
    (coarse, good), finer = found[0], [_weighed(parts)[0] for parts, _ in found[1:]]
    guided, fit = _guided(coarse, guide)
    alone = guided
    if fit.weight:
        alone = _weighed({c: dataclasses.replace(one, guided=None) for c, one in coarse.items()})[0]

    def at_all_scales(tables: dict[str, pd.DataFrame]) -> dict[str, pd.DataFrame]:
        layers = dict(zip(widths, [tables, *finer], strict=True))
        return {
            chrom: merged({factor: one[chrom] for factor, one in layers.items() if chrom in one})
            for chrom in contacts.select(chroms)
            if any(chrom in one for one in layers.values())
        }

    bin_size = contacts.bins.resolution * next(iter(widths))
    return Search(at_all_scales(guided), at_all_scales(alone), fit, good, bin_size, shaped)


def weight_of(guide: Guide, contacts: ContactMap, chroms: Chroms) -> float:
    """How far a raw map's reads agree with the peaks, from 0 to 1. With 0, a warning says why."""
    factor, width = next(iter(_scales(contacts, chroms, None).items()))
    parts = _scan(_coarser(contacts, factor), chroms, width, guide, Blacklist())[0]
    return _guided(parts, guide)[1].weight


def _scan(
    contacts: ContactMap,
    chroms: Chroms,
    width: int,
    guide: Guide,
    blacklist: Blacklist,
    input_depth: float | None = None,
) -> tuple[dict[str, Candidates], dict[str, np.ndarray]]:
    """Each chromosome's candidates at the map's own bin size, and its good bins."""
    size, scatter, blotchy = contacts.bins.resolution, map_scatter(contacts), []

    def work(chrom: str, bands: list[Band]) -> tuple[str, Candidates, np.ndarray]:
        length, (first, stop) = len(bands[0]), bands[0].covered
        field = _field(contacts, chrom, bands[0].crop(first, stop), scatter, input_depth)
        blotchy.append(field.blotchy)
        found = candidates(field, width, guide.pairs(chrom, first * size)).moved(first)
        left_out = blacklist.bins(chrom, length, size)
        return (
            chrom,
            found.without(left_out),
            np.pad(field.good, (first, length - stop)) & ~left_out,
        )

    fewest = Shape.at(size).fewest_bins
    parts = list(
        each_chromosome(work, [contacts], chroms, width + MARGIN, fewest_bins=fewest, doing="Loops")
    )
    if any(blotchy):
        _log.warning(
            "This map's reads come in clumps that look like dots, as in a pool of few cells. Only "
            "dots whose counts stand out from such clumps are called."
        )
    return {chrom: found for chrom, found, _ in parts}, {chrom: good for chrom, _, good in parts}


def _guided(parts: dict[str, Candidates], guide: Guide) -> tuple[dict[str, pd.DataFrame], Fit]:
    tables, fit = _weighed(parts)
    if guide and not fit.weight:
        why = (
            "the reads do not show loops at their peaks. Are they of another assembly or species, "
            "do these cells lack cohesin, or is the map too small to tell?"
            if fit.level
            else "the reads show no loops for them to place. Do these cells lack cohesin?"
        )
        _log.warning(f"The tracks are not used: {why}")
    return tables, fit


def _reads_of(contacts: ContactMap) -> ContactMap:
    """The raw map that an enhanced one has kept, if it has: enhancing adds no evidence."""
    if not (contacts.enhancement and (reads := contacts.column(READS_COLUMN))):
        return contacts
    reads = copy.copy(reads)
    reads.metadata = {}
    return reads


def _scales(contacts: ContactMap, chroms: Chroms, max_distance: Length | None) -> dict[int, int]:
    size = contacts.bins.resolution
    width = in_bins("max_distance", max_distance, size, Shape.at(size).shortest + 1)
    longest = max(len(contacts.bins.spans[chrom]) for chrom in contacts.select(chroms))
    return scales(size, min(width, longest), longest)


def _coarser(contacts: ContactMap, factor: int) -> ContactMap:
    return contacts if factor == 1 else CoarsenedMap(contacts, contacts.bins.resolution * factor)


def _weighed(parts: dict[str, Candidates]) -> tuple[dict[str, pd.DataFrame], Fit]:
    tables, fit = weighed(list(parts.values()))
    return dict(zip(parts, tables, strict=True)), fit


def _field(
    contacts: ContactMap, chrom: str, band: Band, scatter: float, input_depth: float | None
) -> LoopField:
    if input_depth:
        return LoopField(band, band.width, scatter=(band.depth or 1) / input_depth)
    evidence = Evidence.of(band, chrom, contacts.enhancement, scatter)
    if evidence.scale is None:
        raise InputError(
            f"{contacts.path} looks denoised, but does not say from how many reads, so its loops "
            "cannot be told from noise. Run `hicarn loops` with --input_depth, the raw map's mean "
            "count between bins 100 kb apart."
        )
    if not (record := contacts.enhancement):
        return LoopField(band, scatter=1 / evidence.scale)
    band = Band(band.counts / record.depth_factor, band.resolution)
    field = LoopField(band, evidence.denoised, scatter=record.scatter)
    # Smoothing hides how far clumps spill, so with few of them to a pixel it is taken that they do.
    field.blotchy |= record.scatter > max(record.input_depth, 1)
    return field

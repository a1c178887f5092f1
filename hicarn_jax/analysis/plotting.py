"""Draws one region of several maps."""

from collections.abc import Callable, Sequence

import numpy as np
from matplotlib.figure import Figure

from hicarn_jax.analysis import marks
from hicarn_jax.common.errors import InputError
from hicarn_jax.common.output import PathLike, optional_files
from hicarn_jax.contacts.band import Band
from hicarn_jax.contacts.chromosomes import shared_chroms
from hicarn_jax.contacts.contact_map import ContactMap
from hicarn_jax.contacts.expected import balanced
from hicarn_jax.contacts.region import Region, chroms_of, read_region
from hicarn_jax.io.read import open_map
from hicarn_jax.io.sources import (
    Paths,
    chrom_weights,
    labels_of,
    listed,
    open_alike,
    unequal_depths,
)
from hicarn_jax.report.heatmaps import IMAGE_ENDINGS, Panel, heatmaps

MOST_MAPS = 12

_MOST_BINS = 1000  # a longer region is drawn in larger bins


def plot(
    maps: Paths,
    out: PathLike | None = None,
    *,
    region: str,
    tads: Paths | None = None,
    loops: Paths | None = None,
    call: bool = False,
    labels: Sequence[str] | None = None,
    balance: bool = False,
    resolution: int | None = None,
    dpi: int = 200,
) -> Figure:
    """Heat maps of `region` side by side, at one depth and on one colour scale.

    `tads` (BED) and `loops` (BEDPE) are one file for all the maps, or one for each. `call` finds
    those that no file gives, in each map itself.
    """
    sources, domain_files, loop_files = (listed(one) for one in (maps, tads, loops))
    if not 1 <= len(sources) <= MOST_MAPS:
        raise InputError(f"name 1 to {MOST_MAPS} maps to draw, not {len(sources)}.")
    if not 30 <= dpi <= 1200:
        raise InputError(f"--dpi is from 30 to 1200, not {dpi}.")
    names = labels_of(sources, labels)
    opened = open_alike(sources, resolution, chroms_of([region]))
    place, size = Region.parse(region, opened[0]), opened[0].bins.resolution
    if len(place.bins(size)) < 2:
        raise InputError(
            f"{place} is within one bin of {size} bp. Write it as {place.chrom}:40M-42M."
        )
    shared_chroms(opened, [place.chrom])

    def marked(files: list[PathLike], read: Callable, find: Callable) -> list[np.ndarray | None]:
        if len(files) not in (0, 1, len(sources)):
            raise InputError(f"give one file of marks, or one for each map; not {len(files)}.")
        if files:
            return [read(file, place.chrom) for file in files] * (len(sources) // len(files))
        pairs = zip(sources, opened, strict=True)
        return [find(source, one, place.chrom) if call else None for source, one in pairs]

    inputs = [*(one.path for one in opened), *domain_files, *loop_files]
    with optional_files(out, IMAGE_ENDINGS, inputs) as files:
        bands = [_band(one, place, balance) for one in opened]
        domains = marked(domain_files, marks.read_domains, marks.called_domains)
        rings = marked(loop_files, marks.read_loops, marks.called_loops)
        panels = [Panel(*parts) for parts in zip(names, bands, domains, rings, strict=True)]
        caution = "Enhanced from unequal depths: use hicarn compare" * len(unequal_depths(opened))
        figure = heatmaps(
            panels, chrom=place.chrom, start=place.start // size * size, title=caution
        )
        for file in files:
            figure.savefig(file, dpi=dpi)
    return figure


def _band(contacts: ContactMap, region: Region, balance: bool) -> Band:
    bins = region.bins(contacts.bins.resolution)
    factor = -(-len(bins) // _MOST_BINS)
    contacts = open_map(contacts, factor * contacts.bins.resolution)
    bins = region.bins(contacts.bins.resolution)
    weights = chrom_weights(contacts, contacts.weights(), region.chrom) if balance else None
    band = read_region(contacts, region.chrom, bins, len(bins), weights=weights)
    if not band.mask.any():
        raise InputError(f"{contacts.path} has no contacts in {region}.")
    return balanced(band) if balance and weights is None else band

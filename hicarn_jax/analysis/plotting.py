"""Draws one region of several maps, with tracks beneath."""

import dataclasses
import logging
from collections.abc import Sequence

import matplotlib
import numpy as np
from matplotlib.colors import Colormap
from matplotlib.figure import Figure

from hicarn_jax.analysis.marks import mark_tracks, marks_of
from hicarn_jax.common.errors import InputError
from hicarn_jax.common.lengths import Length, to_bp
from hicarn_jax.common.locus.figure import Row, side_by_side
from hicarn_jax.common.locus.reading import TrackSources, labelled, read_track
from hicarn_jax.common.output import PathLike, optional_files
from hicarn_jax.common.region import Region
from hicarn_jax.common.tables import Source, files_among
from hicarn_jax.contacts import views
from hicarn_jax.contacts.band import Band
from hicarn_jax.contacts.chromosomes import shared_chroms
from hicarn_jax.contacts.contact_map import SIZES_INFERRED, ContactMap
from hicarn_jax.contacts.expected import balanced, holds_counts
from hicarn_jax.contacts.region import chroms_of, read_region
from hicarn_jax.io.read import open_map
from hicarn_jax.io.sources import (
    MapSources,
    chrom_weights,
    labels_of,
    listed,
    open_alike,
    unequal_depths,
)
from hicarn_jax.report.heatmaps import HeatMap, Panel, Scale

MOST_MAPS = 12

_ENDINGS = (".png", ".pdf", ".svg", ".jpg", ".jpeg")
_LAYOUTS = ("square", "triangle", "split")
_VALUES = ("contacts", "oe", "ratio")
_MOST_BINS = 1000  # a longer region is drawn in larger bins
_FOLD = 4.0

_log = logging.getLogger(__name__)


def plot(
    maps: MapSources,
    out: PathLike | None = None,
    *,
    region: str,
    layout: str = "square",
    values: str = "contacts",
    tracks: TrackSources | None = None,
    genes: Source | None = None,
    tads: Source | Sequence[Source] | None = None,
    loops: Source | Sequence[Source] | None = None,
    call: bool = False,
    labels: Sequence[str] | None = None,
    title: str = "",
    balance: bool = False,
    resolution: Length | None = None,
    max_distance: Length | None = None,
    vmax: float | None = None,
    cmap: str | Colormap | None = None,
    dpi: int = 200,
) -> Figure:
    """Draws a region of some maps, at one depth and on one colour scale, above their tracks.

    Args:
        maps: One map, or up to 12.
        out: The picture to write, if any: .png, .pdf, .svg or .jpg.
        region: As in "chr4:40M-42M", or "chr4".
        layout: "square" for squares side by side; "triangle" for triangles along the genome, one
            above another; "split" for pairs of maps on either side of a diagonal.
        values: "contacts"; "oe" for balanced contacts over the region's expected ones; or
            "ratio" for log2 of each later map over the first.
        tracks: Files (bigWig, bedGraph, peaks, BEDPE, GTF), words such as "CTCF=ctcf.bw", or
            data frames; as a list, or as a mapping from their labels.
        genes: A GTF, refFlat, BED, table or data frame of genes, for the last row.
        tads: Domains or boundaries, as a BED file or a data frame: one for all, or one each.
        loops: Loops, as a BEDPE file or a data frame: one for all, or one each.
        call: Whether to call, in each map, the domains and loops that are not given.
        labels: A name for each map. By default its file's.
        title: Written above the figure.
        balance: Whether to apply each file's weights, or else even out the region's coverage.
        resolution: The bin size. A region of over 1,000 bins is drawn in larger ones.
        max_distance: The height of a triangle. By default all of it, or the enhanced band.
        vmax: The top of the colour scale, in the units of its bar.
        cmap: A Matplotlib colour map, or its name.
        dpi: Dots per inch, of the maps alone in a PDF or SVG.

    Returns:
        The figure. Its `savefig` keeps the text of a PDF or SVG editable.
    """
    sources, tads, loops = listed(maps), listed(tads), listed(loops)
    distance, colours = to_bp(max_distance, "max_distance"), _colour_map(cmap)
    _check_options(len(sources), layout, values, distance, vmax, dpi)
    names = labels_of(sources, labels)
    opened = open_alike(sources, resolution, chroms_of([region]))
    first = opened[0]
    place, size = _snapped(Region.within(region, first.bins.sizes, first.path), first)
    shared_chroms(opened, [place.chrom])
    rows = labelled(tracks) + ([] if genes is None else [("genes", genes)])
    given = [*(one.path for one in opened), *tads, *loops, *(source for _, source in rows)]
    inputs = files_among(*given)
    with optional_files(out, _ENDINGS, inputs) as files:
        whole = None if SIZES_INFERRED.keys() & first.metadata else first.bins.sizes[place.chrom]
        beneath = [read_track(label, source, place, whole) for label, source in rows]
        read = [_read(open_map(one, size), place, balance or values == "oe") for one in opened]
        panels = [_panel(*parts, place) for parts in zip(names, opened, read, strict=True)]
        panels, scale = _shown(panels, [one[1] for one in read], values, balance, vmax)
        scale = dataclasses.replace(scale, colours=colours or scale.colours)
        marks = marks_of(opened, place, tads, loops, call)[-len(panels) :]
        panels = [own.on(panel, place) for own, panel in zip(marks, panels, strict=True)]
        step = {"square": 1, "split": 2, "triangle": len(panels)}[layout]
        columns: list[list[Row]] = []
        for at in range(0, len(panels), step):
            part, last = slice(at, at + step), at + step >= len(panels)
            heat = _heat_maps(panels[part], scale, layout, place, distance, last)
            columns.append(
                [*heat, *mark_tracks(marks[part], names[-len(panels) :][part]), *beneath]
            )
        caution = "Enhanced from unequal depths: use hicarn compare" * len(unequal_depths(opened))
        heading = ". ".join(filter(None, [title, caution]))
        figure = side_by_side(place, columns, title=heading, bin_size=size)
        for file in files:
            figure.savefig(file, dpi=dpi)
    return figure


def _check_options(
    maps: int, layout: str, values: str, distance: int | None, vmax: float | None, dpi: int
) -> None:
    if not 1 <= maps <= MOST_MAPS:
        raise InputError(f"name 1 to {MOST_MAPS} maps to draw, not {maps}.")
    for flag, choice, choices in (("layout", layout, _LAYOUTS), ("values", values, _VALUES)):
        if choice not in choices:
            raise InputError(f"--{flag} is one of {', '.join(choices)}; not {choice!r}.")
    if values == "ratio" and maps < 2:
        raise InputError("--values=ratio needs two maps: it draws the second over the first.")
    if layout == "split" and (maps - (values == "ratio")) % 2:
        raise InputError("--layout=split needs two maps, or two ratios, for each square.")
    if distance is not None and (layout != "triangle" or not distance):
        raise InputError("--max_distance is a height above 0, and is for --layout=triangle.")
    if vmax is not None and not (least := int(values == "oe")) < vmax < np.inf:
        raise InputError(f"--vmax is above {least}, not {vmax:g}.")
    if not 30 <= dpi <= 1200:
        raise InputError(f"--dpi is from 30 to 1200, not {dpi}.")


def _colour_map(cmap: str | Colormap | None) -> Colormap | None:
    if isinstance(cmap, str) and cmap not in matplotlib.colormaps:
        raise InputError(f"--cmap takes a Matplotlib name, such as Reds or viridis, not {cmap!r}.")
    return matplotlib.colormaps[cmap] if isinstance(cmap, str) else cmap


def _snapped(region: Region, contacts: ContactMap) -> tuple[Region, int]:
    """The region in whole bins, and their size."""
    size = contacts.bins.resolution
    if len(region.bins(size)) < 2:
        raise InputError(
            f"{region} is within one bin of {size} bp. Write it as {region.chrom}:40M-42M."
        )
    size *= -(-len(region.bins(size)) // _MOST_BINS)
    bins = region.bins(size)
    return Region(region.chrom, bins.start * size, bins.stop * size), size


def _read(contacts: ContactMap, region: Region, balance: bool) -> tuple[Band, float]:
    """The region's band, and the value in it of one read; or 0, if it does not hold reads."""
    bins = region.bins(contacts.bins.resolution)
    band = raw = read_region(contacts, region.chrom, bins, len(bins))
    if not raw.mask.any():
        raise InputError(f"{contacts.path} has no contacts in {region}.")
    if balance:
        weights = chrom_weights(contacts, contacts.weights(), region.chrom)
        if weights is None or not weights[bins.start : bins.stop][raw.mask].any():
            _log.info(f"{contacts.path} has no weights here, so its coverage is evened out.")
            band = balanced(raw)
        else:
            band = balanced(raw, weights[bins.start : bins.stop])
    # A balanced pixel stays in reads, so that the colour bar means the same for any weights.
    kept = raw.counts.sum(where=band.counts > 0, dtype=float)
    gain = float(kept / band.counts.sum(dtype=float)) if kept else 1.0
    return Band(band.counts * gain, band.resolution), float(holds_counts(raw))


def _panel(label: str, contacts: ContactMap, read: tuple[Band, float], region: Region) -> Panel:
    record = contacts.enhancement
    if record and contacts.select([region.chrom])[0] not in record.chroms:
        return Panel(f"{label} ({region.chrom} is not enhanced)", read[0])
    return Panel(label, read[0], enhanced_to=record.max_distance if record else None)


def _shown(
    panels: list[Panel], reads: list[float], values: str, balance: bool, vmax: float | None
) -> tuple[list[Panel], Scale]:
    """The panels with the values to draw, and their one scale."""
    bands, size = [panel.band for panel in panels], panels[0].band.resolution
    # Beyond its band an enhanced map holds sparse reads, whose ratios would be mere noise.
    widths = [(one.enhanced_to or size * one.band.width) // size for one in panels]
    if values == "oe":
        shown = [
            dataclasses.replace(one, band=views.observed_over_expected(one.band, width))
            for one, width in zip(panels, widths, strict=True)
        ]
        return shown, Scale.of_folds("Observed / expected", vmax or _FOLD)
    edge = min((panel.enhanced_to for panel in panels if panel.enhanced_to), default=None)
    width = max(min(widths), 1)
    gains = views.depth_gains(bands, width)
    bands = [Band(band.counts * gain, size) for band, gain in zip(bands, gains, strict=True)]
    if values == "contacts":
        label = "Balanced contacts" if balance else "Contacts"
        label += ", scaled to one depth" * (len(bands) > 1)
        shown = [dataclasses.replace(p, band=band) for p, band in zip(panels, bands, strict=True)]
        return shown, Scale.of_contacts(label, bands[int(np.argmin(gains))], vmax)
    read = max(np.multiply(reads, gains))
    shown = [
        Panel(
            f"{panel.label} / {panels[0].label}",
            views.log_ratio(band, bands[0], read, width),
            enhanced_to=edge,
        )
        for panel, band in zip(panels[1:], bands[1:], strict=True)
    ]
    sizes = np.abs([panel.band.counts for panel in shown])
    usual = np.ceil(2 * np.quantile(np.append(sizes[sizes > 0], 1), 0.995)) / 2
    return shown, Scale.of_log_ratios("log2 ratio, at one depth", vmax or max(float(usual), 1))


def _heat_maps(
    panels: list[Panel],
    scale: Scale,
    layout: str,
    region: Region,
    distance: int | None,
    colour_bar: bool,
) -> list[HeatMap]:
    if layout != "triangle":
        below = panels[1] if layout == "split" else None
        return [HeatMap(panels[0], scale, below, colour_bar=colour_bar)]
    length = region.end - region.start
    distance = min(distance or min(panel.enhanced_to or length for panel in panels), length)
    return [HeatMap(one, scale, None, distance, one is panels[0]) for one in panels]

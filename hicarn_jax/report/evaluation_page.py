"""The report of `hicarn evaluate`."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from hicarn_jax.common.page import Page
from hicarn_jax.evaluation.exhibits import AlignedFold, Exhibits
from hicarn_jax.evaluation.score_tables import Evaluation
from hicarn_jax.evaluation.scoring import ChromosomeScores
from hicarn_jax.report.charts import add_legend, chart_row, colour, dots_by_group, panel_grid, title
from hicarn_jax.report.heatmaps import Panel, heatmaps
from hicarn_jax.report.pileup_page import pileup_figure

_QUANTILES = (0.05, 0.25, 0.5, 0.75, 0.95)
_NAMES = {
    "mse": "MSE x 1000",
    "psnr": "PSNR",
    "ssim": "SSIM",
    "pearson": "Pearson",
    "spearman": "Spearman",
    "genomedisco": "GenomeDISCO",
    "tile_genomedisco": "Tile GenomeDISCO",
    "scc": "HiCRep SCC",
    "deviance": "Deviance",
    "tad_concordance": "TAD concordance",
    "loop_precision": "Loop precision",
    "loop_recall": "Loop recall",
    "loop_f1": "Loop F1",
}


def evaluation_page(result: Evaluation, exhibits: Exhibits, truth: str) -> Page:
    page = Page(f"Scores against {truth}")
    for note in result.notes:
        page.note(note)
    page.text(
        f"{result.by_chromosome.chrom.nunique()} chromosome(s) in bins of {result.resolution:,} "
        "bp, each map scaled to the truth's depth. Lower is better for MSE and deviance, and "
        "higher for the rest. The truth has counting noise of its own, so no other map can score "
        "perfectly."
    )
    scores = result.overall.set_index("map")[list(_NAMES)].dropna(axis="columns", how="all")
    scores[scores.columns.intersection(["mse"])] *= 1000
    turned = scores.rename(columns=_NAMES).T.reset_index(names="Score", allow_duplicates=True)
    page.table(turned, digits=3)
    page.heading("The maps")
    page.figure(
        _maps(exhibits.largest),
        "A stretch near the middle of the largest chromosome. Each map's own TopDom domains are "
        "outlined, and its loops ringed.",
    )
    page.heading("Scores by distance and by chromosome")
    page.figure(_by_distance(result.by_distance), "Correlation with the truth along each diagonal.")
    page.figure(_by_chromosome(result.by_chromosome), "Each chromosome, to the first 30.")
    page.heading("Domains")
    page.figure(
        _domains(exhibits.domain_sizes),
        "TopDom's domains: their number, and the quartiles and middle 90% of their sizes.",
    )
    page.heading("Loops")
    page.table(
        result.overall[["map", "loops", "truth_loops", "loop_precision", "loop_recall"]].rename(
            columns={"map": "Map", "loops": "Loops", "truth_loops": "In the truth", **_NAMES}
        )
    )
    if result.overall.truth_loops.any():
        images = {label: one.mean for label, one in exhibits.pileups.items()}
        captions = {label: f"{one.enrichment:.2f}" for label, one in exhibits.pileups.items()}
        page.figure(
            pileup_figure(images, captions, result.resolution),
            "Mean observed over expected around the truth's loops, and its centre over its flanks. "
            "Enhancement weakens loops, the more so the shallower its input.",
        )
    page.heading("3D structure")
    page.figure(
        _structures(exhibits.folds),
        "3DMax on the stretch above, from its start (dark) to its end (light). r is the "
        "correlation of pairwise distances with the truth's.",
    )
    return page


def _maps(part: ChromosomeScores) -> Figure:
    panels = []
    for label, band in part.excerpt.bands.items():
        found, size = part.features[label], band.resolution
        domains, loops = found.partition.domains + part.offset, found.loops + part.offset + 0.5
        panels.append(Panel(label, band, domains * size, loops * size))
    return heatmaps(panels, chrom=part.chrom, start=part.excerpt.start)


def _by_distance(table: pd.DataFrame) -> Figure:
    figure, row = chart_row(2)
    for axes, column in zip(row, ("pearson", "spearman"), strict=True):
        for place, (_, own) in enumerate(table.groupby("map", sort=False)):
            axes.plot(own.distance / 1e6, own[column], color=colour(place), linewidth=1.2)
        axes.set(xlabel="Separation (Mb)", ylabel=_NAMES[column], ylim=(None, 1))
    add_legend(figure, list(table["map"].unique()))
    return figure


def _by_chromosome(table: pd.DataFrame) -> Figure:
    figure, grid = chart_row(2, rows=2)
    maps = {str(label): own.set_index("chrom") for label, own in table.groupby("map", sort=False)}
    for axes, column in zip(grid, ("psnr", "ssim", "genomedisco", "scc"), strict=True):
        dots_by_group(axes, {label: own[column] for label, own in maps.items()})
        axes.set_ylabel(_NAMES[column])
    add_legend(figure, list(maps))
    return figure


def _domains(domain_sizes: Mapping[str, np.ndarray]) -> Figure:
    labels, sizes = list(domain_sizes), [own / 1e3 for own in domain_sizes.values()]
    figure, (numbers, spreads) = chart_row(2, height=1.2 + 0.4 * len(labels))
    places, colours = range(len(labels)), ["k", *map(colour, range(len(labels) - 1))]
    bars = numbers.barh(places, list(map(len, sizes)), color=colours)
    numbers.bar_label(bars, padding=2)
    numbers.set_yticks(places, map(title, labels))
    numbers.set(xlabel="Domains", ylim=(len(labels) - 0.5, -0.5))
    numbers.margins(x=0.12)
    for place, own in enumerate(sizes):
        low, first, median, third, high = np.quantile(own if len(own) else np.nan, _QUANTILES)
        spreads.plot([low, high], [place] * 2, color=colours[place], linewidth=1)
        spreads.barh(place, third - first, 0.6, first, color=colours[place])
        spreads.plot([median] * 2, [place - 0.3, place + 0.3], color="white")
    spreads.set(xlabel="Size (kb)", yticks=[], ylim=numbers.get_ylim())
    return figure


def _structures(folds: Mapping[str, AlignedFold]) -> Figure:
    figure, grid = panel_grid(len(folds), 2.6, projection="3d")
    for place, (axes, (label, fold)) in enumerate(zip(grid, folds.items(), strict=True)):
        axes.set_axis_off()
        if not len(fold.bins):
            axes.set_title(f"{title(label)}\ntoo few contacts", fontsize=10)
            continue
        axes.plot(*fold.points.T, color="#9aa3ad", linewidth=0.7)
        axes.scatter(*fold.points.T, c=fold.bins, s=7)
        axes.set_box_aspect(np.ptp(fold.points, axis=0) + 1e-9, zoom=1.15)
        likeness = f"r = {fold.correlation:.2f}" if place else ""
        axes.set_title(f"{title(label)}\n{likeness}", fontsize=10)
    return figure

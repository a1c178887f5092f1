"""The picture of pile-ups, and the report of `hicarn pileup`."""

from collections.abc import Iterable, Mapping
from pathlib import Path

import numpy as np
from matplotlib.colors import LogNorm
from matplotlib.figure import Figure

from hicarn_jax.common.page import Page
from hicarn_jax.conditions.pileups import Pileups
from hicarn_jax.report.charts import panel_grid, title

ENRICHMENTS = {
    "loops": "the centre over its flanks",
    "boundaries": "the contact on either side of a boundary over the contact across it",
}

_LEAST_RANGE = 1.2  # of the colours, so that noise alone looks pale


def write_pileup_report(result: Pileups, notes: Iterable[str], folder: Path) -> None:
    """report.html, and its picture as pileup.png."""
    page = Page(f"Pile-up of {len(result.features):,} {result.kind}")
    for note in notes:
        page.note(note)
    captions = {
        row.map: f"{row.enrichment:.2f}" + f" ({row.low:.2f} to {row.high:.2f})" * (row.low >= 0)
        for row in result.summary.itertuples()
    }
    figure = pileup_figure(result.images, captions, result.resolution)
    figure.savefig(folder / "pileup.png", dpi=200)
    balancing = "its file's weights" if result.file_weights else "the coverage seen in it"
    page.figure(figure, "Mean observed over expected, on one scale, with the enrichment.")
    page.table(result.summary, digits=2)
    page.text(
        f"Enrichment is {ENRICHMENTS[result.kind]}: 1 means none. Low and high are its 95% "
        f"interval from resampling the {result.kind}, which leaves out how libraries of one "
        f"condition vary: the verb compare allows for that. Bins are {result.resolution:,} bp, and "
        f"each map is corrected by {balancing} and by its own distance decay."
    )
    page.write(folder / "report.html")


def pileup_figure(
    images: Mapping[str, np.ndarray], captions: Mapping[str, str], resolution: int
) -> Figure:
    """A panel for each label, all on one scale. Masked pixels are grey."""
    values = np.stack(list(images.values()))
    folds = np.exp(np.abs(np.log(values[values > 0])))
    # Not the very extreme, which in a sparse map is noise; but a loop's centre is one pixel.
    centres = values[:, values.shape[1] // 2, values.shape[1] // 2]
    top = np.nanmax([_LEAST_RANGE, *centres, np.quantile(folds, 0.98) if len(folds) else 1])
    reach = values.shape[1] / 2 * resolution / 1e3
    figure, grid = panel_grid(len(images), 2.7)
    for axes, (label, mean) in zip(grid, images.items(), strict=True):
        norm, extent = LogNorm(1 / top, top), (-reach, reach, reach, -reach)
        image = axes.imshow(np.maximum(mean, 1 / top), "RdBu_r", norm, extent=extent)
        axes.set_title(f"{title(label, 36)}\n{captions[label]}", fontsize=9)
        axes.set(xlabel="kb", facecolor="#bbbbbb")
    ticks, name = [1 / top, 1, top], "Observed over expected"
    bar = figure.colorbar(image, ax=grid, shrink=0.8, ticks=ticks, format="%.2f", label=name)
    bar.minorticks_off()
    return figure

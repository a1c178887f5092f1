"""Heat maps of one region, side by side."""

import dataclasses
from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap, LogNorm
from matplotlib.figure import Figure
from matplotlib.image import AxesImage
from matplotlib.patheffects import AbstractPathEffect, withStroke

from hicarn_jax.common.output import PathLike, optional_files
from hicarn_jax.common.page import plot_text
from hicarn_jax.contacts.band import Band
from hicarn_jax.report import charts

IMAGE_ENDINGS = (".png", ".pdf", ".svg", ".jpg", ".jpeg")

_COLOURS = LinearSegmentedColormap.from_list(
    "contacts", ["#ffffff", "#fff3b0", "#fdb54e", "#e8542b", "#a10f22", "#250008"]
)
_MARKS = "#0b57d0"
_HALO: list[AbstractPathEffect] = [withStroke(linewidth=2, foreground="white")]
_PANEL_INCHES = 3.7


@dataclasses.dataclass(frozen=True)
class Panel:
    """`domains` are rows of start and end, and `loops` of two anchors, in base pairs."""

    label: str
    band: Band
    domains: np.ndarray | None = None
    loops: np.ndarray | None = None


def save_heatmaps(
    bands: Mapping[str, Band], path: PathLike, *, chrom: str = "", start: int = 0, title: str = ""
) -> None:
    """Draws bands of one region, by label, to an image file. `start` is in base pairs."""
    with optional_files(path, IMAGE_ENDINGS, []) as (scratch,):
        panels = [Panel(label, band) for label, band in bands.items()]
        heatmaps(panels, chrom=chrom, start=start, title=title).savefig(scratch, dpi=130)


def heatmaps(
    panels: Sequence[Panel], *, chrom: str = "", start: int = 0, title: str = ""
) -> Figure:
    """All are scaled to the depth of the deepest, and share one logarithmic colour scale.

    Domains are outlined above the diagonal, and loops ringed below it.
    """
    figure, grid = charts.panel_grid(len(panels), _PANEL_INCHES)
    shared = min(panel.band.width for panel in panels)
    # Off the main diagonal, which some pipelines remove.
    totals = [float(panel.band.counts[:, min(1, shared - 1) : shared].sum()) for panel in panels]
    norm = _colour_scale(panels[int(np.argmax(totals))].band)
    for axes, panel, total in zip(grid, panels, totals, strict=True):
        image = _draw(axes, panel, max(totals) / total if total else 1, start, norm)
        axes.set_xlabel(f"{plot_text(chrom)} (Mb)".strip())
    label = "Contacts, scaled to one depth" if len(panels) > 1 else "Contacts"
    figure.colorbar(image, ax=grid, shrink=0.85, label=label)
    if title:
        figure.suptitle(plot_text(title))
    return figure


def _colour_scale(band: Band) -> LogNorm:
    """From below the far diagonals' mean to the top of the near ones."""
    means = band.counts.sum(axis=0) / np.maximum(len(band) - np.arange(band.width), 1)
    present = means[means > 0]
    if not len(present):
        return LogNorm(0.1, 10, clip=True)
    low = float(np.quantile(present, 0.25)) / 2
    return LogNorm(low, max(1.5 * float(present[min(2, len(present) - 1)]), 10 * low), clip=True)


def _draw(axes: Axes, panel: Panel, scale: float, start: int, norm: LogNorm) -> AxesImage:
    low, high = start / 1e6, (start + len(panel.band) * panel.band.resolution) / 1e6
    values = np.maximum(panel.band.square() * scale, norm.vmin or 0)
    image = axes.imshow(values, _COLOURS, norm, extent=(low, high, high, low))
    if panel.domains is not None and len(panel.domains):
        first, last = panel.domains.T / 1e6
        axes.plot(
            [first, last, last],
            [first, first, last],
            color=_MARKS,
            linewidth=0.9,
            path_effects=_HALO,
        )
    if panel.loops is not None and len(panel.loops):
        x, y = panel.loops.T / 1e6
        axes.scatter(x, y, s=80, facecolors="none", edgecolors=_MARKS, path_effects=_HALO)
    axes.set(xlim=(low, high), ylim=(high, low))
    axes.ticklabel_format(useOffset=False)
    axes.locator_params(nbins=5)
    axes.set_title(charts.title(panel.label, 36), fontsize=11)
    return image

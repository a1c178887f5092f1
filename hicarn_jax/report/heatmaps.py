"""Heat maps, as rows of the locus figure."""

import dataclasses
from collections.abc import Sequence
from typing import Any

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import Colormap, LinearSegmentedColormap, LogNorm, Normalize
from matplotlib.figure import Figure
from matplotlib.image import AxesImage
from matplotlib.patheffects import AbstractPathEffect, withStroke
from matplotlib.ticker import AutoLocator, LogLocator, StrMethodFormatter
from matplotlib.transforms import Affine2D, Transform

from hicarn_jax.common.locus.figure import side_by_side
from hicarn_jax.common.locus.tracks import BLUE, FONT_SIZE, MB
from hicarn_jax.common.region import Region
from hicarn_jax.contacts.band import Band
from hicarn_jax.contacts.views import depth_gains
from hicarn_jax.report import charts

# Both fall steadily in lightness from white, so colour-blind readers and grey prints keep them.
_CONTACTS = LinearSegmentedColormap.from_list(
    "contacts", ["#ffffff", "#fff3b0", "#fdb54e", "#e8542b", "#a10f22", "#250008"]
)
_DIVERGING = matplotlib.colormaps["RdBu_r"]
_NO_DATA = "#c9cdd1"
_HALO: list[AbstractPathEffect] = [withStroke(linewidth=2, foreground="white")]
_MIRROR = Affine2D.from_values(0, 1, 1, 0, 0, 0)
_ONTO_ITS_DIAGONAL = Affine2D.from_values(0.5, 1, 0.5, -1, 0, 0)  # to the middle and the distance
_WEDGE = 0.06  # of the region: the length of the two strokes that mark a boundary


@dataclasses.dataclass(frozen=True)
class Panel:
    """`domains` are rows of start and end, and `loops` of two anchors. All is in base pairs."""

    label: str
    band: Band
    domains: np.ndarray | None = None
    loops: np.ndarray | None = None
    boundaries: np.ndarray | None = None
    enhanced_to: int | None = None


@dataclasses.dataclass(frozen=True)
class Scale:
    label: str
    norm: Normalize
    colours: Colormap

    @classmethod
    def of_contacts(cls, label: str, deepest: Band, top: float | None = None) -> "Scale":
        """Logarithmic, from below the far diagonals' mean to the top of the near ones."""
        means = deepest.counts.sum(axis=0) / np.maximum(len(deepest) - np.arange(deepest.width), 1)
        present = means[means > 0] if means.any() else np.ones(1)
        low = float(np.quantile(present, 0.25)) / 2
        top = top or max(1.5 * float(present[min(2, len(present) - 1)]), 10 * low)
        return cls(label, LogNorm(min(low, top / 10), top, clip=True), _CONTACTS)

    @classmethod
    def of_folds(cls, label: str, top: float) -> "Scale":
        return cls(label, LogNorm(1 / top, top), _DIVERGING)

    @classmethod
    def of_log_ratios(cls, label: str, top: float) -> "Scale":
        return cls(label, Normalize(-top, top), _DIVERGING)


@dataclasses.dataclass(frozen=True)
class HeatMap:
    """A square, with another map `below` its diagonal; or a triangle `distance` bp high."""

    panel: Panel
    scale: Scale
    below: Panel | None = None
    distance: int | None = None
    colour_bar: bool = True

    def draw(self, axes: Axes, region: Region, width: float) -> float:
        low, size = region.start / MB, self.panel.band.resolution / MB
        high = low + len(self.panel.band) * size
        upper = _ONTO_ITS_DIAGONAL + axes.transData if self.distance else axes.transData
        lower = upper if self.distance else _MIRROR + axes.transData
        image = axes.imshow(
            self._matrix(),
            self.scale.colours.with_extremes(bad=_NO_DATA),
            self.scale.norm,
            aspect="auto",
            interpolation="nearest" if len(self.panel.band) < 110 * width else "auto",
            extent=(low, high, high, low),
            transform=upper,
        )
        marks = _Marks(axes, region, BLUE if self.scale.colours is _CONTACTS else "black")
        if self.below:
            marks.draw(self.panel, upper, upper)
            marks.draw(self.below, lower, lower)
        else:
            marks.draw(self.panel, upper, lower)
        for panel, side in ((self.panel, upper), (self.below or self.panel, lower)):
            if edge := self._edge(panel, region) / MB:
                axes.plot([low + edge, high], [low, high - edge], "k--", lw=0.7, transform=side)
        height = self._frame(axes, region, width)
        if self.colour_bar:
            self._add_colour_bar(axes, image, width, height)
        return height

    def _matrix(self) -> np.ndarray:
        matrix = self.panel.band.square()
        if self.below:
            matrix = np.triu(matrix) + np.tril(self.below.band.square(), -1)
        # A logarithmic scale would take zero for no data.
        return np.maximum(matrix, self.scale.norm.vmin or 0) if self.scale.norm.clip else matrix

    def _edge(self, panel: Panel, region: Region) -> int:
        """Where the enhanced band ends, if that is inside the picture; or else 0."""
        edge = panel.enhanced_to or 0
        return edge if edge < (self.distance or region.end - region.start) else 0

    def _frame(self, axes: Axes, region: Region, width: float) -> float:
        length, panels = region.end - region.start, filter(None, (self.panel, self.below))
        edges = {self._edge(panel, region) for panel in panels} - {0}
        notes = [f"enhanced up to {edge / MB:g} Mb (dashed line)" for edge in sorted(edges)]
        label = charts.title(self.panel.label, int(13 * width))
        heading = "\n".join(notes if self.below else [label, *notes])
        axes.set_title(
            heading, loc="left" if self.distance else "center", y=1, pad=4, fontsize=FONT_SIZE + 1
        )
        axes.ticklabel_format(useOffset=False, style="plain", axis="y")
        if self.distance:
            height = width * self.distance / (2 * length)
            axes.spines[["top", "right"]].set_visible(False)
            axes.set_ylim(0, self.distance / MB)
            axes.locator_params(axis="y", nbins=4, steps=[1, 2, 5, 10])
            axes.set_ylabel("Distance (Mb)", fontsize=FONT_SIZE)
            return max(height, 0.9)
        axes.set_ylim(region.end / MB, region.start / MB)
        axes.locator_params(axis="y", nbins=round(1.4 * width), steps=[1, 2, 5, 10])
        if not self.below:
            return width
        axes.axline((region.start / MB,) * 2, slope=1, color="white", linewidth=0.6)
        box = {"facecolor": "white", "alpha": 0.85, "linewidth": 0, "pad": 2}
        style: dict[str, Any] = {"transform": axes.transAxes, "size": FONT_SIZE + 1, "bbox": box}
        axes.text(0.98, 0.98, label, ha="right", va="top", **style)
        axes.text(
            0.02,
            0.02,
            charts.title(self.below.label, int(13 * width)),
            ha="left",
            va="bottom",
            **style,
        )
        return width

    def _add_colour_bar(self, axes: Axes, image: AxesImage, width: float, height: float) -> None:
        share = min(2.2 / height, 1)
        home = axes.inset_axes((1 + 0.12 / width, 1 - share, 0.11 / width, share))
        bar = axes.figure.colorbar(image, home)
        if isinstance(norm := self.scale.norm, LogNorm):
            folds = float(norm.vmax or 1) / float(norm.vmin or 1)
            bar.locator = LogLocator(10 if folds > 100 else 2) if folds > 4 else AutoLocator()
            bar.formatter = StrMethodFormatter("{x:.4g}")
            bar.minorticks_off()
        home.tick_params(labelsize=FONT_SIZE - 1, length=2.5)
        letters = int(17 * share * height)
        bar.set_label(charts.title(self.scale.label, letters), fontsize=FONT_SIZE - 1)


@dataclasses.dataclass(frozen=True)
class _Marks:
    """Draws as if above the diagonal of a square; a transform puts that in its place."""

    axes: Axes
    region: Region
    colour: str

    def draw(self, panel: Panel, domains_side: Transform, loops_side: Transform) -> None:
        low, high = self.region.start / MB, self.region.end / MB
        if panel.domains is not None and len(panel.domains):
            first, last = panel.domains.T / MB
            first, last = (end[(last > low) & (first < high)] for end in (first, last))
            # Each stroke ends where the region does, and is absent if it lies outside.
            top, side = np.maximum(first, low), np.minimum(last, high)
            self._strokes([top, side], [first, first], first >= low, domains_side)
            self._strokes([last, last], [top, side], last <= high, domains_side)
        elif panel.boundaries is not None:
            at, reach = panel.boundaries / MB, _WEDGE * (high - low)
            x, y = [at, at, np.minimum(at + reach, high)], [np.maximum(at - reach, low), at, at]
            self._strokes(x, y, (at > low) & (at < high), domains_side)
        if panel.loops is not None:
            first, last = panel.loops.T / MB
            inside = (first >= low) & (last <= high)
            x, y = (loops_side - self.axes.transData).transform(np.c_[last, first][inside]).T
            self.axes.scatter(
                x, y, 70, facecolors="none", edgecolors=self.colour, path_effects=_HALO
            )

    def _strokes(self, x: list, y: list, shown: np.ndarray, side: Transform) -> None:
        x_all, y_all = (np.column_stack([*one, one[0] * np.nan])[shown].ravel() for one in (x, y))
        self.axes.plot(
            x_all, y_all, color=self.colour, linewidth=0.9, path_effects=_HALO, transform=side
        )


def heatmaps(
    panels: Sequence[Panel], *, chrom: str = "", start: int = 0, title: str = ""
) -> Figure:
    """Squares side by side for a report, at the depth of the deepest and on one colour scale."""
    gains, first = depth_gains([panel.band for panel in panels]), panels[0].band
    label = "Contacts, scaled to one depth" if len(panels) > 1 else "Contacts"
    scale = Scale.of_contacts(label, panels[int(np.argmin(gains))].band)
    scaled = [
        dataclasses.replace(one, band=Band(one.band.counts * gain, one.band.resolution))
        for one, gain in zip(panels, gains, strict=True)
    ]
    columns = [[HeatMap(one, scale, colour_bar=one is scaled[-1])] for one in scaled]
    region = Region(chrom, start, start + len(first) * first.resolution)
    return side_by_side(region, columns, title=title, bin_size=first.resolution)

"""Lays out rows along one genomic axis."""

import io
import itertools
from collections.abc import Sequence
from typing import Any, Protocol

import matplotlib
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from hicarn_jax.common.locus.tracks import BLUE, FONT_SIZE, MB, overlapping
from hicarn_jax.common.page import plot_text
from hicarn_jax.common.region import Region

# Sizes are in inches. They are fixed, since a layout engine would double the time to draw.
_LONE_WIDTH, _COLUMN_WIDTH = 5.6, 3.4
_LEFT, _RIGHT, _TOP, _BOTTOM = 0.55, 0.95, 0.12, 0.5
_ROW_GAP, _COLUMN_GAP = 0.12, 0.42
_LETTER, _LINE = 0.072, 0.15
_MOST_COLUMNS = 3
# Matplotlib's defaults are Type 3 fonts and outlines, which journals refuse and nobody can edit.
_EDITABLE_TEXT: dict[Any, Any] = {"pdf.fonttype": 42, "ps.fonttype": 42, "svg.fonttype": "none"}


class Row(Protocol):
    """A track or a heat map."""

    def draw(self, axes: Axes, region: Region, width: float) -> float:
        """Draws on axes `width` inches wide whose x is in Mb; returns their height in inches."""


class LocusFigure(Figure):
    """Saves with editable text, and shows in a notebook without pyplot."""

    def savefig(self, *args: Any, **options: Any) -> None:
        with matplotlib.rc_context(_EDITABLE_TEXT):
            super().savefig(*args, **options)

    def _repr_png_(self) -> bytes:
        picture = io.BytesIO()
        self.savefig(picture, format="png", dpi=110)
        return picture.getvalue()


def locus_figure(
    region: Region, tracks: Sequence[Row], *, shaded: pd.DataFrame | None = None, title: str = ""
) -> Figure:
    """`shaded` intervals run through every track; they may have a `name` and a `colour`."""
    return side_by_side(region, [tracks], shaded=shaded, title=title)


def side_by_side(
    region: Region,
    columns: Sequence[Sequence[Row]],
    *,
    shaded: pd.DataFrame | None = None,
    title: str = "",
    bin_size: int | None = None,
) -> Figure:
    """Columns of equally many rows, in lines of up to three. The first of a line has the labels."""
    figure = LocusFigure()
    width = _LONE_WIDTH if len(columns) == 1 else _COLUMN_WIDTH
    across = -(-len(columns) // -(-len(columns) // _MOST_COLUMNS))
    boxes: dict[Axes, tuple[float, float, float]] = {}  # left, top and height
    axis = f"{region.chrom} (Mb)" + (f", in bins of {bin_size / 1000:g} kb" if bin_size else "")
    top = 0.3 if title else 0.0
    for first in range(0, len(columns), across):
        line = [
            _column(figure, region, rows, width, axis) for rows in columns[first : first + across]
        ]
        top += _TOP if shaded is None else 2 * _LINE
        for level in zip(*line, strict=True):
            height = max(own for _, own in level)
            top += _LINE * max(_title_lines(axes) for axes, _ in level)
            for place, (axes, _) in enumerate(level):
                boxes[axes] = place * (width + _COLUMN_GAP), top, height
                if place:
                    axes.set_ylabel("")
                    axes.tick_params(labelleft=False)
            top += height + _ROW_GAP
        top += _BOTTOM - _ROW_GAP
        for column in line if shaded is not None else ():
            _shade([axes for axes, _ in column], overlapping(shaded, region), region)
    labels = [axes.get_ylabel() for axes in boxes if not axes.yaxis.label.get_rotation()]
    left = _LEFT + _LETTER * max(map(len, "\n".join(labels).split("\n")))
    right = _RIGHT if any(axes.child_axes for axes in boxes) else 0.25
    whole = left + across * (width + _COLUMN_GAP) - _COLUMN_GAP + right
    figure.set_size_inches(whole, top)
    for axes, (x, y, height) in boxes.items():
        axes.set_position(((left + x) / whole, 1 - (y + height) / top, width / whole, height / top))
    if title:
        figure.suptitle(plot_text(title), y=1 - 0.1 / top, fontsize=FONT_SIZE + 3)
    return figure


def _column(
    figure: Figure, region: Region, rows: Sequence[Row], width: float, axis: str
) -> list[tuple[Axes, float]]:
    drawn: list[tuple[Axes, float]] = []
    for row in rows:
        axes = figure.add_axes((0, 0, 1, 1), sharex=drawn[0][0] if drawn else None)
        axes.tick_params(labelsize=FONT_SIZE - 1, length=2.5, bottom=False, labelbottom=False)
        axes.ticklabel_format(useOffset=False, style="plain", axis="x")
        drawn.append((axes, row.draw(axes, region, width)))
    axes.set_xlim(region.start / MB, region.end / MB)
    axes.locator_params(axis="x", nbins=round(1.4 * width), steps=[1, 2, 5, 10])
    axes.spines["bottom"].set_visible(True)
    axes.tick_params(axis="x", bottom=True, labelbottom=True, labelsize=FONT_SIZE)
    axes.set_xlabel(plot_text(axis.strip()), fontsize=FONT_SIZE + 1)
    return drawn


def _title_lines(axes: Axes) -> int:
    return len((axes.get_title("left") or axes.get_title()).splitlines())


def _shade(column: Sequence[Axes], spans: pd.DataFrame, region: Region) -> None:
    lifts = (11, 20) if _title_lines(column[0]) else (2, 11)
    for (_, span), lift in zip(spans.sort_values("start").iterrows(), itertools.cycle(lifts)):
        start, end = max(span.start, region.start) / MB, min(span.end, region.end) / MB
        for axes in column:
            axes.axvspan(start, end, color=span.get("colour", BLUE), alpha=0.15, linewidth=0)
        column[0].annotate(
            plot_text(span.get("name", "")),
            ((start + end) / 2, 1),
            (0, lift),
            xycoords=column[0].get_xaxis_transform(),
            textcoords="offset points",
            ha="center",
            va="bottom",
            fontsize=FONT_SIZE - 1,
        )

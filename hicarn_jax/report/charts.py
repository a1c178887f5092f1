"""The line and bar charts that the reports share."""

import textwrap
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from hicarn_jax.common.page import plot_text

# Okabe and Ito's colours, which colour-blind readers can tell apart.
_COLOURS = ("#777777", "#e69f00", "#0072b2", "#009e73", "#d55e00", "#cc79a7", "#56b4e9", "#000000")
_MOST_GROUPS = 30
_WIDEST_GRID = 12  # inches


def colour(place: int) -> str:
    return _COLOURS[place % len(_COLOURS)]


def title(label: object, width: int = 26) -> str:
    return plot_text(textwrap.fill(str(label), width))


def chart_row(charts: int, *, rows: int = 1, height: float = 3.1) -> tuple[Figure, list[Axes]]:
    figure = Figure(figsize=(9, rows * height), layout="constrained")
    grid = list(figure.subplots(rows, charts, squeeze=False).ravel())
    for axes in grid:
        axes.spines[["top", "right"]].set_visible(False)
    return figure, grid


def panel_grid(count: int, inches: float, **options: str) -> tuple[Figure, list[Any]]:
    """Square panels, in rows of equal length, with room for a colour bar."""
    rows = -(-count // int(_WIDEST_GRID / inches))
    columns = -(-count // rows)
    figure = Figure(figsize=(inches * columns + 1.1, (inches + 0.6) * rows), layout="compressed")
    return figure, [figure.add_subplot(rows, columns, at + 1, **options) for at in range(count)]


def add_legend(figure: Figure, labels: Sequence[str]) -> None:
    """For series that were drawn in the order of `labels`."""
    figure.legend(
        [Patch(color=colour(place)) for place in range(len(labels))],
        [plot_text(label) for label in labels],
        loc="outside upper center",
        ncols=min(len(labels), 3),
        frameon=False,
    )


def dots_by_group(axes: Axes, series: Mapping[str, pd.Series]) -> None:
    """A dot for each series at each of the first groups of their common index."""
    groups = next(iter(series.values())).index[:_MOST_GROUPS]
    for place, values in enumerate(series.values()):
        shift = (place - (len(series) - 1) / 2) * 0.5 / len(series)
        heights = values.to_numpy(float)[: len(groups)]
        axes.plot(np.arange(len(groups)) + shift, heights, "o", color=colour(place), markersize=5)
    names = [plot_text(group)[:16] for group in groups]
    axes.set_xticks(range(len(groups)), names, rotation=90 if len(groups) > 4 else 0, fontsize=8)
    axes.set_xlim(-0.6, len(groups) - 0.4)
    axes.grid(axis="y", color="#e4e7ea")

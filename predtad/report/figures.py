"""What the reports' figures share."""

import math

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from hicarn_jax.common.page import plot_text

BLUE, ORANGE, GREY = "#0072b2", "#d55e00", "#8a9199"
CLASS_COLOURS = {"lost": BLUE, "gained": ORANGE, "conserved": GREY}


def panels(count: int, columns: int, size: tuple[float, float]) -> tuple[Figure, list[Axes]]:
    """`count` plots of `size` inches each."""
    columns = min(columns, count)
    rows = math.ceil(count / columns)
    figure = Figure(figsize=(size[0] * columns, size[1] * rows), layout="constrained")
    axes = [figure.add_subplot(rows, columns, place + 1) for place in range(count)]
    for plot in axes:
        plot.spines[["top", "right"]].set_visible(False)
        plot.tick_params(labelsize=8)
    return figure, axes


def importance_bars(plot: Axes, names: pd.Series, values: pd.Series, title: str) -> None:
    """The first twenty."""
    places = range(min(20, len(names)))
    plot.barh(places, values.head(20), color=BLUE)
    plot.set_yticks(places, [plot_text(name) for name in names.head(20)])
    plot.invert_yaxis()
    plot.set(title=title, xlabel="Importance")

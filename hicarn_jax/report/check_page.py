"""The report of `hicarn check`."""

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from hicarn_jax.common.page import Page
from hicarn_jax.evaluation.verdict import PREDICTORS
from hicarn_jax.report.charts import add_legend, chart_row, dots_by_group
from hicarn_jax.report.heatmaps import Panel, heatmaps

if TYPE_CHECKING:
    from hicarn_jax.evaluation.checking import Check


def check_page(check: "Check", name: str) -> Page:
    page = Page(f"Does enhancement help {name}?")
    page.note(check.verdict)
    page.text(
        f"The map has {check.depth:.3g} reads a pixel at 100 kb, in bins of "
        f"{check.resolution:,} bp. A random {check.holdout:.0%} of its reads were held out. The "
        f"others were left raw, smoothed, and enhanced by {check.model}, and each result was "
        "scored on the held-out reads."
    )
    page.table(_readable(check.scores.head(len(PREDICTORS))).drop(columns="chrom"))
    page.bullets(
        [
            "Deviance is the Poisson misfit to the held-out reads, a pixel. Lower is better.",
            "Gain is how many times the reads a raw map would need to come as close to the true "
            "contact rates, in squared error. Pixels near the diagonal weigh most.",
            "A gain is an average over pixels. It does not mean that every loop of a map that "
            "much deeper can be seen: a weak loop with too few reads is smoothed away.",
        ]
    )
    page.heading("The maps")
    excerpt = check.excerpt
    panels = [Panel(label, band) for label, band in excerpt.bands.items()]
    page.figure(
        heatmaps(panels, chrom=excerpt.chrom, start=excerpt.start),
        "A stretch near the middle of the largest chromosome, without the held-out reads.",
    )
    page.heading("By separation")
    ranges = [f"{a / 1e3:g}-{b / 1e3:g} kb" for a, b in check.by_distance.iloc[:, :2].to_numpy()]
    by_distance = check.by_distance.iloc[:, 2:].assign(separation=ranges)
    page.figure(
        _chart(by_distance, "separation"),
        "Far pixels hold few reads, so any smoothing gains much there. A gain too large for the "
        "held-out reads to measure has no dot.",
    )
    page.table(_readable(by_distance[["separation", *by_distance.columns[:-1]]]))
    by_chrom = check.scores.iloc[len(PREDICTORS) :]
    if len(by_chrom) > len(PREDICTORS):
        page.heading("By chromosome")
        page.figure(_chart(by_chrom, "chrom"), "The same scores, for each chromosome.")
        page.table(_readable(by_chrom), most=90)
    return page


def _readable(scores: pd.DataFrame) -> pd.DataFrame:
    def text(gain: float) -> str:
        return {"inf": "unbounded", "nan": "none"}.get(str(gain), f"{gain:.1f}")

    spans = [f"{text(a)} to {text(b)}" for a, b in scores[["gain_low", "gain_high"]].to_numpy()]
    shown = scores.drop(columns=["gain_low", "gain_high"]).assign(gain=scores.gain.map(text))
    return shown.assign(**{"90% interval": np.where(scores.predictor == "raw", "", spans)})


def _chart(scores: pd.DataFrame, by: str) -> Figure:
    figure, row = chart_row(2)
    rows = {name: scores[scores.predictor == name].set_index(by) for name in PREDICTORS}
    for axes, column in zip(row, ("gain", "deviance"), strict=True):
        dots_by_group(axes, {name: frame[column] for name, frame in rows.items()})
    row[0].set(ylabel="Gain (times the reads)", yscale="log" if scores.gain.any() else "linear")
    row[1].set(ylabel="Held-out deviance", ylim=(0, None))
    add_legend(figure, PREDICTORS)
    return figure

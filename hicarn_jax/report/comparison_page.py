"""The report of `hicarn compare`."""

from collections.abc import Mapping
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from hicarn_jax.common.page import Page
from hicarn_jax.contacts.region import Excerpt
from hicarn_jax.report.charts import chart_row, colour
from hicarn_jax.report.heatmaps import Panel, heatmaps

if TYPE_CHECKING:
    from hicarn_jax.conditions.comparison import Comparison

_MEASURES = {"loops": "Enrichment", "boundaries": "Valley depth (log2)"}


def comparison_page(
    result: "Comparison", chance: Mapping[str, np.ndarray], excerpts: Mapping[str, Excerpt]
) -> Page:
    """`chance` has the scores in splits, and `excerpts` the surroundings of the top change."""
    (a, b), (depth_a, depth_b) = result.labels, result.depths
    page = Page(f"{a} against {b}")
    page.note(result.verdict)
    page.text(
        f"A is {a}, with {depth_a:.3g} reads a pixel at 100 kb, and B is {b}, with {depth_b:.3g}. "
        f"On each chromosome the deeper was thinned to the other's depth (on average "
        f"{result.matched_depth:.3g}), and both were enhanced by {result.model} at "
        f"{result.resolution:,} bp. Their reads were also pooled and split at random "
        f"{result.splits} times, to see how much features differ by chance. The false discovery "
        f"rate allowed is {result.fdr:.0%}."
    )
    page.table(result.summary.rename(columns=lambda name: name.replace("_", " ")))
    page.bullets(
        [
            "Splits show counting noise alone. Two cultures or libraries of one condition differ "
            "by more: compare replicates in the same way, to see by how much.",
            "A feature that is not marked may still differ. Shallow maps show only large changes.",
        ]
    )
    for kind, measure in _MEASURES.items():
        table = getattr(result, kind)
        page.heading(kind.capitalize())
        if not len(table):
            page.text("None was found in either map.")
            continue
        page.figure(
            _chart(table, chance[kind], result.splits, measure),
            f"Left: all {len(table):,} {kind}, with those that differ in colour. Right: how many "
            "reach each score, between the two maps and between splits of their pooled reads.",
        )
        if kind in excerpts:
            changed = table[table.differs].sort_values("score", key=abs, ascending=False)
            page.figure(_top(excerpts[kind], changed.iloc[0]), "The clearest change, ringed.")
            page.table(changed.drop(columns=["differs", "chrom2"], errors="ignore"), most=20)
    return page


def _chart(table: pd.DataFrame, chance: np.ndarray, splits: int, measure: str) -> Figure:
    figure, (cloud, tails) = chart_row(2, height=3.8)
    groups = np.where(table.differs, "Stronger in " + table.stronger_in, "No clear change")
    for place, name in enumerate(("No clear change", "Stronger in A", "Stronger in B")):
        own = table[groups == name]
        cloud.scatter(own.a, own.b, s=12, color=colour(place), alpha=0.7, linewidths=0, label=name)
    cloud.axline((table.a.median(),) * 2, slope=1, color="k", linewidth=0.6)
    cloud.set(xlabel=f"{measure} in A", ylabel=f"{measure} in B")
    cloud.legend(fontsize=8)
    for scores, pairs, place in ((table.score, 1, 4), (chance, splits, 0)):
        counts = np.arange(len(scores), 0, -1) / pairs
        tails.step(np.sort(np.abs(scores)), counts, color=colour(place))
    tails.set(xlabel="Size of the score", ylabel="Features with at least that", yscale="log")
    tails.legend(["Between the maps", "Between splits"], fontsize=8)
    return figure


def _top(excerpt: Excerpt, row: pd.Series) -> Figure:
    starts, ends = (row.filter(like=part).to_numpy(float) for part in ("start", "end"))
    ring = np.resize((starts + ends) / 2, (1, 2))
    panels = [Panel(label, band, loops=ring) for label, band in excerpt.bands.items()]
    return heatmaps(panels, chrom=excerpt.chrom, start=excerpt.start)

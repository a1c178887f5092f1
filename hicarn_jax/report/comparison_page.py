"""The report of `hicarn compare`."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator
from scipy.special import ndtr

from hicarn_jax.common.page import Page, plot_text
from hicarn_jax.conditions.comparison import Comparison
from hicarn_jax.contacts.pileup import Pileup
from hicarn_jax.contacts.region import Excerpt
from hicarn_jax.report.charts import chart_row, colour, title
from hicarn_jax.report.heatmaps import Panel, heatmaps
from hicarn_jax.report.pileup_page import ENRICHMENTS, pileup_figure

_MEASURES = {"loops": "Enrichment", "boundaries": "Valley depth (log2)"}


def comparison_page(
    result: Comparison, pileups: Mapping[str, list[Pileup]], excerpts: Mapping[str, Excerpt]
) -> Page:
    """`excerpts` are the surroundings of each kind's clearest change."""
    a, b = result.labels
    page = Page(f"{a} against {b}")
    for warning in result.warnings:
        page.note(warning)
    _overall(page, result)
    _libraries(page, result)
    page.heading("Single features")
    page.note(result.verdict)
    names = {"stronger_in_A": f"Stronger in {a}", "stronger_in_B": f"Stronger in {b}"}
    names |= {
        "features": "Features",
        "compared": "Compared",
        "median_log2_change": "Median log2 change",
    }
    page.table(result.summary.loc[:, :"median_log2_change"].rename(columns=names), digits=2)
    null = (
        "Each change is judged against the variation between replicates, which features share. "
        "If each condition was a batch of its own, a batch effect can pass for a change."
        if result.replicated
        else "There are no replicates, so each change is judged against how the two maps differ "
        "at control positions. A large batch effect cannot be told from a true change."
    )
    page.text(
        f"{null} The false discovery rate allowed is {result.fdr:.0%}. A feature that is not "
        "marked may still differ: shallow maps show only large changes, and one of under about a "
        "quarter of a feature's strength is within what batches do."
    )
    for kind in _MEASURES:
        _features(page, result, kind, pileups[kind], excerpts.get(kind))
    return page


def _overall(page: Page, result: Comparison) -> None:
    a, b = result.labels
    page.heading("Overall changes")
    page.bullets(result.findings)
    names = {"measure": "Measure", "a": f"In {a}", "b": f"In {b}", "log2_change": "log2 change"}
    names |= {"low": "Low", "high": "High"}
    page.table(result.overall[list(names)].rename(columns=names))
    libraries = "between the replicates" if result.replicated else "that is usual between libraries"
    page.text(
        f"Changes are {b} over {a}. Each 95% interval allows for the choice of features, and for "
        f"the variation {libraries}. Loop strength is {ENRICHMENTS['loops']}, and insulation is "
        f"{ENRICHMENTS['boundaries']}. Features count by their reads, and under three give no "
        "interval."
    )
    page.figure(
        _decay(result.decay, result.labels),
        "Distance decay: each condition's contacts by separation, and their change with its "
        "interval. Features are measured against each library's own decay.",
    )


def _libraries(page: Page, result: Comparison) -> None:
    page.heading("Libraries")
    table = result.libraries.drop(columns="condition").rename(columns={"label": "condition"})
    page.table(table.rename(columns=lambda name: name.replace("_", " ").capitalize()), digits=2)
    numbers = range(1, len(table) + 1)
    rows = [f"{n}. {row.library} ({row.condition})" for n, row in enumerate(table.itertuples(), 1)]
    scc = pd.DataFrame(result.scc.to_numpy(), rows, list(map(str, numbers)))
    page.table(scc.reset_index(names="SCC"))
    page.text(
        f"Depth is reads a pixel at 100 kb, in bins of {result.resolution:,} bp. Scatter is above "
        "1 where duplicates or clumps add noise. SCC is HiCRep's correlation, with every library "
        "thinned to the shallowest, and fine bins summed to about 50 kb. Replicates should "
        "agree best."
    )


def _features(
    page: Page, result: Comparison, kind: str, pileups: list[Pileup], excerpt: Excerpt | None
) -> None:
    table, (a, b) = getattr(result, kind), result.labels
    page.heading(kind.capitalize())
    called = {
        "loops": 'as "hicarn loops" calls them',
        "boundaries": f'as "hicarn tads --method=insulation --window={result.window}" calls them. '
        "By default that verb gives TopDom's domains, whose ends can lie elsewhere, and its "
        "insulation window is 500 kb",
    }
    page.text(
        f"These are the listed {kind} that have enough contacts."
        if kind in result.listed
        else f"These were called in the pooled reads of both conditions, {called[kind]}."
    )
    if not len(table):
        page.text("There are none to compare.")
        return
    names = [
        f"{row.library}\n" * result.replicated + row.label for row in result.libraries.itertuples()
    ]
    images = {name: one.mean for name, one in zip(names, pileups, strict=True)}
    strengths = result.libraries["loop_strength" if kind == "loops" else "insulation"]
    captions = dict(zip(names, map("{:.2f}".format, strengths), strict=True))
    page.figure(pileup_figure(images, captions, result.resolution), "Pile-ups, and strengths.")
    page.figure(
        _chart(table, _MEASURES[kind], result.labels),
        f"Left: all {len(table):,} {kind}, with those that differ in colour. Right: their scores "
        "(change over standard error), beside what chance would give.",
    )
    if excerpt:
        changed = result.changed(kind)
        page.figure(
            _top(excerpt, changed.iloc[0]), "The clearest change, ringed, in the raw reads."
        )
        places = changed.filter(regex="^(chrom1?|start[12]?)$").rename(columns=str.capitalize)
        headings = {"stronger_label": "Stronger in", "log2_change": "log2 change", "q": "q"}
        headings |= {"a": f"In {a}", "b": f"In {b}"}
        shown = places.join(changed[list(headings)].rename(columns=headings))
        page.table(shown, most=20, digits=2)


def _decay(table: pd.DataFrame, labels: list[str]) -> Figure:
    figure, (curves, changes) = chart_row(2)
    middles, spans = np.sqrt(table.shortest * table.longest) / 1e3, table.longest - table.shortest
    for place, (shares, label) in enumerate(zip((table.a, table.b), labels, strict=True), 1):
        curves.plot(
            middles, shares / spans * 1e3, "o-", color=colour(place), label=plot_text(label)
        )
    curves.set(ylabel="Share of the contacts, per kb", yscale="log")
    curves.legend(curves.lines, map(plot_text, labels), fontsize=8)
    changes.fill_between(middles, table.low, table.high, color=colour(0), alpha=0.25, linewidth=0)
    changes.plot(middles, table.log2_change, "ko-")
    changes.axhline(0, color="k", linewidth=0.6)
    changes.set_ylabel(title(f"log2 change in {labels[1]}", 34))
    for axes in (curves, changes):
        axes.set(xlabel="Separation (kb)", xscale="log")
        axes.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5)))
        axes.xaxis.set_major_formatter("{x:g}")
        axes.minorticks_off()
    curves.yaxis.set_major_formatter("{x:g}")
    return figure


def _chart(table: pd.DataFrame, measure: str, labels: list[str]) -> Figure:
    figure, (cloud, scores) = chart_row(2, height=3.8)
    groups = [~table.differs, *(table.differs & (table.stronger_in == side) for side in "AB")]
    names = ["No clear change", *(f"Stronger in {label}" for label in labels)]
    for place, (own, name) in enumerate(zip(groups, map(plot_text, names), strict=True)):
        cloud.scatter(table.a[own], table.b[own], 12, colour(place), alpha=0.7, lw=0, label=name)
    cloud.axline((table.a.median(),) * 2, slope=1, color="k", linewidth=0.6)
    x, y = (title(f"{measure} in {label}", 44) for label in labels)
    cloud.set(xlabel=x, ylabel=y)
    cloud.legend(fontsize=8)
    edges = np.linspace(-1, 1, 32) * max(table.score.abs().max(), 4)
    scores.hist(table.score, list(edges), color=colour(3), alpha=0.7, label="Found")
    chance = len(table) * np.diff(ndtr(edges))
    scores.stairs(chance, edges, color="k", label="If nothing changed")
    scores.set(xlabel=title(f"Score: above 0 is stronger in {labels[1]}", 44), ylabel="Features")
    scores.legend(fontsize=8)
    return figure


def _top(excerpt: Excerpt, row: pd.Series) -> Figure:
    starts, ends = (row.filter(like=part).to_numpy(float) for part in ("start", "end"))
    ring = np.resize((starts + ends) / 2, (1, 2))
    panels = [Panel(label, band, loops=ring) for label, band in excerpt.bands.items()]
    return heatmaps(panels, chrom=excerpt.chrom, start=excerpt.start)

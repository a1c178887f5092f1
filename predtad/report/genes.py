"""The report of `predtad genes`."""

import textwrap

import pandas as pd
from matplotlib.figure import Figure

from hicarn_jax.common.page import Page, plot_text
from predtad.genes.findings import Findings
from predtad.genes.survival import Survival
from predtad.report.changes import changes_page
from predtad.report.figures import BLUE, ORANGE, panels
from predtad.report.locus import Locus, locus_figure

_SHOWN = [
    *("rank", "symbol", "change", "boundary", "strength", "probability", "marginal"),
    *("adjacent", "distance", "expression", "log2_fold_change", "p"),
]


def genes_report(findings: Findings, loci: list[Locus]) -> Page:
    comparison, cutoffs = findings.comparison, findings.cutoffs
    page = changes_page(comparison, "Genes at boundary changes")
    page.heading("Genes")
    if findings.left_out:
        page.text(findings.left_out)
    page.table(findings.counts)
    share = findings.counts.coding.iloc[-1] / max(findings.genes.coding.sum(), 1)
    page.text(
        f"Within {findings.window / 1e6:g} Mb of a change lie {share:.0%} of all coding genes. "
        "Coding genes that changed expression are ranked first; within each kind, those in the "
        "two domains adjacent to the change, and then the nearest. genes.tsv has them all."
    )
    kinds = ["up or down" if "expression" in findings.genes else "coding"]
    kinds += ["on the gene list"] if "listed" in findings.genes else []
    if "expression" in findings.genes:
        page.text(
            f"Up means higher than in {comparison.samples[0]}, and down lower, by a log2 fold "
            f"change of more than {cutoffs.min_log2_fold:g} with "
            f"{'an adjusted' if cutoffs.adjusted else 'a raw'} p below {cutoffs.max_p:g}."
        )
    if len(findings.candidates):
        page.text(f"The ranked genes that are {' and '.join(kinds)}:")
        page.table(_shown(findings.candidates), most=25)
    else:
        page.note(f"No gene near a lost or gained boundary is {' and '.join(kinds)}.")
    for locus in loci:
        page.heading(f"Locus: {locus.title}")
        if len(own := findings.near[findings.near.symbol == locus.title]):
            page.table(_shown(own))
        caption = (
            f"{locus.chrom}:{locus.start:,}-{locus.end:,}. Shaded: lost and gained boundaries."
        )
        page.figure(locus_figure(comparison, findings.genes, locus), caption)
    if findings.pathways is not None:
        _add_pathways(page, findings.pathways)
    if survival := findings.survival:
        page.heading(f"Survival by {survival.column}")
        page.figure(_curves(survival), "Kaplan-Meier curves. Numbers are split at their median.")
        page.text(
            "Cox regression on this column alone; a hazard ratio above 1 means earlier events."
        )
        page.table(survival.tests)
        if survival.tests.p.isna().any():
            page.note("An empty row has no finite estimate, as when one group has no events.")
    return page


def _shown(near: pd.DataFrame) -> pd.DataFrame:
    return near[[column for column in _SHOWN if column in near]].rename(
        columns={"log2_fold_change": "log2 fold"}
    )


def _add_pathways(page: Page, pathways: pd.DataFrame) -> None:
    page.heading("Pathways")
    page.note(
        f"{(pathways.permutation_fdr < 0.05).sum()} of {len(pathways):,} tests hold at a "
        "false-discovery rate of 5% when the boundaries' classes are shuffled; "
        f"{(pathways.fdr < 0.05).sum()} do by the hypergeometric test."
    )
    page.text(
        "Go by the permutation. The hypergeometric test (p, fdr) takes genes as independent, but "
        "one boundary can hold a whole gene family, and a pathway can be changed in expression "
        "everywhere. The background is the tested genes near any boundary."
    )
    shown = pathways.drop(columns=["selected", "background", "genes"]).head(20)
    shown = shown.assign(
        gene_set=shown.gene_set.map(lambda name: textwrap.shorten(name, 50, placeholder="..."))
    )
    page.table(shown.rename(columns=lambda name: name.replace("_", " ")))


def _curves(survival: Survival) -> Figure:
    figure, (plot,) = panels(1, 1, (5.5, 3.5))
    for group, colour in zip(survival.groups.itertuples(), (BLUE, ORANGE), strict=True):
        curve = survival.curves[group.group]
        label = plot_text(f"{group.group}: {group.patients} patients, {group.events} events")
        plot.step(curve.time, curve.survival, where="post", color=colour, label=label)
    plot.set(
        xlabel=plot_text(survival.time_column), ylabel="Share without an event", ylim=(0, 1.02)
    )
    plot.legend(frameon=False, fontsize=8, loc="lower left")
    return figure

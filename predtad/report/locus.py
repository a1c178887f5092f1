"""A picture of one place: each sample's tracks, the boundaries and the genes."""

import dataclasses
from collections.abc import Sequence

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from hicarn_jax.common.chroms import match_chrom
from hicarn_jax.common.errors import InputError
from hicarn_jax.common.lengths import parse_span
from hicarn_jax.common.page import plot_text
from predtad.changes.classes import GAINED, LOST
from predtad.changes.comparison import PROBABILITY, Comparison
from predtad.genes.expression import DOWN, UP
from predtad.genes.findings import Findings
from predtad.inputs.gene_lists import gene_keys
from predtad.inputs.genome import BIN, Genome
from predtad.report.figures import CLASS_COLOURS, GREY

_FLANK = 1_000_000
_WIDEST = 20_000_000
_MOST_TRACKS = 5
_GENE_LANES = 7
_GENE_COLOURS = {UP: "#b2182b", DOWN: "#1b7837"}


@dataclasses.dataclass(frozen=True)
class Locus:
    title: str
    chrom: str
    start: int
    end: int


def first_loci(findings: Findings) -> list[Locus]:
    """Around the three first candidates that lie at different boundaries."""
    best = findings.candidates.drop_duplicates("boundary").head(3)
    return [_about(gene, findings.comparison.genome) for _, gene in best.iterrows()]


def named_loci(words: Sequence[str], genes: pd.DataFrame, genome: Genome) -> list[Locus]:
    """Each word is a gene or chrom:start-end."""
    loci = []
    for word in words:
        key = gene_keys(pd.Series([word]))[0]
        named = genes[(gene_keys(genes.symbol) == key) | (gene_keys(genes.gene_id) == key)]
        name, _, span = word.rpartition(":")
        if len(named) and key:
            loci.append(_about(named.iloc[0], genome))
        elif name:
            chrom = match_chrom(name.strip(), genome.sizes, "the genome")
            start, end = parse_span(chrom, span)
            end = min(end, genome.sizes[chrom])
            if not 2 * BIN <= end - start <= _WIDEST:
                raise InputError(f"the locus {word} must span 20 kb to 20 Mb of its chromosome.")
            loci.append(Locus(word, chrom, start, end))
        else:
            raise InputError(
                f"the locus {word!r} is neither a gene of the table nor chrom:start-end."
            )
    return loci


def locus_figure(comparison: Comparison, genes: pd.DataFrame, locus: Locus) -> Figure:
    profiles = _profiles_to_draw(comparison)
    heights = [*[0.5] * len(profiles), 0.25 * len(comparison.samples), 1.7]
    figure = Figure(figsize=(9.4, sum(heights) + 1.1), layout="constrained")
    *track_plots, boundary_plot, gene_plot = figure.subplots(
        len(heights), sharex=True, height_ratios=heights
    )
    span = comparison.genome.spans[locus.chrom]
    bins = np.arange(locus.start // BIN, min(locus.end // BIN + 1, span.stop - span.start))
    values = {key: np.nan_to_num(comparison.profiles[key][span][bins]) for key in profiles}
    for plot, (sample, track) in zip(track_plots, profiles, strict=True):
        plot.fill_between(
            (bins + 0.5) * BIN / 1e6, values[sample, track], step="mid", color="#333", linewidth=0
        )
        top = max(one.max(initial=0) for key, one in values.items() if key[1] == track)
        plot.set(ylim=(0, 1 if track == PROBABILITY else 1.05 * top or 1), yticks=[])
        plot.set_ylabel(
            plot_text(f"{track}\n{sample}"), rotation=0, ha="right", va="center", fontsize=8
        )
    for row, frame in enumerate(comparison.boundaries.values()):
        inside = _within(frame, locus)
        boundary_plot.barh(
            row, (inside.end - inside.start) / 1e6, 0.6, inside.start / 1e6, color="#555"
        )
    labels = [plot_text(f"{sample} boundaries") for sample in comparison.samples]
    boundary_plot.set_yticks(range(len(labels)), labels)
    boundary_plot.set_ylim(len(labels) - 0.5, -0.5)
    _draw_genes(gene_plot, _within(genes, locus), locus)
    changes = _within(comparison.changes[comparison.changes.change.isin([LOST, GAINED])], locus)
    for plot in figure.axes:
        plot.spines[["top", "right", "left"]].set_visible(False)
        plot.tick_params(labelsize=8, left=False, bottom=plot is gene_plot)
        for _, row in changes.iterrows():
            plot.axvspan(
                row.start / 1e6,
                row.end / 1e6,
                color=CLASS_COLOURS[row.change],
                alpha=0.15,
                linewidth=0,
            )
    for _, row in changes.iterrows():
        text = row.change + (" (marginal)" if row["name"].endswith("marginal") else "")
        where = ((row.start + row.end) / 2e6, 1.05)
        figure.axes[0].annotate(
            text, where, xycoords=("data", "axes fraction"), ha="center", fontsize=8
        )
    gene_plot.set(
        xlim=(locus.start / 1e6, locus.end / 1e6), xlabel=plot_text(f"{locus.chrom} (Mb)")
    )
    if "expression" in genes:
        handles = [Patch(color=colour, label=state) for state, colour in _GENE_COLOURS.items()]
        figure.legend(handles=handles, loc="lower left", frameon=False, fontsize=8)
    return figure


def _about(gene: pd.Series, genome: Genome) -> Locus:
    tss = gene.start if gene.strand == "+" else gene.end
    end = min(tss + _FLANK, genome.sizes[gene.chrom])
    return Locus(gene.symbol, gene.chrom, max(tss - _FLANK, 0), end)


def _profiles_to_draw(comparison: Comparison) -> list[tuple[str, str]]:
    """The tracks that most samples have, with the probability and CTCF first."""
    counts = pd.Series([track for _, track in comparison.profiles], dtype=str).value_counts()
    order = sorted(counts.index, key=lambda t: (t != PROBABILITY, t != "CTCF", -counts[t], t))
    return [key for track in order[:_MOST_TRACKS] for key in comparison.profiles if key[1] == track]


def _within(frame: pd.DataFrame, locus: Locus) -> pd.DataFrame:
    return frame[
        (frame.chrom == locus.chrom) & (frame.end > locus.start) & (frame.start < locus.end)
    ]


def _draw_genes(plot: Axes, genes: pd.DataFrame, locus: Locus) -> None:
    """Coding and changed genes, as many as fit; the named and the changed ones get room first."""
    state = genes.get("expression", pd.Series("", index=genes.index))
    named, changed = genes.symbol == locus.title, state.isin(list(_GENE_COLOURS))
    genes = genes.assign(named=named, changed=changed, state=state)[genes.coding | named | changed]
    letter = (locus.end - locus.start) / 110
    lanes: list[list[tuple[float, float]]] = [[] for _ in range(_GENE_LANES)]
    for _, gene in genes.sort_values(
        ["named", "changed"], ascending=False, kind="stable"
    ).iterrows():
        start, end = max(gene.start, locus.start), min(gene.end, locus.end)
        reach = (len(gene.symbol) + 3) * letter / 2
        middle = float(np.clip((start + end) / 2, locus.start + reach, locus.end - reach))
        left, right = min(start, middle - reach), max(end, middle + reach)
        free = (n for n, lane in enumerate(lanes) if all(b < left or a > right for a, b in lane))
        if (row := next(free, None)) is None:
            continue
        lanes[row].append((left, right))
        colour = _GENE_COLOURS.get(gene.state, GREY)
        plot.plot(
            [start / 1e6, end / 1e6], [row, row], color=colour, linewidth=3, solid_capstyle="butt"
        )
        label = plot_text(f"{gene.symbol} >" if gene.strand == "+" else f"< {gene.symbol}")
        weight = "bold" if gene.named else "normal"
        plot.text(
            middle / 1e6, row - 0.18, label, ha="center", fontsize=7, color=colour, weight=weight
        )
    plot.set(ylim=(_GENE_LANES - 0.5, -0.9), yticks=[])

"""A picture of one place: each sample's tracks, the boundaries and the genes."""

import collections
import dataclasses
from collections.abc import Sequence

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from hicarn_jax.common.errors import InputError
from hicarn_jax.common.locus.figure import locus_figure as tracks_figure
from hicarn_jax.common.locus.tracks import Boundaries, Genes, Signal, overlapping
from hicarn_jax.common.region import Region
from predtad.changes.classes import GAINED, LOST
from predtad.changes.comparison import PROBABILITY, Comparison
from predtad.genes.expression import DOWN, UP
from predtad.genes.findings import Findings
from predtad.inputs.gene_lists import gene_keys
from predtad.inputs.genome import BIN, Genome
from predtad.report.figures import CLASS_COLOURS

_FLANK = 1_000_000
_WIDEST = 20_000_000
_MOST_TRACKS = 5
# Colours that no class of boundary has, and signs for those who see none.
_GENE_COLOURS = {UP: "#aa3377", DOWN: "#00795a"}
_GENE_SIGNS = {UP: "\u25b2", DOWN: "\u25bc"}


@dataclasses.dataclass(frozen=True)
class Locus(Region):
    title: str = ""


def first_loci(findings: Findings) -> list[Locus]:
    """Around the three first candidates that lie at different boundaries."""
    best = findings.candidates.drop_duplicates("boundary").head(3)
    return [_about(gene, findings.comparison.genome) for _, gene in best.iterrows()]


def named_loci(words: Sequence[str], genes: pd.DataFrame | None, genome: Genome) -> list[Locus]:
    """Each word is a gene or chrom:start-end."""
    return [_named(word, genes, genome) for word in words]


def locus_figure(comparison: Comparison, genes: pd.DataFrame, locus: Locus) -> Figure:
    boundaries = [
        Boundaries(f"boundaries\n{sample}", frame)
        for sample, frame in comparison.boundaries.items()
    ]
    changes = comparison.changes[comparison.changes.change.isin([LOST, GAINED])]
    marginal = changes["name"].str.endswith("marginal")
    shaded = changes.assign(
        name=changes.change.mask(marginal, changes.change + " (marginal)"),
        colour=changes.change.map(CLASS_COLOURS),
    )
    tracks = [*_profiles(comparison, locus), *boundaries, gene_track(genes, locus)]
    return tracks_figure(locus, tracks, shaded=shaded)


def gene_track(genes: pd.DataFrame, locus: Locus) -> Genes:
    """The locus's own gene is bold, and those that changed expression are marked."""
    genes = overlapping(genes, locus)
    genes = genes.assign(bold=genes.symbol == locus.title)
    if "expression" not in genes:
        return Genes("genes", genes)
    state = genes.expression.astype(object)
    symbols = state.map(_GENE_SIGNS).fillna("").astype(str) + genes.symbol
    key = "  ".join(f"{sign} {word}" for word, sign in _GENE_SIGNS.items())
    return Genes(f"genes\n{key}", genes.assign(symbol=symbols, colour=state.map(_GENE_COLOURS)))


def _named(word: str, genes: pd.DataFrame | None, genome: Genome) -> Locus:
    if genes is not None and (key := gene_keys(pd.Series([word]))[0]):
        named = genes[(gene_keys(genes.symbol) == key) | (gene_keys(genes.gene_id) == key)]
        if len(named):
            return _about(named.iloc[0], genome)
    if ":" not in word:
        raise InputError(
            f"the locus {word!r} is not chrom:start-end. To name a gene, give --genes."
            if genes is None
            else f"the locus {word!r} is neither a gene of the table nor chrom:start-end."
        )
    locus = Locus.within(word, genome.sizes, "the genome")
    if not 2 * BIN <= locus.end - locus.start <= _WIDEST:
        raise InputError(f"the locus {word} must span 20 kb to 20 Mb of its chromosome.")
    return dataclasses.replace(locus, title=word)


def _about(gene: pd.Series, genome: Genome) -> Locus:
    tss = gene.start if gene.strand == "+" else gene.end
    end = min(tss + _FLANK, genome.sizes[gene.chrom])
    return Locus(gene.chrom, max(tss - _FLANK, 0), end, gene.symbol)


def _profiles(comparison: Comparison, locus: Locus) -> list[Signal]:
    """The tracks that most samples have, the probability and CTCF first, each on one scale."""
    counts = collections.Counter(track for _, track in comparison.profiles)
    tracks = {*counts, *(track for _, track in comparison.track_notes)}
    order = sorted(tracks, key=lambda t: (t != PROBABILITY, t != "CTCF", -counts[t], t))
    span, rows = comparison.genome.spans[locus.chrom], []
    for track in order[:_MOST_TRACKS]:
        own = {
            sample: Signal.of_bins(f"{track}\n{sample}", locus.chrom, values[span], BIN)
            for (sample, name), values in comparison.profiles.items()
            if name == track
        }
        tops = [overlapping(one.frame, locus).score.fillna(0).max() for one in own.values()]
        limits = (0, 1 if track == PROBABILITY else max(tops, default=1))
        for sample in comparison.samples:
            note = comparison.track_notes.get((sample, track), "")
            if sample in own:
                rows.append(dataclasses.replace(own[sample], limits=limits, note=note))
            elif note:
                label = f"{track}\n{sample}"
                rows.append(Signal.of_bins(label, locus.chrom, np.zeros(0), BIN, note=note))
    return rows

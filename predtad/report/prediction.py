"""The report of `predtad predict`."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from hicarn_jax.common.errors import listing
from hicarn_jax.common.locus.figure import locus_figure
from hicarn_jax.common.locus.tracks import BLUE, Boundaries, Peaks, Signal, Track, overlapping
from hicarn_jax.common.page import Page
from hicarn_jax.common.ranges import centres
from hicarn_jax.common.tracks import peaks
from predtad.features.density import track_density
from predtad.features.sites import site_marks, site_track
from predtad.inputs.genome import BIN
from predtad.model.prediction import Prediction
from predtad.report.locus import Locus, gene_track

_FLANK, _MOST_OTHER_TRACKS, _MOST_ROWS = 1_000_000, 3, 6


def prediction_report(prediction: Prediction, table: pd.DataFrame, loci: Sequence[Locus]) -> Page:
    """`table` is from `explain`. With no `loci`, the most probable boundary is drawn."""
    sample, best = prediction.sample, table.nlargest(_MOST_ROWS, "probability")
    page = Page(f"Predicted boundaries of {sample.name}")
    for doubt in prediction.doubts:
        page.note(doubt)
    page.text(_summary(prediction))
    page.text(
        "These are predictions from ChIP-seq, not measurements. If you have Hi-C of the same "
        "cells, the command predtad evaluate scores them against it."
    )
    if len(best):
        page.heading("The most probable boundaries")
        page.table(_readable(best), digits=2)
        page.text(
            "Probability is that of lying in a boundary, and End that of a domain's end within "
            "40 kb of the centre. Sites are the strongest peaks inside, up to six, as arrows "
            "where a motif gives their strand. Beside each track is what it added to the log odds "
            "in the model's trees. boundaries.tsv has every boundary, with its sites' positions."
        )
    for locus in loci or _around_first(prediction, best):
        page.heading(locus.title)
        page.figure(prediction_figure(prediction, table, locus), _caption(prediction, loci))
        if len(inside := overlapping(table, locus)):
            page.table(_readable(inside), digits=2)
    page.heading("Inputs")
    page.table(_inputs(prediction))
    trained_on = prediction.model.trained_on
    annotation = listing(sorted(prediction.annotation.sources)) or "none"
    page.text(
        f"Annotation: {annotation}. The boundaries' model learned from "
        f"{listing(trained_on['samples'])} ({trained_on['assembly']})."
    )
    return page


def prediction_figure(prediction: Prediction, table: pd.DataFrame, locus: Locus) -> Figure:
    span, sample = prediction.genome.spans[locus.chrom], prediction.sample

    def chance(label: str, values: np.ndarray) -> Signal:
        return Signal.of_bins(label, locus.chrom, values[span], BIN, limits=(0, 1), colour=BLUE)

    rows: list[Track] = [
        chance("probability of\na boundary", prediction.probability),
        Boundaries("boundaries", table),
    ]
    if anchor := site_track(prediction.marks):
        rows += [
            chance("probability of\na domain end", prediction.site_probability),
            Boundaries("finer sites", prediction.sites),
        ]
    weighed = " ".join(overlapping(table, locus).tracks).split()
    order = sorted(sample.tracks, key=lambda name: (name != anchor, -weighed.count(name)))
    rows += [_track_row(prediction, name, locus) for name in order[: 1 + _MOST_OTHER_TRACKS]]
    if (genes := prediction.annotation.genes) is not None:
        rows.append(gene_track(genes, locus))
    return locus_figure(locus, rows, shaded=table[["chrom", "start", "end"]])


def _track_row(prediction: Prediction, name: str, locus: Locus) -> Track:
    genome, track = prediction.genome, prediction.sample.tracks[name]
    if not isinstance(track, peaks.Peaks):
        values = track_density(track, genome)[genome.spans[locus.chrom]]
        return Signal.of_bins(name, locus.chrom, values, BIN)
    sites = track.sites.assign(signal=track.sites.strength)
    if name == site_track(prediction.marks):
        sites["strand"] = site_marks(prediction.marks).strand
    return Peaks(f"{name}\n(rank)", sites)


def _summary(prediction: Prediction) -> str:
    boundaries, sites, sample = prediction.boundaries, prediction.sites, prediction.sample
    likely = (boundaries.strength > 0.5).sum()
    text = (
        f"{len(boundaries):,} boundaries of 200 kb on {len(sample.chroms)} chromosomes of "
        f"{sample.genome.name}, {likely:,} of them more likely than not. "
    )
    if len(sites):
        text += (
            f"{len(sites):,} finer sites, where nested domains end; by their probabilities, "
            f"{sites.probability.mean():.0%} of them are within 40 kb of such an end. "
        )
    if lacking := [chrom for chrom in sample.genome.sizes if chrom not in set(sample.chroms)]:
        text += f"There is no data, and so no prediction, on {listing(lacking)}."
    return text.strip()


def _caption(prediction: Prediction, loci: Sequence[Locus]) -> str:
    text = "Boundaries are shaded. Of the tracks, those that weighed most here are drawn."
    if prediction.annotation.motifs is not None:
        text += " Arrows are the strands of motifs: at a boundary they tend to point apart."
    return text if loci else f"{text} --locus draws any other place."


def _around_first(prediction: Prediction, best: pd.DataFrame) -> list[Locus]:
    if best.empty:
        return []
    chrom, middle = best.chrom.iloc[0], int(centres(best)[0])
    end = min(middle + _FLANK, prediction.genome.sizes[chrom])
    return [Locus(chrom, max(middle - _FLANK, 0), end, "Around the most probable boundary")]


def _readable(table: pd.DataFrame) -> pd.DataFrame:
    places = table[["chrom", "start", "end"]].to_numpy()
    signs = {"forward": "\u2192", "reverse": "\u2190", "none": "\u2022", ";": " "}
    return pd.DataFrame(
        {
            "Boundary": [f"{chrom}:{start:,}-{end:,}" for chrom, start, end in places],
            "Probability": table.probability,
            "End": table.site_probability,
            "Sites": table.strands.replace(signs, regex=True),
            "Tracks that weighed most": table.tracks,
        }
    )


def _inputs(prediction: Prediction) -> pd.DataFrame:
    rows = [
        (name, track.kind, len(track) if isinstance(track, peaks.Peaks) else None)
        for name, track in prediction.sample.tracks.items()
    ]
    return pd.DataFrame(rows, columns=["Track", "Kind", "Peaks"]).astype({"Peaks": "Int64"})

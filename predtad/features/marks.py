"""A sample and its annotation as marks, under the names that the `context` features start with."""

import dataclasses
from collections.abc import Mapping

import numpy as np
import pandas as pd

from hicarn_jax.common.ranges import around
from hicarn_jax.common.tracks.motifs import strands_of
from hicarn_jax.common.tracks.peaks import Peaks
from predtad.features.density import Marks, peak_marks, track_marks
from predtad.inputs.annotation import Annotation
from predtad.inputs.genome import Genome
from predtad.inputs.tracks import Sample

ANCHORS = ("CTCF", "RAD21", "SMC3")  # They get more features, and a split by motif strand.
_ANCHORS_PER_MB = 13  # A good CTCF experiment finds some 40,000 sites in a mammal.
_LONG_GENE = 100_000


def sample_marks(sample: Sample, annotation: Annotation) -> dict[str, Marks]:
    genome, marks = sample.genome, {}
    sites = {f"{factor} sites": peaks for factor, peaks in annotation.sites.items()}
    for name, track in (sample.tracks | sites).items():
        if not (isinstance(track, Peaks) and is_anchor(name)):
            marks[f"{name}:"] = track_marks(track, genome)
            continue
        found = min(1, track.per_megabase(genome) / _ANCHORS_PER_MB)
        own = marks[f"{name}:"] = peak_marks(track, genome, found)
        if (motifs := annotation.motifs) is not None:
            marks[f"{name}+motifs:"] = dataclasses.replace(
                own,
                rows=own.rows.assign(strand=strands_of(track.sites, motifs)),
                chroms=own.chroms.intersection(motifs.chrom.unique()),
            )
    return marks if annotation.genes is None else marks | _gene_marks(annotation.genes, genome)


def is_anchor(name: str) -> bool:
    return name.removesuffix(":").removesuffix(" sites") in ANCHORS


def shortfall(marks: Mapping[str, Marks]) -> float:
    """The share of a good experiment's CTCF sites that a shallow one lacks."""
    return 1 - marks["CTCF:"].found if "CTCF:" in marks else 0


def _gene_marks(genes: pd.DataFrame, genome: Genome) -> dict[str, Marks]:
    starts, chroms = around(genes.chrom, genes.tss, 0), frozenset(genes.chrom.unique())
    kinds = {"genes: coding": genes.coding, "genes: noncoding": ~genes.coding}
    if "housekeeping" in genes:
        kinds["housekeeping:"] = genes.housekeeping
    marks = {
        prefix: Marks(starts[chosen].assign(weight=1.0), chroms).with_unit_mean(genome)
        for prefix, chosen in kinds.items()
    }
    long_genes = genes[genes.coding & (genes.end - genes.start > _LONG_GENE)]
    inside = np.where(genome.on(chroms), np.minimum(genome.coverage(long_genes), 1), np.nan)
    marks["genes: long"] = Marks.of_bins(genome, 3 * inside)
    coding = marks["genes: coding"]
    stranded = coding.rows.assign(strand=genes.strand[genes.coding].to_numpy())
    return marks | {"genes: promoters": dataclasses.replace(coding, rows=stranded)}

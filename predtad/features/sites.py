"""What the site networks read: CTCF, cohesin and promoters in each 10 kb bin, not smoothed."""

import dataclasses
from collections.abc import Mapping

import numpy as np
import pandas as pd

from predtad.features.density import Marks
from predtad.features.marks import ANCHORS, shortfall
from predtad.inputs.genome import Genome

# For each channel: its marks, their strand, and the power of their weights. Powers tell one
# strong site from several weak ones.
_CHANNELS = {
    "CTCF: weak": ("CTCF:", "", 0.25),
    "CTCF: level": ("CTCF:", "", 0.75),
    "CTCF: strong": ("CTCF:", "", 2),
    "CTCF+motifs: forward": ("CTCF+motifs:", "+", 0.75),
    "CTCF+motifs: reverse": ("CTCF+motifs:", "-", 0.75),
    "RAD21: weak": ("RAD21:", "", 0.35),
    "RAD21: level": ("RAD21:", "", 1.35),
    "RAD21+motifs: forward": ("RAD21+motifs:", "+", 1),
    "RAD21+motifs: reverse": ("RAD21+motifs:", "-", 1),
    "genes: forward": ("genes: promoters", "+", 1),
    "genes: reverse": ("genes: promoters", "-", 1),
}
SITE_CHANNELS = [*_CHANNELS, "CTCF: shortfall"]


def site_levels(genome: Genome, marks: Mapping[str, Marks]) -> np.ndarray:
    """(bins, channels), with NaN for what is missing. SMC3 stands in for RAD21."""
    levels = np.full((genome.n_bins, len(SITE_CHANNELS)), np.nan, dtype=np.float32)
    for place, (prefix, strand, power) in enumerate(_CHANNELS.values()):
        own = marks.get(prefix) or marks.get(prefix.replace("RAD21", "SMC3"))
        if own and (own.are_peaks or prefix.startswith("genes")):
            rows = own.rows.assign(weight=(own.rows.weight / own.scale) ** power)
            density = dataclasses.replace(own, rows=rows).density(genome, strand)
            levels[:, place] = 0.5 + 2 * np.log1p(density)
    levels[:, -1] = np.where(np.isnan(levels[:, 0]), np.nan, 0.5 + shortfall(marks))
    return levels


def site_track(marks: Mapping[str, Marks]) -> str | None:
    """The track whose peaks are the sites: CTCF or, failing that, cohesin."""
    return next((n for n in ANCHORS if f"{n}:" in marks and marks[f"{n}:"].are_peaks), None)


def site_marks(marks: Mapping[str, Marks]) -> pd.DataFrame:
    """Its peaks: chrom, start, end, weight, and the strand of the motif or "."."""
    if (name := site_track(marks)) is None:
        kinds = {"chrom": str, "start": int, "end": int, "weight": float, "strand": str}
        return pd.DataFrame(columns=list(kinds)).astype(kinds)
    stranded = marks.get(f"{name}+motifs:")
    return stranded.rows if stranded else marks[f"{name}:"].rows.assign(strand=".")

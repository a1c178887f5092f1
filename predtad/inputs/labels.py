"""Boundaries from a list of boundaries or of domains, and the bins that they label."""

import logging

import numpy as np
import pandas as pd

from hicarn_jax.common.errors import InputError
from hicarn_jax.common.intervals import read_intervals
from hicarn_jax.common.ranges import around, centres, merged
from hicarn_jax.common.tables import Source, drop_rows, label_of
from hicarn_jax.common.tracks.placing import place
from predtad.inputs.genome import Genome
from predtad.inputs.tracks import Sample

_LOG = logging.getLogger(__name__)
HALF_WIDTH = 100_000
LABEL_FORMATS = ("auto", "boundaries", "domains")
# This far from every boundary, the Hi-C map evidently did not cover the place.
UNMAPPED_DISTANCE = 5_000_000
_SAME_EDGE = 50_000


def load_boundaries(source: Source, genome: Genome, *, label_format: str = "auto") -> pd.DataFrame:
    """Turns a list of boundaries, or of domains, into 200 kb boundaries.

    A boundary keeps its centre. Domains give the midpoints between neighbours, but not across
    a TopDom gap of over 200 kb; nested ones give their ends, with those within 50 kb as one.

    Args:
        source: A BED file, a data frame, or the result of `call_tads`.
        genome: From `load_genome`.
        label_format: "boundaries" or "domains"; "auto" tells them by their widths.

    Returns:
        chrom, start, end and strength (NaN if the list has none), sorted.
    """
    if label_format not in LABEL_FORMATS:
        raise InputError(f"the label format is one of {', '.join(LABEL_FORMATS)}.")
    label = label_of(source)
    frame = place(read_intervals(source), genome, label)
    frame = frame.sort_values(["chrom", "start", "end"])
    frame = drop_rows(frame, frame.duplicated(["chrom", "start", "end"]), label, "repeat another")
    if label_format == "auto":
        label_format = "domains" if _lists_domains(frame, label) else "boundaries"
    if label_format == "domains":
        found = _edges_of_nested(frame) if _is_nested(frame) else _between_neighbours(frame)
        _LOG.info("%s: %d boundaries from %d domains.", label, len(found), len(frame))
    else:
        has_strength = "score" in frame and frame.score.nunique() > 1
        strength = frame.score if has_strength else np.nan
        found = frame.assign(centre=centres(frame), strength=strength)
    if found.empty:
        raise InputError(f"{label} gives no boundary: no chromosome has two domains.")
    return boundaries_at(genome, found.chrom, found.centre.to_numpy(), found.strength.to_numpy())


def as_boundaries(source: Source, genome: Genome) -> pd.DataFrame:
    """`load_boundaries`, unless that has been done."""
    if isinstance(source, pd.DataFrame) and list(source) == ["chrom", "start", "end", "strength"]:
        widths = source.end - source.start
        if source.chrom.isin(genome.sizes).all() and widths.median() == 2 * HALF_WIDTH:
            return source
    return load_boundaries(source, genome)


def boundaries_at(
    genome: Genome, chroms: pd.Series, positions: np.ndarray, strengths: np.ndarray
) -> pd.DataFrame:
    frame = around(chroms, positions.astype(np.int64), HALF_WIDTH).assign(strength=strengths)
    frame = frame.iloc[np.lexsort([positions, genome.chrom_numbers(chroms)])]
    size = frame.chrom.map(genome.sizes).astype(np.int64)
    frame = frame.assign(start=frame.start.clip(lower=0), end=np.minimum(frame.end, size))
    return frame.reset_index(drop=True)


def label_bins(boundaries: pd.DataFrame, sample: Sample) -> np.ndarray:
    """1 inside a boundary, 0 outside, and NaN for the bins that are left out.

    Those are partly inside, in a centromere or telomere, or where the Hi-C says nothing.
    """
    genome = sample.genome
    inside = genome.coverage(merged(boundaries))
    unmapped = ~near_boundaries(boundaries, genome) & ~sample.deserts
    known = genome.on(set(boundaries.chrom) & set(sample.chroms)) & ~unmapped
    known &= ~genome.in_gaps("centromere", "centromere band", "telomere")
    return np.where(known & np.isin(inside, (0, 1)), inside, np.nan)


def near_boundaries(boundaries: pd.DataFrame, genome: Genome) -> np.ndarray:
    return genome.touching(around(boundaries.chrom, centres(boundaries), UNMAPPED_DISTANCE)) > 0


def _lists_domains(frame: pd.DataFrame, label: str) -> bool:
    if "name" in frame and frame["name"].str.lower().eq("domain").any():
        return True
    width, union = frame.end - frame.start, merged(frame)
    extent = frame.groupby("chrom").end.max() - frame.groupby("chrom").start.min()
    covered = (union.end - union.start).sum() / max(extent.sum(), 1)
    alike = width.value_counts().iloc[0] >= len(width) / 2 and width.median() <= 4 * HALF_WIDTH
    if (alike and (covered < 0.8 or len(frame) < 30)) or (
        width.median() <= HALF_WIDTH and covered < 0.15
    ):
        return False
    if covered >= 0.5 or width.median() > 2.5 * HALF_WIDTH or _is_nested(frame):
        return True
    raise InputError(
        f"{label} may list boundaries or domains. Say which, as in --label_format=domains."
    )


def _is_nested(domains: pd.DataFrame) -> bool:
    reach = domains.groupby("chrom").end.cummax().groupby(domains.chrom).shift()
    return bool((reach - domains.start > _SAME_EDGE).any())


def _between_neighbours(domains: pd.DataFrame) -> pd.DataFrame:
    """Midpoints. TopDom's own `boundary` and `gap` rows are the spaces between domains."""
    tag = domains["name"].str.lower() if "name" in domains else pd.Series("", domains.index)
    long_gaps = ((tag == "gap") & (domains.end - domains.start > 2 * HALF_WIDTH)).cumsum()
    kept = domains.assign(stretch=long_gaps)[~tag.isin(["gap", "boundary"])]
    previous_end = kept.groupby(["chrom", "stretch"]).end.shift()
    found = kept.assign(centre=(previous_end + kept.start) // 2, strength=np.nan)
    return found[previous_end.notna()]


def _edges_of_nested(domains: pd.DataFrame) -> pd.DataFrame:
    """Every domain's two ends, with those that nearly coincide taken as one."""
    ends = domains.melt("chrom", ["start", "end"], value_name="centre")
    ends = ends.sort_values(["chrom", "centre"])
    fresh = ~(ends.groupby("chrom").centre.diff() <= _SAME_EDGE)
    edges = ends.groupby(["chrom", fresh.cumsum().to_numpy()]).centre.mean()
    return edges.reset_index(level="chrom").reset_index(drop=True).assign(strength=np.nan)

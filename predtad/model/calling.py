"""From probabilities along the genome to boundaries, and to the finer ones at CTCF sites."""

from collections.abc import Iterable, Mapping

import numpy as np
import pandas as pd
from scipy import ndimage

from hicarn_jax.common.ranges import around, centres, nearest
from predtad.features.density import Marks, tent
from predtad.features.marks import ANCHORS
from predtad.features.sites import site_marks
from predtad.inputs.genome import BIN, Genome
from predtad.inputs.labels import HALF_WIDTH, boundaries_at

SITE_REACH = 40_000  # A site's probability is that of a domain's end within this distance.
# These were chosen on lines and chromosomes that were left out of training. F1 is highest at a
# threshold of about half its own value.
SITE_THRESHOLD, _SITE_SPACING = 0.3, 8
_BOUNDARY_SPACING = 15
_SITE_EXCESS = 0.2  # Nested domains' ends are commoner than boundaries.
_MANY_TRACKS = 4


def call_boundaries(
    genome: Genome, probability: np.ndarray, threshold: float, sharp: np.ndarray | None = None
) -> pd.DataFrame:
    """200 kb rows, with the probability at the centre as their strength."""
    found = boundary_bins(genome, probability, threshold, sharp)
    bins = genome.bins().iloc[found]
    return boundaries_at(genome, bins.chrom.astype(str), centres(bins), probability[found])


def boundary_bins(
    genome: Genome, probability: np.ndarray, threshold: float, sharp: np.ndarray | None
) -> np.ndarray:
    """The summits of `sharp`, from `sharpened`; without it, the middles of the plateaus."""
    height = np.nan_to_num(probability if sharp is None else sharp)
    likely = (height >= threshold) & (height > 0)
    if sharp is None:
        return np.flatnonzero(likely & _middles(genome, height))
    is_top = height == ndimage.maximum_filter1d(height, 5)
    return summits(genome, np.where(likely & is_top, height, 0), _BOUNDARY_SPACING)


def sharpened(
    probability: np.ndarray, site_probability: np.ndarray, tracks: Iterable[str]
) -> np.ndarray:
    """A boundary is a plateau of twenty bins, and the sites say where in it the domains meet.

    Their share is larger with cohesin, from which they gain most, and smaller beside many
    tracks that they do not read. A larger share trades hits within 100 kb for hits within 40.
    """
    others, cohesin = set(tracks) - set(ANCHORS), set(tracks) & set(ANCHORS[1:])
    share = 0.14 if len(others) >= _MANY_TRACKS else 0.3 if cohesin else 0.22
    mixed = (1 - share) * probability + share * (site_probability - _SITE_EXCESS)
    return np.where(np.isnan(site_probability), probability, mixed)


def call_sites(
    genome: Genome, site_probability: np.ndarray, marks: Mapping[str, Marks]
) -> pd.DataFrame:
    """Each row is centred on the likeliest position, and reaches to the strongest site there."""
    found = site_bins(genome, site_probability, marks)
    bins, sites = genome.bins().iloc[found], site_marks(marks)
    pairs = sites_within(genome, bins, sites, SITE_REACH).sort_values("weight")
    anchor = pairs.drop_duplicates("row", keep="last").sort_values("row")
    middle = centres(bins)
    reach = np.maximum(middle - anchor.start.to_numpy(), anchor.end.to_numpy() - middle)
    rows = around(bins.chrom.astype(str), middle, np.minimum(reach, middle))
    rows = rows.assign(strand=anchor.strand.to_numpy(), probability=site_probability[found])
    return rows.reset_index(drop=True)


def site_bins(
    genome: Genome, site_probability: np.ndarray, marks: Mapping[str, Marks]
) -> np.ndarray:
    likely = np.flatnonzero(site_probability >= SITE_THRESHOLD)
    likely = likely[nearest(genome.bins().iloc[likely], site_marks(marks))[1] <= SITE_REACH]
    height = np.zeros(genome.n_bins)
    height[likely] = site_probability[likely]
    return summits(genome, height, _SITE_SPACING)


def sites_within(
    genome: Genome, frame: pd.DataFrame, sites: pd.DataFrame, reach: int
) -> pd.DataFrame:
    """The `sites` near each centre of `frame`, in order, with the number of its `row`."""
    positions = genome.along(sites.chrom, centres(sites))
    order = np.argsort(positions, kind="stable")
    low, high = (genome.along(frame.chrom, centres(frame) + to) for to in (-reach, reach + 1))
    first, last = np.searchsorted(positions[order], [low, high])
    row = np.repeat(np.arange(len(frame)), last - first)
    within_row = np.arange(len(row)) - np.searchsorted(row, row)
    return sites.iloc[order[first[row] + within_row]].assign(row=row)


def summits(genome: Genome, height: np.ndarray, spacing: int) -> np.ndarray:
    """Bins above 0, taken from the highest down, each over `spacing` bins from those before."""
    found = []
    for span in genome.spans.values():
        own, taken = height[span], np.zeros(span.stop - span.start, dtype=bool)
        for at in np.argsort(-own, kind="stable")[: np.count_nonzero(own > 0)].tolist():
            if not taken[at]:
                found.append(span.start + at)
                taken[max(at - spacing, 0) : at + spacing + 1] = True
    return np.sort(np.array(found, dtype=int))


def _middles(genome: Genome, height: np.ndarray) -> np.ndarray:
    """Which bins are the highest within 100 kb, after smoothing."""
    crest = np.zeros(genome.n_bins, dtype=bool)
    for span in genome.spans.values():
        smooth = tent(height[span], 7, "nearest").round(9)
        highest = smooth == ndimage.maximum_filter1d(smooth, 2 * HALF_WIDTH // BIN + 1)
        crest[span][1:-1] = highest[1:-1] & (smooth[1:-1] > smooth[:-2])
    return crest

"""Every score of several maps of one chromosome against the truth."""

import dataclasses
import functools
from collections.abc import Mapping

import numpy as np

from hicarn_jax.callers.domains import topdom
from hicarn_jax.callers.domains.finding import DomainField, default_window
from hicarn_jax.callers.loops.field import LoopField, anchors, near
from hicarn_jax.callers.loops.finding import find_loops
from hicarn_jax.common.arrays import ratio
from hicarn_jax.contacts.band import Band, outer
from hicarn_jax.contacts.evidence import Evidence, Kind
from hicarn_jax.contacts.expected import balanced
from hicarn_jax.contacts.hidden_reads import poisson_deviance, scored_pixels
from hicarn_jax.contacts.pileup import Pileup, Stencil, pile_up
from hicarn_jax.contacts.region import Excerpt
from hicarn_jax.evaluation.image_scores import image_scores
from hicarn_jax.evaluation.reproducibility import by_distance, genomedisco

# The paper's clamp at 255 means nothing for values that were balanced to sum to 1.
_UNIT_SUM_DEPTH = 0.2
_NOMINAL_DEPTH = 40.0


@dataclasses.dataclass(frozen=True)
class Subject:
    """One map's band, and the reads behind it."""

    band: Band
    evidence: Evidence


@dataclasses.dataclass(frozen=True)
class Features:
    """What was called in one map, in bins from the start of the truth's span."""

    partition: topdom.Partition
    loops: np.ndarray
    pileup: Pileup  # around the truth's loops


@dataclasses.dataclass(frozen=True)
class ChromosomeScores:
    """`features` and `excerpt` have the truth first; the other fields only the maps."""

    chrom: str
    offset: int
    scores: dict[str, dict[str, float]]
    correlations: np.ndarray  # by map, kind (Pearson, Spearman) and diagonal
    pixels: np.ndarray  # on each diagonal
    features: dict[str, Features]
    excerpt: Excerpt
    independent_input: bool


@dataclasses.dataclass(frozen=True)
class Settings:
    width: int
    scc_radius: int
    balance: bool


def score_chromosome(
    chrom: str,
    offset: int,
    subjects: Mapping[str, Subject],
    shallow: Subject | None,
    sccs: Mapping[str, float],
    settings: Settings,
) -> ChromosomeScores:
    """`subjects` has the truth first. All are cropped to its span, which starts at `offset`."""
    (name, truth), *others = subjects.items()
    features, weights = _features(subjects, settings.width)
    scored = outer(truth.band.mask, settings.width)
    stored = {
        label: Band(one.band.counts[:, : settings.width] * scored, truth.band.resolution)
        for label, one in subjects.items()
    }
    values = (
        {k: balanced(band, weights[k]) for k, band in stored.items()}
        if settings.balance
        else stored
    )
    reference = values[name]
    if truth.evidence.kind is not Kind.READS and 0 < reference.depth < _UNIT_SUM_DEPTH:
        reference = Band(
            reference.counts * (_NOMINAL_DEPTH / reference.depth), reference.resolution
        )
    bands = [at_depth_of(reference, values[label]) for label, _ in others]
    correlations, pixels = by_distance(reference, bands)
    unseen, independent = _unseen(truth, shallow, settings.width)
    scores = {}
    for (label, one), band, walk, by_kind in zip(
        others, bands, genomedisco(reference, bands), correlations, strict=True
    ):
        means = ratio(np.nansum(by_kind[:, 1:], 1), np.isfinite(by_kind[:, 1:]).sum(1), np.nan)
        # A balanced map has lost the coverage that the unseen reads still have.
        predicts = unseen is not None and not (
            settings.balance and one.evidence.kind is Kind.RESCALED
        )
        rates = at_depth_of(stored[name], stored[label]).counts if predicts else None
        scores[label] = {
            "bins": int(truth.band.mask.sum()),
            **image_scores(band.counts, reference.counts)._asdict(),
            "pearson": means[0],
            "spearman": means[1],
            "genomedisco": walk,
            "scc": sccs[label],
            **_deviance(stored[name], unseen, rates),
            **_agreement(features[label], features[name]),
        }
    excerpt = Excerpt.fullest(chrom, offset, dict(zip(subjects, [reference, *bands], strict=True)))
    return ChromosomeScores(
        chrom, offset, scores, correlations, pixels, features, excerpt, independent
    )


def at_depth_of(truth: Band, band: Band) -> Band:
    """`band` scaled to the same total, leaving out first diagonals that one of them lacks."""
    sums = [_diagonal_totals(one.counts) for one in (truth, band)]
    shared = (np.cumsum(sums[0]) > 0) & (np.cumsum(sums[1]) > 0)
    scale = float(ratio(sums[0][shared].sum(), sums[1][shared].sum(), 1))
    return Band(band.counts * scale, band.resolution)


def _diagonal_totals(counts: np.ndarray) -> np.ndarray:
    """In the symmetric matrix, which has each diagonal but the main one twice."""
    return counts.sum(axis=0, dtype=np.float64) * np.minimum(1 + np.arange(counts.shape[1]), 2)


def _features(
    subjects: Mapping[str, Subject], width: int
) -> tuple[dict[str, Features], dict[str, np.ndarray]]:
    """Each map's domains and loops, and its balancing weights. All have the truth's bad bins."""
    features: dict[str, Features] = {}
    weights, good, reference = {}, None, None
    for label, one in subjects.items():
        band, scale = one.band, one.evidence.scale or 1
        field = LoopField(band, one.evidence.denoised, good, 1 / scale)
        loops, good = anchors(find_loops(field, width)), field.good
        reference = loops if reference is None else reference
        weights[label] = field.background.weights(good)
        window = default_window("topdom", band.resolution)
        close = Band(band.counts[:, : 2 * window + 1], band.resolution)
        # No stretch is left out for being sparse: every map is scored on the truth's span.
        even_out = functools.partial(field.background.balanced, good=good)
        partition = topdom.topdom(DomainField.of(close, window, None, even_out).whole, window)
        stencil = Stencil.of_loops(band.resolution)
        pileup = pile_up(band, field.background, reference, stencil, good)
        features[label] = Features(partition, loops, pileup)
    return features, weights


def _agreement(found: Features, reference: Features) -> dict[str, float]:
    return {
        "tad_concordance": topdom.concordance(found.partition.edges, reference.partition.edges),
        "tads": len(found.partition.domains),
        "truth_tads": len(reference.partition.domains),
        "loops": len(found.loops),
        "truth_loops": len(reference.loops),
        "loops_confirmed": int(near(found.loops, reference.loops).sum()),
        "truth_loops_found": int(near(reference.loops, found.loops).sum()),
    }


def _unseen(truth: Subject, shallow: Subject | None, width: int) -> tuple[Band | None, bool]:
    """The truth's reads that the input lacks; and whether that is all, as of another library."""
    if shallow is None or {truth.evidence.kind, shallow.evidence.kind} != {Kind.READS}:
        return None, False
    deep = truth.band.counts[:, :width]
    rest = deep - shallow.band.counts[:, :width]
    independent = bool(rest.min() < 0)
    return Band(deep if independent else rest, truth.band.resolution), independent


def _deviance(truth: Band, unseen: Band | None, rates: np.ndarray | None) -> dict[str, float]:
    """`rates` are at the truth's depth."""
    scored = scored_pixels(truth.mask, truth.width)
    if unseen is None or rates is None or not unseen.counts[scored].any():
        return {"deviance": np.nan, "pixels": 0}
    share = float(_diagonal_totals(unseen.counts).sum() / _diagonal_totals(truth.counts).sum())
    deviances = poisson_deviance(unseen.counts[scored], rates[scored] * share)
    return {"deviance": deviances.mean(dtype=np.float64), "pixels": len(deviances)}

"""Pile-ups of several maps over one list of features."""

import dataclasses
import functools
from collections.abc import Mapping

import numpy as np
import pandas as pd

from hicarn_jax.common.arrays import ratio
from hicarn_jax.common.errors import InputError
from hicarn_jax.conditions.lists import PLACE, anchors_on, in_order_of
from hicarn_jax.contacts.band import Band
from hicarn_jax.contacts.chromosomes import each_chromosome, shared_chroms
from hicarn_jax.contacts.contact_map import ContactMap, Weights
from hicarn_jax.contacts.decay import distance_decay
from hicarn_jax.contacts.expected import Expected, balanced
from hicarn_jax.contacts.pileup import Pileup, Stencil, pile_up
from hicarn_jax.contacts.thin import chrom_rng
from hicarn_jax.io.sources import chrom_weights

_RESAMPLES = 1000


@dataclasses.dataclass(frozen=True)
class Pileups:
    """How strong a list of loops or boundaries is in each map.

    Attributes:
        summary: A row for each map: map, enrichment, its 95% interval from low to high, and the
            number of features that the map covers.
        features: The features that any map covers, and their `enrichment_LABEL` in each map.
        images: By label, the mean of observed over expected around the features.
        kind: "loops" or "boundaries".
        resolution: The bin size.
        file_weights: Whether the maps' own weights were used. If not, coverage was fitted.
    """

    summary: pd.DataFrame
    features: pd.DataFrame
    images: dict[str, np.ndarray]
    kind: str
    resolution: int
    file_weights: bool


def pile_up_maps(
    maps: Mapping[str, ContactMap], features: pd.DataFrame, stencil: Stencil, width: int, seed: int
) -> Pileups:
    """`features` are as `lists` gives them for the first map, and `width` diagonals are read."""
    opened = list(maps.values())
    spellings = shared_chroms(opened, features.on.unique(), quiet=True)
    weights = [one.weights() for one in opened]
    # All are treated alike, or a difference might be one of balancing.
    file_weights = all(weights)
    table, rows, images = features.drop(columns=PLACE), [], {}
    seen = pd.Series(False, table.index)
    for place, (label, contacts) in enumerate(maps.items()):
        names = {own[place]: chrom for chrom, own in spellings.items()}
        listed = features.assign(on=features.on.map({v: k for k, v in names.items()}))
        work = functools.partial(
            _chromosome, contacts, weights[place] if file_weights else None, listed, stencil
        )
        parts = dict(each_chromosome(work, [contacts], names, width, fewest_bins=3, doing="Piling"))
        pileup = Pileup.joined(list(parts.values()))
        covered = (pileup.pixels > 0).all(axis=1)
        if not covered.any():
            raise InputError(f"{contacts.path} has no contacts around any of the listed features.")
        low, high = _interval(pileup, chrom_rng(seed, "resampling"))
        rows.append((label, pileup.enrichment, low, high, int(covered.sum())))
        own = stencil.enrichment(ratio(pileup.ratios, pileup.pixels, np.nan))
        order = in_order_of(listed, parts).index
        table[f"enrichment_{label}"] = pd.Series(own, order)
        seen[order[covered]] = True
        images[label] = pileup.mean
    table = table[seen].reset_index(drop=True)
    summary = pd.DataFrame(rows, columns=["map", "enrichment", "low", "high", "features"])
    return Pileups(summary, table, images, stencil.kind, opened[0].bins.resolution, file_weights)


def resampled_sums(values: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Sums over the first axis, for each of many draws of its rows with replacement."""
    flat = values.reshape(len(values), -1)
    draws = (rng.integers(len(flat), size=len(flat)) for _ in range(_RESAMPLES))
    sums = [np.bincount(draw, minlength=len(flat)) @ flat for draw in draws]
    return np.reshape(sums, (_RESAMPLES, *values.shape[1:]))


def _interval(pileup: Pileup, rng: np.random.Generator) -> tuple[float, float]:
    sums = np.stack([pileup.ratios, pileup.pixels], axis=1)[pileup.pixels.any(axis=1)]
    drawn = resampled_sums(sums, rng)
    enrichments = pileup.stencil.enrichment(ratio(drawn[:, 0], drawn[:, 1], np.nan))
    known = enrichments[np.isfinite(enrichments)]
    # A single feature is the same in every draw, which is no certainty.
    low, high = np.quantile(known if len(sums) > 1 and len(known) else np.nan, [0.025, 0.975])
    return float(low), float(high)


def _chromosome(
    contacts: ContactMap,
    weights: Weights | None,
    features: pd.DataFrame,
    stencil: Stencil,
    chrom: str,
    bands: list[Band],
) -> tuple[str, Pileup]:
    band, own = bands[0], chrom_weights(contacts, weights, chrom)
    if own is None:
        expected = Expected.of(band)
        good = expected.well_covered
    else:
        good = own > 0
        own = own / own[good].mean()  # so that balanced values are about as large as the reads
        expected = Expected(distance_decay(balanced(band, own)), ratio(1.0, own))
    return chrom, pile_up(band, expected, anchors_on(features, chrom), stencil, good)

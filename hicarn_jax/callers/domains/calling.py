"""Calls domains or boundaries along a whole map."""

import dataclasses
import functools

import numpy as np
import pandas as pd

from hicarn_jax.callers.domains import insulation, topdom
from hicarn_jax.common.chroms import Chroms, chrom_names
from hicarn_jax.common.errors import InputError
from hicarn_jax.common.output import PathLike, optional_files
from hicarn_jax.common.spreadsheet import write_tsv
from hicarn_jax.contacts.band import Band
from hicarn_jax.contacts.bins import Bins
from hicarn_jax.contacts.chromosomes import each_chromosome, in_bins
from hicarn_jax.contacts.expected import BALANCING_WIDTH, balanced
from hicarn_jax.contacts.frames import intervals
from hicarn_jax.io.read import open_map
from hicarn_jax.io.sources import chrom_weights

_DEFAULT_WINDOWS = {"topdom": topdom.DEFAULT_WINDOW, "insulation": insulation.DEFAULT_WINDOW}
_FEWEST_DEFAULT_BINS = 3
_WIDEST_WINDOW = {"topdom": 200, "insulation": 5000}  # bins


@dataclasses.dataclass(frozen=True)
class Tads:
    """`calls` has chrom, start, end and name, and for boundaries their strength too.

    `score` has chrom, start, end and score, for the bins that have one.
    """

    calls: pd.DataFrame
    score: pd.DataFrame


def call_tads(
    source: PathLike,
    target: PathLike | None = None,
    *,
    method: str = "topdom",
    window: int | None = None,
    delta_span: int | None = None,
    min_strength: float = insulation.DEFAULT_MIN_STRENGTH,
    balance: bool = True,
    resolution: int | None = None,
    chroms: Chroms = None,
) -> Tads:
    """TopDom's domains, or the boundaries of the insulation score. Lengths are in base pairs.

    `balance` applies the file's weights, or else evens out the coverage seen in the map.
    For a `target` x.bed, the score goes to x.bedGraph.
    """
    if method not in _DEFAULT_WINDOWS:
        raise InputError(f"the method is topdom or insulation, not {method!r}.")
    if not min_strength >= 0:
        raise InputError(f"--min_strength is zero or more, not {min_strength}.")
    chroms = chrom_names(chroms)
    contacts = open_map(source, resolution, chroms)
    bins, size = contacts.bins, contacts.bins.resolution
    span = default_window(method, size) if window is None else in_bins("window", window, size, 2)
    if span > _WIDEST_WINDOW[method]:
        raise InputError(
            f"the window is {span} bins, over {method}'s limit of {_WIDEST_WINDOW[method]}. Pass "
            "a smaller --window or a coarser --resolution."
        )
    reach = in_bins("delta_span", delta_span, size, 2, insulation.DEFAULT_DELTA_SPAN) // 2
    call = (
        functools.partial(_domains, bins, span)
        if method == "topdom"
        else functools.partial(_boundaries, bins, span, reach, min_strength)
    )
    weights = contacts.weights() if balance else None

    def work(chrom: str, bands: list[Band]) -> Tads | None:
        band = balanced(bands[0], chrom_weights(contacts, weights, chrom)) if balance else bands[0]
        return call(chrom, band) if band.mask.any() else None

    with optional_files(target, [".bed"], [contacts.path], [".bedGraph"]) as files:
        width = max(2 * span + 1, BALANCING_WIDTH)
        parts = list(
            each_chromosome(work, [contacts], chroms, width, fewest_bins=2 * span + 1, doing="TADs")
        )
        tads = Tads(
            pd.concat([part.calls for part in parts], ignore_index=True),
            pd.concat([part.score for part in parts], ignore_index=True),
        )
        for frame, file in zip((tads.calls, tads.score), files, strict=False):
            write_tsv(frame, file, header=False)
    return tads


def default_window(method: str, resolution: int) -> int:
    """In bins."""
    return in_bins("window", None, resolution, _FEWEST_DEFAULT_BINS, _DEFAULT_WINDOWS[method])


def _domains(bins: Bins, window: int, chrom: str, band: Band) -> Tads:
    first, stop = band.covered
    parts = topdom.topdom(band.crop(first, stop), window)
    calls = intervals(bins, chrom, parts.edges[:-1] + first, parts.edges[1:] + first)
    return Tads(calls.assign(name=parts.tags), _track(bins, chrom, parts.signal, first))


def _boundaries(
    bins: Bins, window: int, reach: int, min_strength: float, chrom: str, band: Band
) -> Tads:
    score = insulation.insulation_score(band, window)
    at, strengths = insulation.boundaries(score, reach, min_strength)
    calls = intervals(bins, chrom, at, at + 1).assign(name="boundary", strength=strengths)
    return Tads(calls, _track(bins, chrom, score, 0))


def _track(bins: Bins, chrom: str, score: np.ndarray, first: int) -> pd.DataFrame:
    at = np.flatnonzero(np.isfinite(score))
    return intervals(bins, chrom, at + first, at + first + 1).assign(score=score[at])

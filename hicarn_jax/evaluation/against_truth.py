"""Scores maps against a deep one."""

import dataclasses
import functools
import logging
from itertools import compress

import numpy as np

from hicarn_jax.callers.loops.field import Shape
from hicarn_jax.common.chroms import Chroms
from hicarn_jax.common.errors import InputError, listing
from hicarn_jax.contacts.band import Band
from hicarn_jax.contacts.chromosomes import each_chromosome, in_bins, shared_chroms
from hicarn_jax.contacts.contact_map import ContactMap
from hicarn_jax.contacts.evidence import Evidence, Kind
from hicarn_jax.contacts.expected import balanced, holds_counts
from hicarn_jax.contacts.scatter import map_scatter
from hicarn_jax.evaluation.already_balanced import already_balanced
from hicarn_jax.evaluation.reproducibility import SCC_SMOOTHING, scc
from hicarn_jax.evaluation.score_tables import Evaluation, summarise
from hicarn_jax.evaluation.scoring import ChromosomeScores, Settings, Subject, score_chromosome
from hicarn_jax.evaluation.smoother import smooth
from hicarn_jax.io.sources import unequal_depths

TRUTH = "truth"
SMOOTHER = "smoother"

_FEWEST_BINS = 20

_log = logging.getLogger(__name__)


def score_maps(
    maps: dict[str, ContactMap],
    chroms: Chroms,
    *,
    shallow: str | None,
    smoother: bool,
    balance: bool | None,
    scc_radius: int | None,
    max_distance: int | None,
) -> tuple[Evaluation, list[ChromosomeScores]]:
    """`maps` are by label, the truth first. `shallow` is the label of the others' raw map."""
    opened = list(maps.values())
    size = opened[0].bins.resolution
    width = in_bins("max_distance", max_distance, size, _FEWEST_BINS // 2)
    radius = round(SCC_SMOOTHING / size) if scc_radius is None else scc_radius
    if not 0 <= radius <= 1000:
        raise InputError(f"--scc_radius is a number of bins from 0 to 1000, not {radius}.")
    if shallow:
        maps[shallow].refuse_enhanced()
    flat = [] if balance is not None else list(compress(maps, already_balanced(opened, chroms)))
    settings = Settings(width, radius, bool(balance or flat))
    scatters = {label: map_scatter(one) for label, one in maps.items()}
    run = _Run(
        maps, scatters, shared_chroms(opened, chroms, quiet=True), shallow, smoother, settings
    )
    read = width + Shape.at(size).margin
    parts = list(
        each_chromosome(run.score, opened, chroms, read, fewest_bins=_FEWEST_BINS, doing="Scoring")
    )
    notes = sorted(run.notes)
    if flat:
        notes.insert(0, f"{listing(flat)} is balanced already, so every map was balanced.")
    if any(part.independent_input for part in parts):
        notes.append(
            "The input has reads that the truth lacks, so it is taken for another library: "
            "deviance is against all of the truth's reads."
        )
    for note in notes:
        _log.warning(note)
    return summarise(parts, size, [*unequal_depths(opened), *notes]), parts


@dataclasses.dataclass
class _Run:
    maps: dict[str, ContactMap]
    scatters: dict[str, float]
    spellings: dict[str, list[str]]
    shallow: str | None
    smoother: bool
    settings: Settings
    notes: set[str] = dataclasses.field(default_factory=set)

    def score(self, chrom: str, bands: list[Band]) -> ChromosomeScores | None:
        first, stop = bands[0].covered
        cropped = {k: band.crop(first, stop) for k, band in zip(self.maps, bands, strict=True)}
        if empty := [label for label, band in cropped.items() if not band.mask.any()]:
            self.notes.add(f"Chromosomes on which {listing(empty)} has no contacts are left out.")
            return None
        subjects = self._subjects(chrom, cropped)
        # SCC's filter knows where the chromosome ends, so it gets the empty ends back.
        margin = 2 * self.settings.scc_radius
        ends = (min(first, margin), min(len(bands[0]) - stop, margin))
        sccs = self._sccs(subjects, ends)
        shallow = subjects[self.shallow] if self.shallow else None
        return score_chromosome(chrom, first, subjects, shallow, sccs, self.settings)

    def _subjects(self, chrom: str, bands: dict[str, Band]) -> dict[str, Subject]:
        evidence = {
            label: Evidence.of(bands[label], name, one.enhancement, self.scatters[label])
            for (label, one), name in zip(self.maps.items(), self.spellings[chrom], strict=True)
        }
        subjects = {}
        for label, band in bands.items():
            own = evidence[label]
            if own.scale is None:
                like = self.shallow if self.shallow and label != TRUTH else TRUTH
                known = evidence[like].scale
                reads = float(bands[like].counts.sum() / band.counts.sum()) * (known or 1)
                own = dataclasses.replace(own, scale=reads)
                if label != TRUTH:
                    self.notes.add(
                        f"{label} is {own.kind.value}. Its loops are called as if it had the "
                        f"reads of {like}."
                    )
            subjects[label] = Subject(band, own)
            if label == self.shallow and self.smoother:
                if not holds_counts(band):
                    raise InputError(f"--smoother needs raw counts, which {label} does not hold.")
                subjects[SMOOTHER] = Subject(smooth(band), Evidence(Kind.SMOOTH, 1, band.width))
        if self.shallow and {evidence[TRUTH].kind, evidence[self.shallow].kind} != {Kind.READS}:
            self.notes.add("There is no deviance: it needs raw counts in the truth and the input.")
        return subjects

    def _sccs(self, subjects: dict[str, Subject], ends: tuple[int, int]) -> dict[str, float]:
        def padded(band: Band) -> Band:
            if self.settings.balance:
                band = balanced(band)
            counts = band.counts[:, : self.settings.width + 1]
            return Band(np.pad(counts, (ends, (0, 0))), band.resolution)

        against_truth = functools.partial(scc, padded(subjects[TRUTH].band))
        return {
            label: against_truth(padded(one.band), self.settings.scc_radius)
            for label, one in subjects.items()
            if label != TRUTH
        }

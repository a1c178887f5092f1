"""Scores maps against a deep one."""

import dataclasses
import functools
import logging
from collections.abc import Sequence
from itertools import compress

import numpy as np
import pandas as pd

from hicarn_jax.callers.loops.field import Shape
from hicarn_jax.common.chroms import Chroms, chrom_names
from hicarn_jax.common.errors import InputError, listing
from hicarn_jax.common.json_file import write_json
from hicarn_jax.common.output import PathLike, optional_folder
from hicarn_jax.common.spreadsheet import write_tsv
from hicarn_jax.contacts.band import Band
from hicarn_jax.contacts.chromosomes import each_chromosome, in_bins, shared_chroms
from hicarn_jax.contacts.contact_map import ContactMap
from hicarn_jax.contacts.evidence import Evidence, Kind
from hicarn_jax.contacts.expected import balanced, holds_counts
from hicarn_jax.evaluation.already_balanced import already_balanced
from hicarn_jax.evaluation.reproducibility import SCC_SMOOTHING, scc
from hicarn_jax.evaluation.score_tables import Evaluation, summarise
from hicarn_jax.evaluation.scoring import ChromosomeScores, Settings, Subject, score_chromosome
from hicarn_jax.evaluation.smoother import smooth
from hicarn_jax.io.sources import Paths, labels_of, listed, open_alike, unequal_depths

TRUTH = "truth"
SMOOTHER = "smoother"

_FEWEST_BINS = 20

_log = logging.getLogger(__name__)


def evaluate(
    truth: PathLike,
    maps: Paths,
    out: PathLike | None = None,
    *,
    input: PathLike | None = None,
    smoother: bool = False,
    labels: Sequence[str] | None = None,
    balance: bool | None = None,
    scc_radius: int | None = None,
    max_distance: int | None = None,
    resolution: int | None = None,
    chroms: Chroms = None,
) -> Evaluation:
    """Scores each of `maps`, scaled to the truth's depth, over the span that the truth covers.

    `input` is the raw map that they were made from. It is scored too, as is a plain `smoother`
    of it if asked, and gives the held-out deviance. By default values are balanced only if
    some map is balanced already. `out` gets scores.tsv, scores.json, by_distance.tsv and
    report.html.
    """
    sources = listed(maps)
    if not sources:
        raise InputError("name a map to score, as in `hicarn evaluate --truth=DEEP MAP --out=DIR`.")
    if smoother and not input:
        raise InputError("--smoother smooths the raw map. Name that with --input.")
    names = labels_of(sources, labels)
    if input and str(input) not in map(str, sources):
        sources, names = [input, *sources], ["input", *names]
    if len({TRUTH, SMOOTHER if smoother else TRUTH, *names}) < 1 + smoother + len(names):
        raise InputError(f"the labels truth, input and smoother are taken; not {listing(names)}.")
    chroms = chrom_names(chroms)
    opened = open_alike([truth, *sources], resolution, chroms)
    size, shape = opened[0].bins.resolution, Shape.at(opened[0].bins.resolution)
    width = in_bins("max_distance", max_distance, size, _FEWEST_BINS // 2)
    radius = round(SCC_SMOOTHING / size) if scc_radius is None else scc_radius
    if not 0 <= radius <= 1000:
        raise InputError(f"--scc_radius is a number of bins from 0 to 1000, not {radius}.")
    named = dict(zip([TRUTH, *names], opened, strict=True))
    shallow = names[list(map(str, sources)).index(str(input))] if input else None
    if shallow:
        named[shallow].refuse_enhanced()
    with optional_folder(out, [one.path for one in opened]) as folder:
        flat = (
            [] if balance is not None else list(compress(named, already_balanced(opened, chroms)))
        )
        settings = Settings(width, radius, bool(balance or flat))
        run = _Run(named, shared_chroms(opened, chroms, quiet=True), shallow, smoother, settings)
        parts = list(
            each_chromosome(
                run.score,
                opened,
                chroms,
                width + shape.margin,
                fewest_bins=_FEWEST_BINS,
                doing="Scoring",
            )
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
        result = summarise(parts, size, [*unequal_depths(opened), *notes])
        if folder:
            from hicarn_jax.report.evaluation_page import evaluation_page

            write_tsv(pd.concat([result.overall, result.by_chromosome]), folder / "scores.tsv")
            write_tsv(result.by_distance, folder / "by_distance.tsv")
            write_json(vars(result), folder / "scores.json")
            evaluation_page(result, parts, opened[0].path.name).write(folder / "report.html")
    return result


@dataclasses.dataclass
class _Run:
    maps: dict[str, ContactMap]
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
            label: Evidence.of(bands[label], name, one.enhancement)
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

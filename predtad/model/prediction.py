"""Boundaries of a sample that has only ChIP-seq."""

import dataclasses
import logging
from collections.abc import Iterable, Mapping

import numpy as np
import pandas as pd
from scipy import special

from hicarn_jax.common.errors import InputError, listing
from hicarn_jax.common.threads import limited_threads
from hicarn_jax.common.tracks.checks import check_on_motifs
from hicarn_jax.common.tracks.files import TrackFile, unknown_track
from hicarn_jax.common.tracks.peaks import Peaks
from predtad.features import Features, sources_of
from predtad.features.context import ContextFeatures
from predtad.features.density import Marks
from predtad.features.marks import ANCHORS, sample_marks
from predtad.features.paper import CHROMOSOME, PaperFeatures
from predtad.features.sites import site_levels, site_track
from predtad.inputs.annotation import Annotation
from predtad.inputs.genome import Genome
from predtad.inputs.tracks import Sample
from predtad.model.calling import call_boundaries, call_sites, sharpened
from predtad.model.stored import Model, load_model, shipped_sites

_LOG = logging.getLogger(__name__)
FORMAT_VERSION = 1
RECORD = "prediction.json"
PREDICTED = "predicted_"  # How the names in boundaries.bed start.


@dataclasses.dataclass(frozen=True, eq=False)
class Prediction:
    """What `predict` returns. It keeps its inputs, for `explain`, `evaluate` and `perturb`.

    Attributes:
        probability: For each 10 kb bin, that it lies in a boundary; NaN where there is no data.
        site_probability: For each bin, that a domain, nested or not, ends within 40 kb.
        boundaries: chrom, start, end, and as `strength` the probability at the centre.
        sites: The finer boundaries: chrom, start, end, the strand of the strongest CTCF site
            there, and probability. Each is centred on its likeliest position.
    """

    probability: np.ndarray
    site_probability: np.ndarray
    boundaries: pd.DataFrame
    sites: pd.DataFrame
    sample: Sample
    model: Model
    annotation: Annotation
    marks: dict[str, Marks]
    features: Features

    def __repr__(self) -> str:
        counts = f"{len(self.boundaries):,} boundaries and {len(self.sites):,} sites"
        return f"<Prediction of {self.sample.name}: {counts}>"

    @property
    def genome(self) -> Genome:
        return self.sample.genome

    @property
    def bins(self) -> pd.DataFrame:
        """chrom, start, end and probability."""
        return self.genome.bins().assign(probability=self.probability).dropna()

    @property
    def doubts(self) -> list[str]:
        """What about the sample weakens the prediction."""
        return _doubts(self.sample, self.model)


def predict(
    sample: Sample, model: Model | None = None, annotation: Annotation | None = None
) -> Prediction:
    """Predicts a sample's boundaries from its tracks.

    Args:
        sample: From `load_sample`. CTCF peaks are enough.
        model: From `load_model` or `train`; by default the shipped one.
        annotation: From `load_annotation`: genes and CTCF motifs, if you have them.

    Returns:
        The probabilities of each bin, the boundaries and the finer sites.
    """
    model, annotation = model or load_model(), annotation or Annotation()
    check_inputs(sample, model, annotation)
    return apply_model(sample, model, annotation)


def apply_model(sample: Sample, model: Model, annotation: Annotation) -> Prediction:
    """For inputs that `check_inputs` has passed."""
    genome, marks = sample.genome, sample_marks(sample, annotation)
    is_paper = model.feature_set == "paper"
    features = PaperFeatures(sample, annotation) if is_paper else ContextFeatures(genome, marks)
    wide = model.probability(features, genome, sample.chroms)
    fine = site_probability(model, genome, marks)
    sharp = sharpened(wide, fine, sample.tracks) if model.sites else None
    boundaries = call_boundaries(genome, wide, model.threshold, sharp)
    sites = call_sites(genome, fine, marks)
    return Prediction(wide, fine, boundaries, sites, sample, model, annotation, marks, features)


def site_probability(model: Model, genome: Genome, marks: Mapping[str, Marks]) -> np.ndarray:
    """For each bin; NaN on chromosomes with no sites."""
    scores = np.full(genome.n_bins, np.nan)
    if track := site_track(marks):
        networks, levels = model.sites or shipped_sites(), site_levels(genome, marks)
        with limited_threads():
            for chrom in marks[f"{track}:"].chroms:
                scores[genome.spans[chrom]] = networks.scores(levels[genome.spans[chrom]])
    return special.expit(scores)


def known_files(
    tracks: Iterable[TrackFile], model: Model, *, skip_unknown: bool = False
) -> list[TrackFile]:
    files = list(tracks)
    known = [file for file in files if file.track in model.tracks]
    if skip_unknown and known:
        if skipped := {file.track for file in files} - set(model.tracks):
            _LOG.warning("Skipped %s, which the model does not know.", listing(sorted(skipped)))
        return known
    check_names({file.track for file in files}, model.tracks, " --skip_unknown leaves it out.")
    return files


def check_names(tracks: Iterable[str], known: Iterable[str], advice: str = "") -> None:
    if unknown := sorted(set(tracks) - set(known)):
        raise unknown_track(unknown[0], known, advice)


def check_motifs(sample: Sample, annotation: Annotation) -> None:
    if annotation.motifs is not None and isinstance(ctcf := sample.tracks.get("CTCF"), Peaks):
        check_on_motifs(ctcf.sites, annotation.motifs, sample.name)


def check_inputs(sample: Sample, model: Model, annotation: Annotation) -> None:
    """Refuses what the model would misread, and warns of what weakens it."""
    check_names(sample.tracks, model.tracks)
    for name, track in sample.tracks.items():
        if track.kind != model.tracks[name]:
            raise InputError(
                f"{name} is given as {track.kind}, but the model learned it from "
                f"{model.tracks[name]}. Give it that way, or train a model on {track.kind}."
            )
    if CHROMOSOME in model.features and sample.genome.name != model.trained_on["assembly"]:
        raise InputError(f"the model uses chromosome numbers of {model.trained_on['assembly']}.")
    used = {source for feature in model.features for source in sources_of(feature)}
    missing = sorted(used - set(sample.tracks) - annotation.sources - {"position", "chromosome"})
    if missing and model.feature_set == "paper":
        raise InputError(
            f"a model of the paper's features needs all its inputs, and lacks {listing(missing)}."
        )
    check_motifs(sample, annotation)
    for doubt in _doubts(sample, model):
        _LOG.warning(doubt)


def _doubts(sample: Sample, model: Model) -> list[str]:
    doubts, ctcf = [], sample.tracks.get("CTCF")
    if ctcf is None and "CTCF" in model.tracks:
        doubts.append(f"{sample.name} has no CTCF track, so its boundaries are less certain.")
    if not any(isinstance(sample.tracks.get(name), Peaks) for name in ANCHORS):
        doubts.append("With no peaks of CTCF or cohesin, there are no finer sites.")
    least = model.trained_on["fewest_peaks_per_mb"].get("CTCF", 0)
    if isinstance(ctcf, Peaks) and ctcf.per_megabase(sample.genome) < 0.75 * least:
        doubts.append(
            f"{sample.name} has only {len(ctcf):,} CTCF peaks, fewer than the model has learned "
            "from: expect boundaries to be missed. Give all the peaks that your caller reports."
        )
    return doubts

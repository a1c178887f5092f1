"""`predtad evaluate`: a prediction against boundaries from Hi-C."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from hicarn_jax.common.intervals import read_intervals
from hicarn_jax.common.output import PathLike, optional_files
from hicarn_jax.common.spreadsheet import write_tsv
from hicarn_jax.common.tables import Source, files_among
from predtad.inputs.genome import Genome
from predtad.inputs.labels import load_boundaries
from predtad.model.evaluation import score_calls
from predtad.model.prediction import Prediction
from predtad.model.recorded import prediction_folder, recorded_sample


def evaluate(
    prediction: Prediction | PathLike,
    labels: Source,
    *,
    chroms: str | Sequence[str] = (),
    label_format: str = "auto",
    out: PathLike | None = None,
) -> pd.DataFrame:
    """Scores a prediction against Hi-C, beside a baseline that has no model.

    A call is right if its centre is within 40, or 100, kb of a true boundary, one to one. The
    baseline makes as many calls, at the strongest clusters of the sample's CTCF and RAD21 peaks.

    Args:
        prediction: From `predict`, or a folder that `predtad predict` wrote.
        labels: Boundaries or domains called from Hi-C, as a file or a data frame.
        chroms: The chromosomes to score; by default all that have both.
        label_format: "boundaries" or "domains", in place of a guess at which `labels` are.
        out: A .tsv file to which the table is also written.

    Returns:
        A row for each figure: its `output` (probability, boundaries or sites), the `measure`, the
        values of the `model` and the `baseline`, their `ratio`, and the numbers of `calls` and of
        `true` boundaries.
    """
    inputs = files_among(labels)
    with optional_files(out, [".tsv"], inputs) as files:
        if isinstance(prediction, Prediction):
            sample, probability = prediction.sample, prediction.probability
            calls = {"boundaries": prediction.boundaries, "sites": prediction.sites}
        else:
            sample, folder = recorded_sample(prediction), prediction_folder(prediction)
            probability = _read_probability(folder / "probability.bedGraph", sample.genome)
            beds = [folder / "boundaries.bed", *folder.glob("sites.bed")]
            calls = {bed.stem: read_intervals(bed, allow_empty=True) for bed in beds}
        truth = load_boundaries(labels, sample.genome, label_format=label_format)
        chosen = chroms.split(",") if isinstance(chroms, str) else list(chroms)
        table = score_calls(sample, probability, calls, truth, chosen)
        for file in files:
            write_tsv(table, file)
    return table


def _read_probability(path: Path, genome: Genome) -> np.ndarray:
    bins, probability = read_intervals(path), np.full(genome.n_bins, np.nan)
    probability[genome.bin_of(bins)] = bins.score
    return probability

"""`predtad perturb`: what edits to a sample would do to its boundaries."""

import logging
from pathlib import Path

import numpy as np

from hicarn_jax.common.intervals import read_intervals
from hicarn_jax.common.output import PathLike, optional_folder
from hicarn_jax.common.spreadsheet import write_tsv
from hicarn_jax.common.tables import Source, files_among
from predtad.inputs.annotation import load_annotation, read_genes
from predtad.model.prediction import Prediction, predict
from predtad.model.recorded import (
    prediction_folder,
    prediction_record,
    recorded_sample,
)
from predtad.model.stored import load_model
from predtad.model.whatif.edits import read_edits
from predtad.model.whatif.effects import Perturbation, apply_edits

_LOG = logging.getLogger(__name__)


def perturb(
    prediction: Prediction | PathLike,
    edits: Source,
    *,
    action: str | None = None,
    genes: Source | None = None,
    out: PathLike | None = None,
) -> Perturbation:
    """Predicts the neighbourhood of each edit again, with that edit alone.

    Args:
        prediction: From `predict`, or a folder that `predtad predict` wrote.
        edits: Intervals, as a file or a data frame, each with its action in the fourth column or
            in `action`: "remove" (the peaks there), "delete", "invert" or "duplicate".
        action: The action of every edit, in place of that column.
        genes: Genes, among which to list those that would come to share a domain; by default
            the prediction's own, if it was given any.
        out: A folder to which the tables are also written.

    Returns:
        The tables of edits, boundaries, sites and genes.
    """
    inputs = files_among(edits, genes)
    if not isinstance(prediction, Prediction):
        inputs.append(prediction_folder(prediction) / "boundaries.tsv")
    with optional_folder(out, inputs) as scratch:
        before = prediction if isinstance(prediction, Prediction) else _predicted_again(prediction)
        listed = read_edits(edits, before.genome, action)
        table = before.annotation.genes if genes is None else read_genes(genes, before.genome)
        result = apply_edits(before, listed, table)
        for name, frame in vars(result).items():
            if scratch and frame is not None:
                write_tsv(frame, scratch / f"{name}.tsv")
    if out is not None:
        _LOG.info(
            "Of %d edits, %d lose a boundary and %d gain one. See %s",
            len(listed),
            (result.edits.lost > 0).sum(),
            (result.edits.gained > 0).sum(),
            Path(out) / "edits.tsv",
        )
    return result


def _predicted_again(folder: PathLike) -> Prediction:
    record, sample = prediction_record(folder), recorded_sample(folder)
    annotation = load_annotation(sample.genome, **record["annotation"])
    result = predict(sample, load_model(record["model"]), annotation)
    written = read_intervals(prediction_folder(folder) / "boundaries.bed", allow_empty=True)
    if not np.array_equal(written.start, result.boundaries.start):
        _LOG.warning(
            "The model or the tracks have changed since %s was written. The probabilities before "
            "and after each edit are both from the present ones.",
            folder,
        )
    return result

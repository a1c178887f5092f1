"""PredTAD's accuracy on real cell lines, on chromosomes 1, 8 and 19; for mouse, on all.

python -m benchmarks.predtad_accuracy DATA_DIR [sharp] [shipped] [poor] [mouse] [context] [paper]
"""

import dataclasses
import logging
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

import predtad
from benchmarks.predtad_data import (
    ARROWHEAD_LINES,
    CELL_LINES,
    HELD_OUT,
    load_anchors,
    load_cell_line,
    load_domains,
)
from benchmarks.predtad_shipped_model import poorer
from hicarn_jax.common.intervals import read_intervals
from hicarn_jax.common.ranges import around, centres
from hicarn_jax.common.tracks.peaks import Peaks
from predtad.inputs.annotation import Annotation
from predtad.inputs.liftover import read_chain
from predtad.model.examples import Example
from predtad.model.prediction import Prediction
from predtad.model.scores import score_bins

Rows = Iterator[dict[str, Any]]
_SHARP = (("boundaries", "F1 within 40 kb"), ("sites", "F1 within 40 kb"))
_WIDE = (("probability", "AUC"), ("boundaries", "F1 within 100 kb"))


def figures(
    what: str,
    prediction: Prediction,
    labels: pd.DataFrame,
    chosen: Sequence[tuple[str, str]],
    chroms: Sequence[str] = HELD_OUT,
) -> dict[str, Any]:
    """As `predtad evaluate` gives them, each with its baseline in brackets."""
    table = predtad.evaluate(prediction, labels, chroms=chroms).set_index(["output", "measure"])
    text = "{0.model:.3f} ({0.baseline:.3f}; {0.ratio:.2f})".format
    return {"what": what} | {", ".join(key): text(table.loc[key]) for key in chosen}


def wide_figures(what: str, prediction: Prediction, example: Example) -> dict[str, Any]:
    labels = np.where(prediction.genome.on(HELD_OUT), example.labels, np.nan)
    error = score_bins(example.sample, prediction.probability, labels)["calibration_error"]
    return figures(what, prediction, example.boundaries, _WIDE) | {"calibration error": error}


def sharp(data_dir: Path) -> Rows:
    """Against Arrowhead's domains. No part of the model has seen NHEK."""
    file = data_dir / "epigenome/annotation/hg19.ctcf_motifs.bed.gz"
    motifs = predtad.load_annotation(predtad.load_genome("hg19"), motifs=file)
    for name in ("NHEK", *ARROWHEAD_LINES):
        sample = load_anchors(name, data_dir)
        domains = load_domains(name, data_dir, sample.genome)
        for what, annotation in (("", None), (", motifs", motifs)):
            prediction = predtad.predict(sample, None, annotation)
            yield figures(f"{name}, {'+'.join(sample.tracks)}{what}", prediction, domains, _SHARP)


def shipped(data_dir: Path) -> Rows:
    """Against the paper's labels."""
    for name in CELL_LINES:
        example = load_cell_line(name, data_dir)
        sample = example.sample
        cases = {
            "CTCF": (sample.with_tracks({"CTCF": sample.tracks["CTCF"]}), Annotation()),
            "all tracks": (sample, Annotation()),
            "all, genes, motifs": (sample, dataclasses.replace(example.annotation, sites={})),
        }
        for what, (given, annotation) in cases.items():
            yield wide_figures(f"{name}, {what}", predtad.predict(given, None, annotation), example)


def poor(data_dir: Path) -> Rows:
    """The shipped model on poorer inputs, against the paper's labels."""
    rng = np.random.default_rng(0)
    for name in CELL_LINES:
        example = load_cell_line(name, data_dir)
        tracks, ctcf = example.sample.tracks, example.sample.tracks["CTCF"]
        assert isinstance(ctcf, Peaks)
        cases: dict[str, Any] = {
            "CTCF with no signal": {"CTCF": poorer(ctcf, 2, rng)},
            "15,000 CTCF peaks": {"CTCF": ctcf.strongest(15_000, rng)},
            "all but CTCF": {key: track for key, track in tracks.items() if key != "CTCF"},
        }
        for what, chosen in cases.items():
            prediction = predtad.predict(example.sample.with_tracks(chosen))
            yield wide_figures(f"{name}, {what}", prediction, example)


def mouse(data_dir: Path) -> Rows:
    """Peaks of other cell types against the domains of CH12, a lymphoma: all that there is."""
    folder, mm9, mm10 = data_dir / "epigenome", *map(predtad.load_genome, ("mm9", "mm10"))
    domains = read_intervals(data_dir / "hic/lists/CH12_domains_mm9.bed.gz")
    stranded = folder / "mouse/CTCF_stranded_peaks.mm9.bed.gz"
    prediction = predtad.predict(predtad.load_sample(mm9, {"CTCF": stranded}))
    yield figures("mm9, CTCF with no signal", prediction, domains, _SHARP, ())
    ends = predtad.load_boundaries(domains, mm9)
    chain = read_chain(folder / "annotation/mm9ToMm10.over.chain.gz")
    lifted = chain.lift(around(ends.chrom, centres(ends), 1), mm10, "the domains' ends")
    sample = predtad.load_sample(mm10, {"CTCF": folder / "mouse/NPC_CTCF.mm10.narrowPeak.gz"})
    yield figures("mm10, neural progenitors' CTCF", predtad.predict(sample), lifted, _SHARP, ())


def context(data_dir: Path) -> Rows:
    """Each cell line's own model."""
    for name in CELL_LINES:
        example = load_cell_line(name, data_dir)
        model = predtad.train(example.sample, example.boundaries, example.annotation).model
        prediction = predtad.predict(example.sample, model, example.annotation)
        yield wide_figures(f"{name}'s own model", prediction, example)


def paper(data_dir: Path) -> Rows:
    """The paper's features and trees on MCF7, under its random split and by chromosome."""
    example = load_cell_line("MCF7", data_dir)
    for split in ("random", "chromosome"):
        settings = predtad.Settings(feature_set="paper", split=split, folds=0)
        result = predtad.train(example.sample, example.boundaries, example.annotation, settings)
        scores = result.metrics["held_out"]
        yield {"what": split, "AUC": scores["auc"], "baseline": scores["baseline"]["auc"]}


if __name__ == "__main__":
    logging.disable(logging.WARNING)
    parts = {part.__name__: part for part in (sharp, shipped, poor, mouse, context, paper)}
    for part in sys.argv[2:] or parts:
        table = pd.DataFrame(parts[part](Path(sys.argv[1])))
        print(table.round(3).to_string(index=False), flush=True)

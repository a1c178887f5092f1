"""PredTAD's accuracy on real cell lines; on chromosomes 1, 8 and 19 unless a row says otherwise.

python -m benchmarks.predtad_accuracy DATA_DIR [context] [paper] [shipped] [gains] [builds]
"""

import dataclasses
import logging
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

import predtad
from benchmarks.predtad_data import CELL_LINES, HELD_OUT, load_cell_line
from benchmarks.predtad_shipped_model import poorer
from predtad.features import make_features
from predtad.inputs.annotation import Annotation
from predtad.inputs.genome import nearest
from predtad.inputs.liftover import read_chain
from predtad.inputs.tracks import Peaks, Track
from predtad.model.examples import Example
from predtad.model.stored import Model
from predtad.model.training import score_model

Rows = Iterator[dict[str, Any]]


def row(what: str, scores: dict[str, Any]) -> dict[str, Any]:
    bins = ("auc", "auc_without_gaps", "average_precision", "positive_share", "calibration_error")
    boundaries = {key: scores["boundaries"][key] for key in ("precision", "recall")}
    return {"what": what, **{key: scores[key] for key in bins}, **boundaries}


def applied(
    model: Model, example: Example, tracks: dict[str, Track], annotation: Annotation
) -> dict[str, Any]:
    genome = example.sample.genome
    features = make_features(model.feature_set, example.sample.with_tracks(tracks), annotation)
    probability = model.probability(features, genome, list(HELD_OUT))
    return score_model(model, example, probability, genome.on(HELD_OUT))


def context(data_dir: Path) -> Rows:
    """Each cell line's own model, and GM12878's on MCF7."""
    examples = {name: load_cell_line(name, data_dir) for name in CELL_LINES}
    for name, example in examples.items():
        result = predtad.train(example.sample, example.boundaries, example.annotation)
        yield row(f"context, {name}", result.metrics["held_out"])
        yield row(f"context, {name}, cross-validated", result.metrics["cross_validation"])
        if name == "GM12878":
            other = examples["MCF7"]
            scores = applied(result.model, other, other.sample.tracks, other.annotation)
            yield row("context, trained on GM12878, applied to MCF7", scores)


def paper(data_dir: Path) -> Rows:
    """The paper's features and trees on MCF7, under its random split and by chromosome."""
    example = load_cell_line("MCF7", data_dir)
    for split in ("random", "chromosome"):
        settings = predtad.Settings(feature_set="paper", split=split, folds=0)
        result = predtad.train(example.sample, example.boundaries, example.annotation, settings)
        yield row(f"paper, MCF7, {split} split, uncalibrated", result.metrics["held_out"])


def shipped(data_dir: Path) -> Rows:
    model, rng = predtad.load_model(), np.random.default_rng(0)
    for name in CELL_LINES:
        example = load_cell_line(name, data_dir)
        tracks, ctcf = example.sample.tracks, example.sample.tracks["CTCF"]
        assert isinstance(ctcf, Peaks)
        cases: dict[str, dict[str, Track]] = {
            "CTCF alone": {"CTCF": ctcf},
            "CTCF with no signal column": {"CTCF": poorer(ctcf, 2, rng)},
            "the 15,000 strongest CTCF peaks": {"CTCF": ctcf.strongest(15_000, rng)},
            "all tracks but CTCF": {key: track for key, track in tracks.items() if key != "CTCF"},
            "all tracks": tracks,
        }
        for what, chosen in cases.items():
            yield row(f"shipped, {name}, {what}", applied(model, example, chosen, Annotation()))
        annotation = dataclasses.replace(example.annotation, sites={})
        scores = applied(model, example, tracks, annotation)
        yield row(f"shipped, {name}, all tracks, genes and motifs", scores)


def gains(data_dir: Path) -> Rows:
    """What each one track adds to CTCF, for the shipped model."""
    model, example = predtad.load_model(), load_cell_line("GM12878", data_dir)
    for name, track in example.sample.tracks.items():
        tracks = {"CTCF": example.sample.tracks["CTCF"], name: track}
        yield row(
            f"shipped, GM12878, {' and '.join(tracks)}",
            applied(model, example, tracks, Annotation()),
        )


def builds(data_dir: Path) -> Rows:
    """MCF10A's boundaries from its CTCF peaks in hg38, then lifted, against those in hg19."""
    folder, hg19, hg38 = data_dir / "epigenome", *map(predtad.load_genome, ("hg19", "hg38"))
    chain = folder / "annotation/hg38ToHg19.over.chain.gz"
    old, new = (
        folder / "MCF10A/peaks/CTCF.narrowPeak.gz",
        folder / "formats/MCF10A_CTCF_hg38.narrowPeak.gz",
    )
    native = predtad.predict(predtad.load_sample(hg19, {"CTCF": old})).boundaries
    found = predtad.predict(predtad.load_sample(hg38, {"CTCF": new})).boundaries
    middles = found.assign(start=(found.start + found.end) // 2, end=lambda f: f.start + 1)
    routes = {
        "boundaries lifted": read_chain(chain).lift(middles, hg19, "the boundaries"),
        "peaks lifted": predtad.predict(
            predtad.load_sample(hg19, {"CTCF": new}, chain=chain)
        ).boundaries,
    }
    for what, lifted in routes.items():
        for reach in (20_000, 100_000):
            yield {
                "what": f"{what} ({len(lifted)}) against hg19 ({len(native)}), within {reach} bp",
                "precision": (nearest(lifted, native)[1] <= reach).mean(),
                "recall": (nearest(native, lifted)[1] <= reach).mean(),
            }


if __name__ == "__main__":
    logging.disable(logging.WARNING)
    parts = {part.__name__: part for part in (context, paper, shipped, gains, builds)}
    for part in sys.argv[2:] or parts:
        print(
            pd.DataFrame(parts[part](Path(sys.argv[1]))).round(4).to_string(index=False), flush=True
        )

"""Trains the model that `predtad predict` ships with, on all but chromosomes 1, 8 and 19.

python -m benchmarks.predtad_shipped_model DATA_DIR OUT_DIR
"""

import dataclasses
import sys
from pathlib import Path

import numpy as np

from benchmarks.predtad_data import ARROWHEAD_LINES, CELL_LINES, load_cell_line
from benchmarks.predtad_shipped_sites import train_sites
from hicarn_jax.common.tracks.peaks import Peaks
from predtad.inputs.annotation import Annotation
from predtad.inputs.tracks import Track
from predtad.model.examples import Example, make_split
from predtad.model.fitting import fit
from predtad.model.settings import Settings
from predtad.model.stored import Model

# These lists lie half a 40 kb bin to the right of their CTCF sites, which cross-validation shows
# as a slope in the calibration. That is their caller's habit, and not for the model to learn.
_CALLER_OFFSETS = {"MCF7": 20_000, "MCF10A": 20_000}
# Of the mix of both probabilities. It serves the paper's labels and Arrowhead's alike, on lines
# and chromosomes that were left out of training.
_THRESHOLD = 0.3
SETTINGS = Settings(
    folds=3,
    trees=220,
    ctcf_trees=110,
    epochs=14,
    noise=0.25,
    dropout=0.7,
    booster=(
        ("learning_rate", 0.1),
        ("feature_fraction", 0.2),
        ("bagging_fraction", 0.5),
        ("bagging_freq", 1),
    ),
)


def poorer(peaks: Peaks, way: int, rng: np.random.Generator) -> Peaks:
    """In turn: as it is, from a shallow library, and with no signal column."""
    if way % 3 == 1:
        return peaks.strongest(round(len(peaks) * rng.uniform(0.25, 0.6)), rng)
    return Peaks(peaks.rows.assign(signal=1.0)) if way % 3 else peaks


def views(example: Example, number: int, rng: np.random.Generator) -> list[Example]:
    """The sample as it is, with CTCF alone, and as a lab with poorer tracks would have it."""
    sample = example.sample
    worse: dict[str, Track] = {
        name: poorer(track, number + place, rng)
        for place, (name, track) in enumerate(sample.tracks.items())
        if isinstance(track, Peaks)
    }
    # Binding-site tables are left out: they hold peaks of the very cell lines trained on.
    annotation = dataclasses.replace(example.annotation, sites={})
    shift, boundaries = _CALLER_OFFSETS.get(sample.name, 0), example.boundaries
    boundaries = boundaries.assign(start=boundaries.start - shift, end=boundaries.end - shift)
    full = dataclasses.replace(example, boundaries=boundaries, annotation=annotation)
    reduced = (sample.with_tracks(one) for one in ({"CTCF": sample.tracks["CTCF"]}, worse))
    return [full, *(dataclasses.replace(full, sample=s, annotation=Annotation()) for s in reduced)]


def all_views(examples: list[Example], rng: np.random.Generator) -> list[Example]:
    every = [view for number, one in enumerate(examples) for view in views(one, number, rng)]
    # Two of the three lists come from one boundary caller. GM12878's CTCF view is taken twice
    # more, once from a shallow library, so that its deeper map and other caller weigh as much.
    return [*every, every[1], _shallow(every[1], 10_000, rng), _shallow(every[7], 18_000, rng)]


def _shallow(example: Example, count: int, rng: np.random.Generator) -> Example:
    ctcf = example.sample.tracks["CTCF"]
    assert isinstance(ctcf, Peaks)
    sample = example.sample.with_tracks({"CTCF": ctcf.strongest(count, rng)})
    return dataclasses.replace(example, sample=sample)


def train_shipped(data_dir: Path) -> Model:
    examples = [load_cell_line(name, data_dir) for name in CELL_LINES]
    split = make_split(examples[0].sample.genome, examples[0].labels, SETTINGS)
    model = fit(all_views(examples, np.random.default_rng(SETTINGS.seed)), split, SETTINGS).model
    sites = train_sites(data_dir, dataclasses.replace(examples[0].annotation, sites={}))
    trained_on = model.trained_on | {"site_samples": ARROWHEAD_LINES}
    return dataclasses.replace(model, sites=sites, threshold=_THRESHOLD, trained_on=trained_on)


if __name__ == "__main__":
    data_dir, out_dir = map(Path, sys.argv[1:])
    train_shipped(data_dir).save(out_dir)

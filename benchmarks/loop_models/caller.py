"""Trains the caller's networks: for dots, their places, their company, and a map's level."""

import dataclasses
from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy.spatial import KDTree
from scipy.special import expit

from benchmarks.loop_models.fitting import fit_means, fit_odds, fit_offsets
from benchmarks.loop_models.rows import Rows, matched
from hicarn_jax.callers.loops.company import company, contenders
from hicarn_jax.callers.loops.features import GENERAL
from hicarn_jax.callers.loops.field import Shape
from hicarn_jax.callers.loops.network import Layers, output, outputs

# Lists differ in how complete they are. Probabilities are for GM12878's; others get offsets.
_OFFSETS = {"K562": 1, "unknown": 2}
_ONLY_FOR_LEVEL = ("erased", "blurred")
_DEPTH_CLASSES = (0.25, 0.5, 1, 2.5, 8, 30)
_ERASED_FROM_DEPTH = 0.8  # below it, the reads cannot show that only the dots are missing


def train_dots(maps: Sequence[Rows], steps: int) -> Layers:
    maps = _labelled(maps)
    return fit_odds(*_stacked(maps, [one.near_a_loop for one in maps]), sizes=(96, 32), steps=steps)


def train_place(maps: Sequence[Rows]) -> Layers:
    """The way from a candidate to its loop, in bins."""
    inputs, offsets = [], []
    for one in _labelled(maps):
        distance, nearest = KDTree(one.loops).query(one.pixels, p=np.inf)
        close = distance <= one.tolerance + 1
        inputs.append(one.inputs[close])
        offsets.append(one.loops[nearest[close]] - one.pixels[close])
    return fit_offsets(np.vstack(inputs), np.vstack(offsets))


def placed(one: Rows, place: Layers) -> Rows:
    moved = one.pixels + np.rint(outputs(place, one.inputs)).astype(int)
    return dataclasses.replace(one, pixels=np.maximum(moved, 0))


def train_company(maps: Sequence[Rows], dots: Layers) -> Layers:
    seconds = [in_company(one, dots)[1] for one in _labelled(maps)]
    labels = [matched(one.pixels, one.loops, one.tolerance) for one in seconds]
    return fit_odds(*_stacked(seconds, labels), sizes=(32, 16), steps=3000, dropout=0, negatives=1)


def train_level(maps: Sequence[Rows], dots: Layers, together: Layers) -> Layers:
    """Votes that average to the true loops for each promised one, in every kind of map."""
    inputs, tables = [], []
    for one in maps:
        if one.source == "erased" and (one.depth < _ERASED_FROM_DEPTH or one.clumped):
            continue
        first, second = in_company(one, dots)
        inputs.append(np.hstack([first.inputs, second.inputs], dtype=np.float16))
        depth = "clumped" if one.clumped else np.digitize(one.depth, _DEPTH_CLASSES)
        table = pd.DataFrame({"chance": expit(output(together, second.inputs))})
        tables.append(
            table.assign(free=not len(one.loops), bag=f"{one.source} {depth} {not len(one.loops)}")
        )
    table = pd.concat(tables)
    bags = pd.factorize(table.bag)[0]
    means = 1 - table.groupby(bags).free.mean().to_numpy()
    return fit_means(np.vstack(inputs), table.chance.to_numpy(float), bags, means)


def in_company(one: Rows, dots: Layers) -> tuple[Rows, Rows]:
    """The contenders, with their first features and with those of their company."""
    odds = output(dots, one.inputs.astype(np.float32))
    kept = contenders(one.pixels, odds, Shape.at(one.resolution).peak)
    first = one.only(kept)
    return first, dataclasses.replace(
        first, inputs=company(first.pixels, odds[kept], first.inputs[:, GENERAL])
    )


def _labelled(maps: Sequence[Rows]) -> list[Rows]:
    """The real maps as they are, and half of the simulated ones."""
    real = [one for one in maps if one.chrom and one.source not in _ONLY_FOR_LEVEL]
    return real + [one for one in maps if not one.chrom][::2]


def _stacked(
    maps: Sequence[Rows], labels: Sequence[np.ndarray]
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    groups = [np.full(len(one.pixels), _OFFSETS.get(one.source, 0)) for one in maps]
    return np.vstack([one.inputs for one in maps]), np.concatenate(labels), np.concatenate(groups)

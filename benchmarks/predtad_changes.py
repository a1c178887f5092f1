"""Fits the probabilities of predicted changes, and scores them on cells and chromosomes left out.

python -m benchmarks.predtad_changes DATA_DIR [--write]

Each pair of cell lines is predicted by a model that saw neither. NHEK and chromosomes 1, 8 and 19
are used only for the scores, with the shipped model. --write stores the fit in the package.
"""

import dataclasses
import functools
import itertools
import json
import logging
import sys
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn.linear_model import LogisticRegression

import predtad
from benchmarks.predtad_data import HELD_OUT
from hicarn_jax.analysis import call_tads
from hicarn_jax.common.tracks.peaks import Peaks
from predtad.changes import classes
from predtad.changes.chances import FITTED, terms
from predtad.changes.predicted import blind_spots, compare_calls, evidence_of
from predtad.inputs.labels import HALF_WIDTH
from predtad.inputs.tracks import Sample
from predtad.model.prediction import Prediction
from predtad.model.stored import Model

DATA = Path(sys.argv[1] if len(sys.argv) > 1 else ".")
GENOME = predtad.load_genome("hg19")
_RAO = ("GM12878", "K562", "HeLa", "HUVEC")
# For each kind of evidence, the terms of its regressions, the fullest first. In cross-validation,
# CTCF's fall, motifs, the distances to neighbours and trees added next to nothing to these.
_TERMS = {
    "chip against chip": [["has_log_odds", "lacks_log_odds"]],
    "hic against chip": [["rank", "lacks_log_odds", "lacks_ctcf"], ["rank", "lacks_log_odds"]],
    "chip against hic": [["has_log_odds"]],
}


@dataclasses.dataclass(frozen=True)
class Pair:
    """`truth` is "insulation" (the paper's lists), "Arrowhead", or "deep maps" (our calls)."""

    normal: str
    other: str
    truth: str

    @property
    def lists(self) -> list[pd.DataFrame]:
        return [hic(name, self.truth) for name in (self.normal, self.other)]


def pairs(lines: list[tuple[str, str]], truth: str) -> list[Pair]:
    return [Pair(*order, truth) for line in lines for order in (line, line[::-1])]


@functools.cache
def hic(name: str, truth: str) -> pd.DataFrame:
    if truth != "deep maps":
        pattern = "*arrowhead*" if truth == "Arrowhead" else "boundaries.*"
        return predtad.load_boundaries(next(DATA.glob(f"epigenome/{name}/{pattern}")), GENOME)
    maps = DATA.glob(f"hic/t*25kb/{name}.cool")
    calls = [call_tads(one, method="insulation", min_strength=0.15).calls for one in maps]
    return predtad.load_boundaries(pd.concat(calls), GENOME, label_format="boundaries")


@functools.cache
def chip(name: str, tracks: tuple[str, ...] = ("CTCF", "RAD21")) -> Sample:
    files = [file for track in tracks for file in DATA.glob(f"epigenome/{name}/peaks/{track}.*")]
    return predtad.load_sample(GENOME, map(str, files), name=name)


@functools.cache
def model_of(teacher: str) -> Model:
    labels = next(DATA.glob(f"epigenome/{teacher}/*s.bed.gz"))
    settings = predtad.Settings(folds=2, trees=120, epochs=0)
    return predtad.train(
        chip(teacher), predtad.load_boundaries(labels, GENOME), settings=settings
    ).model


@functools.cache
def predicted(name: str, teacher: str = "") -> Prediction:
    """By a model of the line `teacher`, or else by the shipped one."""
    return predtad.predict(chip(name), model_of(teacher) if teacher else None)


def true_changes(has: pd.DataFrame, lacks: pd.DataFrame) -> pd.DataFrame:
    return has[classes.touching(has, lacks) < 0]


def examples(pair: Pair, kind: str) -> pd.DataFrame:
    """The boundaries that only `normal` seems to have, and whether the Hi-C agrees."""
    teacher, names = "GM12878" if "MCF" in pair.normal else "MCF7", (pair.normal, pair.other)
    samples, lists = [chip(name) for name in names], pair.lists
    has, lacks = sides = [
        evidence_of(sample, own if source == "hic" else predicted(sample.name, teacher))
        for sample, own, source in zip(samples, lists, kind.split(" against "), strict=True)
    ]
    places = true_changes(has.boundaries, lacks.boundaries)
    unmapped = classes.blind_spots(places, GENOME, [], dict(zip(names, lists, strict=True)), None)
    seen = (blind_spots(places, sides, samples, None) + unmapped == "") & ~places.chrom.isin(
        HELD_OUT
    )
    places = places[seen]
    # Arrowhead's lists differ in length with their maps' depths, and more often than insulation
    # does. Two terms take that up, and are left out of the shipped fit. Under half of their
    # changes are in the deep maps' insulation, so their many rows get little weight.
    arrowhead = pair.truth == "Arrowhead"
    return terms(GENOME, places, has, lacks).assign(
        arrowhead=float(arrowhead),
        depth=arrowhead * np.log(len(lists[0]) / len(lists[1])),
        real=classes.touching(places, true_changes(*lists)) >= 0,
        weight=0.03 if arrowhead else 1.0,
    )


def fit() -> dict[str, list[dict[str, Any]]]:
    fitting = [
        *pairs([("MCF10A", "MCF7")], "insulation"),
        *pairs([("GM12878", "K562")], "deep maps"),
        *pairs(list(itertools.combinations(_RAO, 2)), "Arrowhead"),
    ]
    fits: dict[str, list[dict[str, Any]]] = {}
    for kind, choices in _TERMS.items():
        rows = pd.concat([examples(pair, kind) for pair in fitting]).dropna()
        for names in choices:
            inputs = rows[[*names, "arrowhead", "depth"]]
            found = LogisticRegression(solver="newton-cholesky").fit(inputs, rows.real, rows.weight)
            weights = dict(zip(names, found.coef_[0].round(3).tolist(), strict=False))
            intercept = round(float(found.intercept_[0]), 3)
            fits.setdefault(kind, []).append({"weights": weights, "intercept": intercept})
    return fits


def changes(pair: Pair, mode: str, fitted: dict[str, Any]) -> tuple[pd.DataFrame, int, float]:
    """On what is left out: the differences and which are real, the true number, and chance."""
    normal, other, lists = chip(pair.normal), chip(pair.other), pair.lists
    first = predicted(pair.normal) if mode == "chip against chip" else lists[0]
    normal = normal.with_tracks({}) if mode == "hic against chip" else normal
    rows = compare_calls([normal, other], [first, predicted(pair.other)], fitted=fitted).changes
    truth = predtad.compare_called(GENOME, dict(zip("ab", lists, strict=True))).changes
    chroms = set(lists[0].chrom) & set(lists[1].chrom)
    chroms &= chroms if "NHEK" in (pair.normal, pair.other) else set(HELD_OUT)
    rows, truth = (one[one.chrom.isin(chroms)] for one in (rows, truth))
    truth = truth[truth.direction != ""]
    real = [
        pd.Series(classes.touching(own, truth[truth.direction == way]) >= 0, own.index)
        for way, own in rows[rows.direction != ""].groupby("direction")
    ]
    # With no regression: the normal sample's weakest boundaries, or the largest differences.
    plain = rows.strength
    if mode != "chip against chip":
        plain = -rows.strength.where(rows.direction == classes.LOST, np.inf)
    chance = (GENOME.touching(truth.assign(end=truth.end + 2 * HALF_WIDTH)) > 0).sum() / 2
    rows = rows.assign(real=pd.concat(real), plain=plain).dropna(subset="real")
    return rows.astype({"real": bool}), len(truth), chance / GENOME.on(chroms).sum()


def score(tested: list[Pair], mode: str, fitted: dict[str, Any]) -> dict[str, Any]:
    parts, counts, chances = zip(*(changes(pair, mode, fitted) for pair in tested), strict=True)
    rows = pd.concat(parts).sort_values("probability", ascending=False)
    calls, right = rows[rows.change != classes.UNCERTAIN], rows.real.cumsum().to_numpy()
    reached = right.searchsorted(0.15 * sum(counts))
    return {
        "true": sum(counts),
        "calls": len(calls),
        "right": int(calls.real.sum()),
        "precision": calls.real.mean(),
        "stated": calls.probability.mean(),
        "precision at recall 0.15": rows.real[: reached + 1].mean()
        if reached < len(rows)
        else np.nan,
        "every difference": rows.real.mean(),
        "its stated": rows.probability.mean(),
        "baseline": rows.nlargest(max(len(calls), 20), "plain").real.mean(),
        "chance": np.mean(chances),
    }


def nulls(fitted: dict[str, Any]) -> None:
    """The same cells on both sides: every change here is false."""
    whole, own, rng = chip("MCF7"), predicted("MCF7"), np.random.default_rng(0)
    called = hic("MCF7", "insulation")
    cases: dict[str, tuple[Sample, Any, Sample]] = {
        "Hi-C alone against its ChIP-seq": (whole.with_tracks({}), called, whole),
        "Hi-C and ChIP-seq against its ChIP-seq": (whole, called, whole),
    }
    for way in ("strongest", "random_part"):
        tracks = {n: t for n, t in whole.tracks.items() if isinstance(t, Peaks)}
        half = whole.with_tracks({n: getattr(t, way)(len(t) // 2, rng) for n, t in tracks.items()})
        cases[f"ChIP-seq against half of its peaks ({way})"] = (whole, own, half)
    shallow = whole.with_tracks({"CTCF": tracks["CTCF"].strongest(8000, rng)})
    cases["Hi-C alone against 8,000 CTCF peaks"] = (whole.with_tracks({}), called, shallow)
    for title, (first, calls, second) in cases.items():
        after = own if second is whole else predtad.predict(second)
        samples = [first, dataclasses.replace(second, name="again")]
        rows = compare_calls(samples, [calls, after], fitted=fitted).changes
        print(f"MCF7, {title}: {rows.change.isin(['lost', 'gained']).sum()} of {len(rows)}")


def main(write: bool) -> None:
    fitted: dict[str, Any] = {"regressions": fit()}
    print(json.dumps(fitted))
    insulation = [
        *pairs([("MCF10A", "MCF7")], "insulation"),
        *pairs([("NHEK", "K562"), ("NHEK", "GM12878"), ("GM12878", "K562")], "deep maps"),
    ]
    tests = {
        "MCF10A and MCF7": insulation[:2],
        "deep maps": insulation[2:],
        "Arrowhead, NHEK": pairs([("NHEK", "K562"), ("NHEK", "HUVEC")], "Arrowhead"),
    }
    modes = ("chip against chip", "hic against chip", "hic and chip against chip")
    table = pd.DataFrame(
        {(m, name): score(own, m, fitted) for m in modes for name, own in tests.items()}
    ).T
    print(table.round(2).to_string())
    nulls(fitted)
    sums = table[["true", "calls", "right"]].drop("Arrowhead, NHEK", level=1).groupby(level=0).sum()
    fitted["held_out"] = sums.astype(int).to_dict("index")
    if write:
        FITTED.write_text(json.dumps(fitted, indent=1) + "\n", encoding="utf-8")


if __name__ == "__main__":
    logging.disable(logging.WARNING)
    main("--write" in sys.argv)

"""How well predicted changes between MCF10A and MCF7 match those called from their Hi-C.

python -m benchmarks.predtad_changes DATA_DIR [--write]

--write stores the result with the shipped model, for every report of predictions to quote.
"""

import json
import logging
import sys
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

import predtad
from benchmarks.predtad_data import HELD_OUT, load_cell_line
from hicarn_jax.common.ranges import around
from hicarn_jax.common.tracks.peaks import Peaks
from predtad.changes.classes import GAINED, LOST
from predtad.changes.comparison import Comparison
from predtad.changes.trust import TRUST_FILE
from predtad.inputs.labels import HALF_WIDTH
from predtad.inputs.tracks import Sample
from predtad.model.calibration import call_boundaries
from predtad.model.scores import count_matches

_DRAWS = 200


def agreement(calls: pd.DataFrame, truth: pd.DataFrame) -> dict[str, float]:
    """A call is right if it touches a called change of the same direction."""
    right = sum(
        count_matches(calls[calls.change == kind], truth[truth.change == kind], 2 * HALF_WIDTH)
        for kind in (LOST, GAINED)
    )
    return {"calls": len(calls), "precision": right / len(calls), "recall": right / len(truth)}


def ctcf_differences(comparison: Comparison, allowed: np.ndarray) -> pd.DataFrame:
    """Summits of the difference in CTCF over 200 kb, at matched peak numbers, largest first."""
    normal, other = (np.nan_to_num(comparison.profiles[s, "CTCF"]) for s in comparison.samples)
    difference = np.convolve(other - normal, np.ones(21), "same") * allowed
    summits = [
        call_boundaries(comparison.genome, sign * difference, 0).assign(change=kind)
        for kind, sign in ((LOST, -1), (GAINED, 1))
    ]
    return pd.concat(summits).sort_values("strength", ascending=False)


def measure(
    called: Comparison, predicted: Comparison, allowed: np.ndarray, rng: np.random.Generator
) -> dict[str, Any]:
    genome = called.genome
    truth, calls = (
        one.changes[one.changes.change.isin([LOST, GAINED]) & allowed[genome.bin_of(one.changes)]]
        for one in (called, predicted)
    )
    bins = genome.bins()[allowed]
    places = around(bins.chrom.astype(str), bins.start.to_numpy(), HALF_WIDTH)
    draws = (places.sample(len(calls), random_state=rng) for _ in range(_DRAWS))
    chance = pd.DataFrame(agreement(d.assign(change=calls.change.to_numpy()), truth) for d in draws)
    return {
        "true_changes": len(truth),
        "predicted": agreement(calls, truth),
        "predicted_not_marginal": agreement(calls[~calls.marginal], truth),
        "ctcf_difference": agreement(ctcf_differences(predicted, allowed).head(len(calls)), truth),
        "chance": chance.mean().to_dict(),
    }


def main(data_dir: Path, write: bool) -> None:
    examples = [load_cell_line(name, data_dir) for name in ("MCF10A", "MCF7")]
    samples, genome = [one.sample for one in examples], examples[0].sample.genome
    called = predtad.compare_called(
        genome, {e.sample.name: e.boundaries for e in examples}, samples
    )
    predicted = predtad.compare_predicted(samples)
    assessable = ~np.any([sample.deserts for sample in samples], axis=0) & ~genome.on(["chrY"])
    rng = np.random.default_rng(0)
    result = {
        "held_out": measure(called, predicted, assessable & genome.on(HELD_OUT), rng),
        "all_chromosomes": measure(called, predicted, assessable, rng),
    }
    text = json.dumps(
        json.loads(json.dumps(result), parse_float=lambda x: round(float(x), 4)), indent=1
    )
    print(text, predicted.counts, predicted.margins, sep="\n")
    if write:
        TRUST_FILE.write_text(text + "\n", encoding="utf-8")
    # The same cells against a poorer copy of themselves: every change here is false.
    for share in (0.8, 0.5):
        whole = examples[1].sample
        tracks = {n: whole.tracks[n] for n in ("CTCF", "H3K27ac", "H3K27me3")}
        part = {
            n: t.random_part(int(share * len(t)), rng)
            for n, t in tracks.items()
            if isinstance(t, Peaks)
        }
        counts = predtad.compare_predicted(
            [whole.with_tracks(tracks), Sample(genome, dict(part), "thinned")]
        ).counts
        print(f"MCF7 against a random {share:.0%} of its own peaks:\n{counts}")


if __name__ == "__main__":
    logging.disable(logging.WARNING)
    main(Path(sys.argv[1]), "--write" in sys.argv)

"""How far `perturb` holds, and how long it takes.

python -m benchmarks.predtad_edits DATA_DIR

For each ordered pair of lines, the CTCF sites that the first has and the second lacks are removed
from the first. Does the predicted drop tell which domain ends the second line's Hi-C lacks? Only
chromosomes 1, 8 and 19 count, and only ends that the first line's Hi-C has.
"""

import itertools
import logging
import sys
import time
from pathlib import Path

import numpy as np
import pandas as pd

import predtad
from benchmarks.predtad_data import HELD_OUT, load_anchors, load_domains
from hicarn_jax.common.ranges import nearest
from predtad.model.calling import SITE_REACH, sites_within
from predtad.model.prediction import Prediction
from predtad.model.scores import auc

LINES = ("NHEK", "K562", "HeLa", "HUVEC")
_SAME_PEAK = 500
_DROPS = [-1, 0.05, 0.15, 0.3, 1]


def natural_edits(
    prediction: Prediction, other: pd.DataFrame, ends: list[pd.DataFrame]
) -> pd.DataFrame:
    """At each true site, the strongest peak that `other` lacks, and what its removal does."""
    sites, peaks = prediction.sites, prediction.sample.tracks["CTCF"].sites  # type: ignore
    sites = sites[sites.chrom.isin(HELD_OUT) & (nearest(sites, ends[0])[1] <= SITE_REACH)]
    lacking = peaks[nearest(peaks, other)[1] > _SAME_PEAK]
    edits = sites_within(prediction.genome, sites, lacking, SITE_REACH).sort_values("strength")
    edits = edits.drop_duplicates("row", keep="last")
    sites = sites.iloc[edits.row].assign(edit=range(1, len(edits) + 1), rank=edits.strength.values)
    sites = sites.assign(
        gone=nearest(sites, ends[1])[1] > SITE_REACH, middle=(sites.start + sites.end) // 2
    )
    found = predtad.perturb(prediction, edits[["chrom", "start", "end"]], action="remove").sites
    found = found.assign(middle=found.end - SITE_REACH)[["edit", "middle", "before", "after"]]
    return sites.merge(found, on=["edit", "middle"]).assign(fall=lambda f: f.before - f.after)


def main(data_dir: Path) -> None:
    samples = {name: load_anchors(name, data_dir) for name in LINES}
    genome = samples["NHEK"].genome
    ends = {n: predtad.load_boundaries(load_domains(n, data_dir, genome), genome) for n in LINES}
    predictions = {name: predtad.predict(sample) for name, sample in samples.items()}
    peaks = {name: one.tracks["CTCF"].sites for name, one in samples.items()}  # type: ignore
    cases = pd.concat(
        natural_edits(predictions[has], peaks[lacks], [ends[has], ends[lacks]])
        for has, lacks in itertools.permutations(LINES, 2)
    )
    gone = cases.gone.to_numpy(float)
    scores = {"fall": cases.fall, "after": -cases.after, "before": -cases.before}
    for name, score in (scores | {"the peak's rank (baseline)": cases["rank"]}).items():
        print(f"AUC of {name}: {auc(score.to_numpy(), gone):.3f}")
    by_fall = cases.assign(expected=cases.fall / cases.before).groupby(pd.cut(cases.fall, _DROPS))
    print(by_fall.agg(n=("gone", "size"), gone=("gone", "mean"), expected=("expected", "mean")))

    edits = peaks["K562"].sample(1000, random_state=0)[["chrom", "start", "end"]]
    actions = np.resize(["remove", "delete", "invert", "duplicate"], len(edits))
    edits = edits.assign(end=edits.end + 200_000 * (actions != "remove"), name=actions)
    started = time.perf_counter()
    predtad.perturb(predictions["K562"], edits)
    print(f"1,000 edits: {time.perf_counter() - started:.1f} s")


if __name__ == "__main__":
    logging.disable(logging.WARNING)
    main(Path(sys.argv[1]))

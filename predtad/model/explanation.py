"""Why each boundary was called."""

from typing import Any

import lightgbm
import numpy as np
import pandas as pd

from predtad.features import sources_of
from predtad.features.sites import site_marks, site_track
from predtad.inputs.labels import HALF_WIDTH
from predtad.model.calling import sites_within
from predtad.model.prediction import PREDICTED, Prediction

_MOST_SITES, _MOST_TRACKS = 6, 3
# A spreadsheet would take a cell that starts with a sign for a formula.
_STRAND_WORDS = {"+": "forward", "-": "reverse", ".": "none"}


def explain(prediction: Prediction) -> pd.DataFrame:
    """The evidence for each boundary, as in boundaries.tsv.

    Args:
        prediction: From `predict`.

    Returns:
        name, chrom, start, end and probability; `site_probability`, that of a domain's end within
        40 kb of the centre; the summits of the six strongest CTCF `sites` inside (cohesin's, if
        there is no CTCF), their motifs' `strands` and their signals' `ranks` from 0 to 1; and the
        three `tracks` that moved the trees' log odds most, each with its amount.
    """
    genome, boundaries = prediction.genome, prediction.boundaries
    table = boundaries.rename(columns={"strength": "probability"})
    table.insert(0, "name", [f"{PREDICTED}{n + 1}" for n in range(len(table))])
    table["site_probability"] = prediction.site_probability[genome.bin_of(boundaries)]
    amounts = track_contributions(prediction)
    names, values = amounts.columns.to_numpy(), amounts.to_numpy()
    most = np.argsort(-np.abs(values), axis=1)[:, :_MOST_TRACKS]
    tracks = [
        ", ".join(f"{names[n]} {row[n]:+.2f}" for n in order if row[n])
        for row, order in zip(values, most, strict=True)
    ]
    return table.join(_supporting_sites(prediction)).assign(tracks=tracks)


def track_contributions(prediction: Prediction) -> pd.DataFrame:
    """For each boundary and input, what the trees' splits on it added to the log odds.

    Each split is credited with the change of mean that it makes along the row's path. Shapley
    values would take longer than the whole prediction.
    """
    model, genome, features = prediction.model, prediction.genome, prediction.features
    codes, sources = pd.factorize(pd.Series([sources_of(name)[0] for name in model.features]))
    given = sources.isin([*prediction.sample.tracks, *prediction.annotation.sources])
    middles = genome.bin_of(prediction.boundaries)
    total = np.zeros((len(middles), len(sources)))
    if len(middles):
        leaves = model.booster.predict(features.rows(middles, model.features)[:], pred_leaf=True)
        for leaf, credits in zip(np.transpose(leaves), _credits(model.booster, codes), strict=True):
            total += credits[leaf]
    return pd.DataFrame(total, columns=sources).loc[:, given]


def _credits(booster: lightgbm.Booster, source_of_feature: np.ndarray) -> list[np.ndarray]:
    """For each tree, (leaves, sources)."""

    def descend(node: dict[str, Any], so_far: np.ndarray, table: np.ndarray) -> None:
        if "split_feature" not in node:
            table[node.get("leaf_index", 0)] = so_far
            return
        for child in (node["left_child"], node["right_child"]):
            credit, mean = so_far.copy(), child.get("internal_value", child.get("leaf_value"))
            credit[source_of_feature[node["split_feature"]]] += mean - node["internal_value"]
            descend(child, credit, table)

    tables, nothing = [], np.zeros(source_of_feature.max() + 1)
    for tree in booster.dump_model()["tree_info"]:
        tables.append(np.zeros((tree["num_leaves"], len(nothing))))
        descend(tree["tree_structure"], nothing, tables[-1])
    return tables


def _supporting_sites(prediction: Prediction) -> pd.DataFrame:
    columns: dict[str, list[list[str]]] = {
        name: [[] for _ in range(len(prediction.boundaries))]
        for name in ("sites", "strands", "ranks")
    }
    if (track := site_track(prediction.marks)) is not None:
        peaks = prediction.sample.tracks[track].sites  # type: ignore[union-attr]
        sites = site_marks(prediction.marks).join(peaks[["summit", "strength"]])
        inside = sites_within(prediction.genome, prediction.boundaries, sites, HALF_WIDTH)
        best = inside[inside.groupby("row").strength.rank("first", ascending=False) <= _MOST_SITES]
        for row, summit, strand, rank in best[["row", "summit", "strand", "strength"]].to_numpy():
            for cells, cell in zip(columns.values(), (summit, strand, f"{rank:.2f}"), strict=True):
                cells[row].append(_STRAND_WORDS.get(cell, str(cell)))
    return pd.DataFrame({name: list(map(";".join, rows)) for name, rows in columns.items()})

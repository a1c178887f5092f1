"""The paper's three-class model: do the tracks tell lost, gained and conserved boundaries apart?"""

import dataclasses
from typing import Any

import lightgbm
import numpy as np
import pandas as pd
from scipy import stats
from sklearn.metrics import balanced_accuracy_score, roc_auc_score
from sklearn.model_selection import GroupKFold

from predtad.changes.classes import CLASSES
from predtad.changes.comparison import Comparison
from predtad.changes.distributions import track_levels

_FEWEST = 10  # Boundaries of each class.
_REACHES = (30_000, 100_000, 300_000)
_BOOSTER = {
    "objective": "multiclass",
    "num_class": len(CLASSES),
    "num_iterations": 120,
    "learning_rate": 0.05,
    "num_leaves": 7,
    "min_data_in_leaf": 20,
    "feature_fraction": 0.3,
    "max_bin": 31,
    "deterministic": True,
    "force_col_wise": True,
    "verbose": -1,
}


@dataclasses.dataclass(frozen=True, eq=False)
class Alteration:
    """How well the tracks tell lost, gained and conserved boundaries apart."""

    scores: dict[str, Any]
    importances: pd.DataFrame  # feature and importance, from 0 to 1

    @property
    def verdict(self) -> str:
        scores = self.scores
        outcome = "beats" if scores["beats_largest_class"] else "does not beat"
        return (
            f"The alteration model {outcome} guessing the largest class: its accuracy is "
            f"{scores['accuracy']:.3f}, and that class holds {scores['largest_class_share']:.3f} "
            f"of the boundaries (one-sided p = {scores['p_against_largest_class']:.2g})."
        )


def fit_alteration_model(comparison: Comparison, *, seed: int = 0) -> Alteration | None:
    """Tests whether the tracks tell the classes of called boundaries apart, as the paper does.

    There is one row for each whole boundary, cross-validated by chromosome.

    Args:
        comparison: From `compare_called`, with samples.
        seed: Of the trees.

    Returns:
        Its scores and importances. None if the classes were predicted from these very tracks,
        or with no tracks, only one chromosome, or under ten boundaries of some class.
    """
    if comparison.predicted:
        return None
    features = _features(comparison)
    rows = comparison.changes.loc[features.index]
    truth = pd.Index(CLASSES).get_indexer(rows.change)
    sizes, folds = np.bincount(truth, minlength=len(CLASSES)), min(5, rows.chrom.nunique())
    if features.shape[1] == 0 or sizes.min() < _FEWEST or folds < 2:
        return None
    matrix, chances, gain = features.to_numpy(), np.zeros((len(rows), len(CLASSES))), 0.0
    for seen, unseen in GroupKFold(folds).split(matrix, groups=rows.chrom):
        data = lightgbm.Dataset(matrix[seen], truth[seen])
        booster = lightgbm.train(_BOOSTER | {"seed": seed}, data)
        chances[unseen] = booster.predict(matrix[unseen])
        gain = gain + booster.feature_importance("gain")
    right, guessed_right = chances.argmax(axis=1) == truth, truth == sizes.argmax()
    # McNemar's exact test: only the boundaries on which the two differ count.
    wins, losses = int((right & ~guessed_right).sum()), int((~right & guessed_right).sum())
    p_value = float(stats.binom.sf(wins - 1, wins + losses, 0.5))
    scores = {
        "accuracy": float(right.mean()),
        "largest_class_share": float(guessed_right.mean()),
        "p_against_largest_class": p_value,
        "beats_largest_class": p_value < 0.05,
        "balanced_accuracy": float(balanced_accuracy_score(truth, chances.argmax(axis=1))),
        "auc": {c: float(roc_auc_score(truth == n, chances[:, n])) for n, c in enumerate(CLASSES)},
    }
    importances = pd.DataFrame(
        {"feature": features.columns, "importance": gain / (np.max(gain) or 1)}
    )
    return Alteration(
        scores, importances.sort_values("importance", ascending=False, ignore_index=True)
    )


def _features(comparison: Comparison) -> pd.DataFrame:
    normal, columns = comparison.samples[0], {}
    for reach in _REACHES:
        levels = track_levels(comparison, reach)
        for (sample, track), values in levels.items():
            where = f"within {reach // 1000} kb"
            columns[f"{track} in {sample}, {where}"] = values
            if sample != normal and (normal, track) in levels:
                columns[f"{track}, {sample} minus {normal}, {where}"] = (
                    values - levels[normal, track]
                )
    return pd.DataFrame(columns, index=levels.index)

"""Each track's level at lost, gained and conserved boundaries."""

import itertools

import numpy as np
import pandas as pd
from scipy import stats

from predtad.changes.classes import CLASSES
from predtad.changes.comparison import PROBABILITY, Comparison
from predtad.inputs.labels import HALF_WIDTH

_TEST_COLUMNS = ["track", "sample", "class_a", "class_b", "mean_a", "mean_b", "t", "p"]


def track_levels(comparison: Comparison, reach: int = HALF_WIDTH) -> pd.DataFrame:
    """A column for each (sample, track): its mean around each boundary of the three classes."""
    rows = comparison.changes[comparison.changes.change.isin(CLASSES)]
    levels = {
        key: comparison.genome.windows(values, rows, reach).mean(axis=1)
        for key, values in comparison.profiles.items()
        if key[1] != PROBABILITY
    }
    return pd.DataFrame(levels, index=rows.index)


def track_tests(comparison: Comparison) -> pd.DataFrame:
    """Compares each track's level between each pair of classes, by Welch's two-sided t-test.

    Args:
        comparison: From `compare_called`, with samples, or from `compare_predicted`.

    Returns:
        track, sample, class_a, class_b, mean_a, mean_b, t, p and fdr, the smallest p first.
    """
    rows = []
    for (sample, track), values in track_levels(comparison).items():
        groups = {name: values[comparison.changes.change == name].dropna() for name in CLASSES}
        for first, second in itertools.combinations(CLASSES, 2):
            a, b = groups[first], groups[second]
            if min(len(a), len(b)) >= 3 and a.var() + b.var() > 0:
                test = stats.ttest_ind_from_stats(
                    a.mean(), a.std(), len(a), b.mean(), b.std(), len(b), equal_var=False
                )
                rows.append((track, sample, first, second, a.mean(), b.mean(), *test))
    tests = pd.DataFrame(rows, columns=_TEST_COLUMNS)
    tests["fdr"] = stats.false_discovery_control(tests.p.astype(float)) if rows else np.nan
    return tests.sort_values("p", ignore_index=True)

import dataclasses

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import predtad
from predtad.changes.distributions import track_levels
from predtad.model.scores import count_matches
from predtad.workflows.changes_folder import read_comparison, write_comparison


@pytest.fixture
def listed(small, bed):
    """Boundaries from (chrom, centre in Mb, strength)."""

    def load(*rows):
        spans = [(c, round(x * 1e6) - 100_000, round(x * 1e6) + 100_000, s) for c, x, s in rows]
        return predtad.load_boundaries(bed(spans, "strength"), small, label_format="boundaries")

    return load


@pytest.fixture(scope="module")
def called(genome, truth, samples):
    return predtad.compare_called(genome, truth, list(samples.values()))


def test_classes_strengths_and_marginal_flags(small, listed):
    normal = listed(("chr1", 1, 0.5), ("chr1", 2, 0.9), ("chr1", 3, 0.15), ("chr1", 4, 0.8))
    other = listed(("chr1", 1.2, 0.6), ("chr1", 2.21, 0.2), ("chr1", 4, 0.7))
    changes = predtad.compare_called(small, {"n": normal, "t": other}).changes
    assert changes[["change", "strength", "marginal"]].to_numpy().tolist() == [
        ["conserved", 0.5, False],
        ["lost", 0.9, False],
        ["gained", 0.2, True],
        ["lost", 0.15, True],
        ["conserved", 0.7, False],
    ]


def test_several_samples_must_agree(small, listed):
    places = {"n": (1, 2, 3), "a": (1, 2, 5, 6), "b": (1, 5.1, 7)}
    lists = {name: listed(*(("chr1", x, 1) for x in at)) for name, at in places.items()}
    changes = predtad.compare_called(small, lists).changes
    assert list(changes.change) == ["conserved", "mixed", "lost", "gained", "mixed", "mixed"]
    assert list(changes.found_in) == ["n, a, b", "n, a", "n", "a, b", "a", "b"]
    assert changes.marginal[2] is pd.NA  # The lists have no strengths.


def test_what_cannot_be_assessed_is_not_lost(small, listed, bed):
    normal = listed(*(("chr1", x, 1) for x in (1, 2, 5, 8, 9)), ("chr2", 1, 1), ("chrY", 1, 1))
    other = listed(("chr1", 1, 1), ("chr1", 9, 1))
    peaks = bed(
        [(c, x, x + 9) for c in small.sizes for x in range(0, min(small.sizes[c], 10**7), 50_000)]
    )
    deleted = peaks[~((peaks.chrom == "chr1") & peaks.start.between(4e6, 6e6))]
    samples = [
        predtad.load_sample(small, {"CTCF": p}, name=n) for n, p in (("n", peaks), ("t", deleted))
    ]
    blacklist = bed([("chr1", 8_000_000, 8_000_500)])
    changes = predtad.compare_called(
        small, {"n": normal, "t": other}, samples, blacklist=blacklist
    ).changes
    assert list(changes.note) == [
        "",
        "",
        "no peaks for 1 Mb in t",
        "blacklist",
        "",
        "no boundary within 5 Mb in t",
        "chrY",
    ]
    assert list(changes.start[changes.change == "lost"]) == [1_900_000]


def test_predicted_changes_are_the_planted_ones(trained, samples, called):
    predicted = predtad.compare_predicted(list(samples.values()), trained.model).changes
    calls, true = (f[f.change.isin(["lost", "gained"])] for f in (predicted, called.changes))
    right = sum(
        count_matches(calls[calls.change == k], true[true.change == k]) for k in ("lost", "gained")
    )
    assert right >= 0.8 * len(calls)
    assert right >= 0.4 * len(true)


@pytest.mark.parametrize("poorer", ["strongest", "random_part"])
def test_a_poorer_experiment_does_not_pass_for_change(trained, samples, poorer):
    whole, rng = samples["normal"], np.random.default_rng(5)
    tracks = {
        n: getattr(t, poorer)(len(t) // 3, rng) for n, t in whole.tracks.items() if n != "H3K4me3"
    }
    poor = dataclasses.replace(whole, tracks=tracks, name="poor")
    comparison = predtad.compare_predicted([whole, poor], trained.model)
    changes = comparison.changes[comparison.changes.change.isin(["lost", "gained"])]
    assert (~changes.marginal).sum() <= 0.02 * len(comparison.changes)
    assert list(comparison.peak_counts.groupby("track").peaks_used.nunique()) == [1, 1, 1]
    plain = {one.name: predtad.predict(one, trained.model).boundaries for one in (whole, poor)}
    unmatched = predtad.compare_called(whole.genome, plain).changes.change.isin(["lost", "gained"])
    assert unmatched.sum() > 3 * len(changes)


def test_track_tests_are_welchs(called):
    levels, change = track_levels(called)["tumour", "CTCF"], called.changes.change
    expected = stats.ttest_ind(
        levels[change == "lost"], levels[change == "conserved"], equal_var=False
    )
    tests = predtad.track_tests(called).set_index(["sample", "track", "class_a", "class_b"])
    assert tests.p["tumour", "CTCF", "lost", "conserved"] == pytest.approx(expected.pvalue)
    assert expected.statistic < -3


def test_the_alteration_model_says_whether_it_beats_guessing(called):
    real = predtad.fit_alteration_model(called)
    assert real.scores["beats_largest_class"]
    assert min(real.scores["auc"].values()) > 0.9
    assert " minus " in real.importances.feature[0]
    shuffled = called.changes.assign(
        change=np.random.default_rng(0).permutation(called.changes.change)
    )
    noise = predtad.fit_alteration_model(dataclasses.replace(called, changes=shuffled))
    assert "does not beat guessing" in noise.verdict
    assert noise.scores["largest_class_share"] == pytest.approx(
        (shuffled.change == "conserved").mean(), abs=0.01
    )


def test_a_comparison_reads_back(called, tmp_path):
    write_comparison(called, tmp_path)
    again = read_comparison(tmp_path)
    pd.testing.assert_frame_equal(again.changes, called.changes, check_dtype=False)
    np.testing.assert_array_equal(
        again.profiles["tumour", "CTCF"], called.profiles["tumour", "CTCF"]
    )

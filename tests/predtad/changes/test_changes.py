import dataclasses
import types

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import predtad
from hicarn_jax.common.ranges import nearest
from predtad.changes.distributions import track_levels
from predtad.changes.predicted import compare_calls
from predtad.inputs.labels import boundaries_at
from predtad.model.scores import count_matches
from predtad.workflows.changes_folder import read_comparison, write_comparison

CHANGES = ["lost", "gained"]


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


@pytest.fixture(scope="module")
def predictions(trained, samples):
    return {name: predtad.predict(one, trained.model) for name, one in samples.items()}


@pytest.fixture(scope="module")
def predicted(samples, predictions):
    return compare_calls(list(samples.values()), list(predictions.values()))


def share_planted(calls, called):
    true = called.changes
    right = (count_matches(calls[calls.direction == k], true[true.change == k]) for k in CHANGES)
    return sum(right) / len(calls)


def test_the_likeliest_differences_are_the_planted_ones(predicted, called):
    changes = predicted.changes
    assert share_planted(changes.nlargest(10, "probability"), called) >= 0.8
    assert (changes.probability[changes.change.isin(CHANGES)] > 0.5).all()
    assert changes.probability[changes.change == "uncertain"].between(0, 1).all()
    assert (
        changes["name"][changes.probability[changes.change == "uncertain"].idxmax()]
        == "uncertain_1"
    )
    assert predtad.fit_alteration_model(predicted) is None


def test_changes_agree_with_each_samples_own_prediction(predicted, predictions):
    changes = predicted.changes
    for name, own in predictions.items():
        pd.testing.assert_frame_equal(predicted.boundaries[name], own.boundaries)
        near = nearest(changes, own.boundaries)[1] <= 200_000
        assert near[changes.found_in.str.contains(name)].all()
        assert not near[changes.change == ("gained" if name == "normal" else "lost")].any()


def flat(genome, *peaks):
    """A prediction that is low but for a boundary at each (centre on chr1 in Mb, probability)."""
    probability, (at, heights) = np.full(genome.n_bins, 0.01), np.array(peaks).T
    for middle, height in zip((at * 100).astype(int), heights, strict=True):
        probability[middle - 5 : middle + 5] = height
    boundaries = boundaries_at(genome, pd.Series(["chr1"] * len(at)), at * 1e6, heights)
    return types.SimpleNamespace(probability=probability, boundaries=boundaries)


@pytest.fixture
def ctcf(small, bed):
    """A sample with a weak peak every 50 kb, and strong ones about each of the places."""

    def load(name, *places, without=(0, 0)):
        rows = [("chr1", x, x + 200, 1 + x % 7) for x in range(0, 20_000_000, 50_003)]
        rows += [
            ("chr1", int(x * 1e6) + d, int(x * 1e6) + d + 200, 99)
            for x in places
            for d in (-9000, 9000, 19_000)
        ]
        rows = [row for row in rows if not without[0] * 1e6 < row[1] < without[1] * 1e6]
        return predtad.load_sample(small, {"CTCF": bed(rows, "signal")}, name=name)

    return load


def certain(log_odds):
    fits = [{"weights": {}, "intercept": log_odds}]
    kinds = ("chip against chip", "hic against chip", "chip against hic")
    return {"regressions": dict.fromkeys(kinds, fits)}


@pytest.mark.parametrize(("log_odds", "change"), [(1.0, "lost"), (-0.1, "uncertain")])
def test_a_change_must_be_likely_and_show_in_ctcf(small, ctcf, log_odds, change):
    samples = [ctcf("n", 2, 5, 8, 11, 14), ctcf("t", 2, 8, 14, without=(10.7, 11.3))]
    calls = [
        flat(small, *((x, 0.9) for x in (2, 5, 8, 11, 14))),
        flat(small, (2, 0.8), (14.19, 0.6)),
    ]
    comparison = compare_calls(samples, calls, fitted=certain(log_odds))
    changes = comparison.changes
    # In turn: kept; CTCF gone; CTCF the same; no peaks at all; only a neighbour touches.
    assert list(changes.change) == ["conserved", change, "uncertain", "not assessable", "uncertain"]
    assert changes.probability[1] == pytest.approx(1 / (1 + np.exp(-log_odds)))
    assert changes.found_in[4] == "n"
    assert changes.note[2] == ("the tracks hardly differ" if change == "lost" else "")
    assert ("none is lost or gained" in comparison.trust) == (change == "uncertain")


def test_a_chromosome_that_one_sample_lacks_is_not_assessable(samples, predictions, trained):
    tumour = samples["tumour"]
    part = tumour.with_tracks({n: t.on({"chr1", "chr2"}) for n, t in tumour.tracks.items()})
    calls = [predictions["normal"], predtad.predict(part, trained.model)]
    comparison = compare_calls([samples["normal"], part], calls)
    rest = comparison.changes[~comparison.changes.chrom.isin(["chr1", "chr2"])]
    assert len(rest) > 100
    assert set(rest.note) == {"no peaks on this chromosome in tumour"}
    whole, used = len(samples["normal"].tracks["CTCF"]), comparison.peak_counts.peaks_used[0]
    assert comparison.track_notes["normal", "CTCF"].startswith(f"cut from {whole:,} to {used:,}")


def test_hic_of_the_normal_sample_needs_no_tracks(trained, samples, study, called):
    lists = {"normal": study / "normal.boundaries.bed"}
    comparison = predtad.compare_predicted([samples["tumour"]], trained.model, boundaries=lists)
    assert comparison.samples == ["normal", "tumour"]
    losses = comparison.changes[comparison.changes.direction == "lost"]
    assert share_planted(losses.nlargest(8, "probability"), called) >= 0.75


def test_a_poorer_experiment_does_not_pass_for_change(trained, samples, predictions):
    whole, rng = samples["normal"], np.random.default_rng(5)
    tracks = {name: track.strongest(len(track) // 3, rng) for name, track in whole.tracks.items()}
    poor = dataclasses.replace(whole, tracks=tracks, name="poor")
    calls = [predictions["normal"], predtad.predict(poor, trained.model)]
    first, second = (
        compare_calls([whole, poor], calls, seed=seed, fitted=certain(5.0)).changes
        for seed in (0, 1)
    )
    assert (first.change == "uncertain").any()
    assert not first.change.isin(CHANGES).any()
    pd.testing.assert_frame_equal(first, second)


def test_genes_leave_uncertain_changes_out_unless_asked(predicted, study):
    plain, asked = (
        predtad.genes_near_changes(predicted, study / "genes.tsv", "200kb", uncertain=flag)
        for flag in (False, True)
    )
    assert (plain.probability > 0.5).all()
    assert len(asked[~asked.uncertain]) == len(plain) < len(asked)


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

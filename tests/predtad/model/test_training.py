import dataclasses
import json

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import predtad
from hicarn_jax.common.errors import InputError
from predtad.model.calling import call_boundaries
from predtad.model.examples import make_split
from predtad.model.fitting import _calibrate
from predtad.model.scores import auc

pytestmark = pytest.mark.slow


def test_it_learns_and_reports_the_auc_of_the_held_out_bins(trained, genome):
    labels, probability = trained.example.labels, trained.probability
    assert set(genome.bins().chrom[~np.isnan(probability)]) == {"chr1", "chr2"}
    inside, outside = (probability[(labels == kind) & ~np.isnan(probability)] for kind in (1, 0))
    by_ranks = stats.mannwhitneyu(inside, outside).statistic / len(inside) / len(outside)
    scores = trained.metrics["held_out"]
    assert scores["auc"] == pytest.approx(by_ranks)
    assert by_ranks > scores["baseline"]["auc"] > 0.85
    assert scores["calibration_error"] < 0.04
    assert min(scores["boundaries"]["precision"], scores["boundaries"]["recall"]) > 0.75
    assert trained.track_importances.track.iloc[-1] == "H3K27me3"  # Simulated as pure noise.


def test_held_out_labels_do_not_touch_the_model(trained, samples, truth, quick):
    moved = truth["normal"].copy()
    moved.loc[moved.chrom.isin(["chr1", "chr2"]), ["start", "end"]] += 250_000
    other = predtad.train(samples["normal"], moved, settings=quick)
    assert other.model.booster.model_to_string() == trained.model.booster.model_to_string()
    np.testing.assert_array_equal(other.model.networks.weights, trained.model.networks.weights)
    assert (other.model.calibration, other.model.threshold) == (
        trained.model.calibration,
        trained.model.threshold,
    )
    assert other.metrics["held_out"]["auc"] < 0.6


def test_a_folds_labels_do_not_touch_its_cross_validated_probabilities(trained, genome, quick):
    example, split = trained.example, make_split(genome, trained.example.labels, quick)
    rng, fold = np.random.default_rng(0), (split.fold == 0) & ~split.held_out
    scores = [np.nan_to_num(example.labels) + rng.normal(size=genome.n_bins)]
    moved = example.boundaries.copy()
    moved.loc[fold[genome.bin_of(moved)], ["start", "end"]] += 250_000
    one, two = (
        _calibrate([dataclasses.replace(example, boundaries=known)], split, scores, smooth=True)[1]
        for known in (example.boundaries, moved)
    )
    np.testing.assert_array_equal((one[0] == two[0])[~split.held_out], fold[~split.held_out])


def test_an_alias_sets_what_its_main_name_sets(samples, truth):
    def first_leaves(**booster):
        settings = predtad.Settings(
            test_chroms=(), folds=0, trees=2, epochs=0, booster=tuple(booster.items())
        )
        model = predtad.train(samples["normal"], truth["normal"], settings=settings).model
        return model.booster.get_leaf_output(1, 0)

    assert first_leaves(eta=0.5) == first_leaves(learning_rate=0.5) != first_leaves()


def test_a_trained_model_keeps_its_own_boundaries_and_borrows_the_sites(trained, samples, genome):
    own, shipped = (predtad.predict(samples["tumour"], m) for m in (trained.model, None))
    expected = call_boundaries(genome, own.probability, trained.model.threshold)
    pd.testing.assert_frame_equal(own.boundaries, expected)
    pd.testing.assert_frame_equal(own.sites, shipped.sites)


def test_folds_are_whole_chromosomes(trained, genome, quick):
    split = make_split(genome, trained.example.labels, quick)
    folds = pd.Series(split.fold)[~split.held_out].groupby(genome.chrom_of_bin[~split.held_out])
    assert list(folds.nunique()) == [1] * 4
    assert set(folds.first()) == {0, 1}


def test_labels_unrelated_to_the_tracks_score_as_chance_unless_the_split_leaks(
    samples, truth, quick, caplog
):
    rng, frame = np.random.default_rng(0), truth["normal"]
    start = rng.integers(0, 2900, len(frame)) * 10_000
    unrelated = frame.assign(start=start, end=start + 200_000)
    honest = predtad.train(samples["normal"], unrelated, settings=quick).metrics
    assert abs(honest["held_out"]["auc"] - 0.5) < 0.08
    assert abs(honest["cross_validation"]["auc"] - 0.5) < 0.08
    leaky = predtad.train(
        samples["normal"], unrelated, settings=dataclasses.replace(quick, split="random")
    )
    assert leaky.metrics["held_out"]["auc"] > 0.7
    assert "leaks" in leaky.metrics["warning"]
    assert "leaks" in caplog.text


def test_a_missing_track_is_not_read_as_no_peaks(trained, samples):
    sample = samples["normal"]
    alone = predtad.predict(sample.with_tracks({"RAD21": sample.tracks["RAD21"]}), trained.model)
    assert auc(alone.probability, trained.example.labels) > 0.8
    assert alone.probability.mean() == pytest.approx(np.nanmean(trained.example.labels), abs=0.06)


def test_the_paper_model_has_its_trees_and_needs_its_inputs(samples, truth):
    sample = samples["normal"].with_tracks(
        {k: samples["normal"].tracks[k] for k in ("CTCF", "RAD21")}
    )
    settings = predtad.Settings("paper", test_chroms=("1",), folds=2, trees=15, top_refits=True)
    result = predtad.train(sample, truth["normal"], settings=settings)
    assert result.model.booster.trees_to_dataframe().node_depth.max() - 1 == 10
    assert result.metrics["held_out"]["auc"] > 0.8
    refit = result.metrics["top_refits"]["5"]
    assert refit["features"] == list(result.importances.feature[:5])
    assert 0.6 < refit["held_out"]["auc"] < result.metrics["held_out"]["auc"]
    prediction = predtad.predict(sample, result.model)
    assert predtad.explain(prediction).tracks.str.contains("CTCF").all()
    with pytest.raises(InputError, match="context features"):
        predtad.perturb(prediction, prediction.boundaries, action="delete")
    with pytest.raises(InputError, match="lacks RAD21"):
        predtad.predict(sample.with_tracks({"CTCF": sample.tracks["CTCF"]}), result.model)


def test_a_model_trained_on_signal_takes_signal(samples, truth, genome, quick):
    values = genome.coverage(samples["normal"].tracks["CTCF"].rows, 900.0) + 1
    sample = predtad.load_sample(genome, {"CTCF": genome.bins().assign(value=values)})
    result = predtad.train(sample, truth["normal"], settings=quick)
    assert result.model.tracks == {"CTCF": "signal"}
    assert result.metrics["held_out"]["auc"] > 0.75
    prediction = predtad.predict(sample, result.model)
    assert prediction.sites.empty
    assert "no finer sites" in prediction.doubts[0]
    assert predtad.explain(prediction).sites.eq("").all()
    deleted = predtad.perturb(prediction, prediction.boundaries[:1], action="delete")
    assert deleted.edits.boundary_change[0] < -0.2


def test_a_saved_model_predicts_the_same_and_damage_is_noticed(trained, samples, tmp_path):
    trained.model.save(tmp_path)
    before, after = (
        predtad.predict(samples["tumour"], m) for m in (trained.model, predtad.load_model(tmp_path))
    )
    np.testing.assert_array_equal(before.probability, after.probability)
    (tmp_path / "model.txt").write_text((tmp_path / "model.txt").read_text()[:5000])
    with pytest.raises(InputError, match="damaged"):
        predtad.load_model(tmp_path)
    (tmp_path / "model.json").write_text(json.dumps({"format_version": 99}))
    with pytest.raises(InputError, match="later release"):
        predtad.load_model(tmp_path)


@pytest.mark.parametrize(
    ("chroms", "message"), [(("19",), "no chromosome '19'"), (tuple("12345"), "two chromosomes")]
)
def test_impossible_splits_are_refused(samples, truth, chroms, message):
    with pytest.raises(InputError, match=message):
        predtad.train(
            samples["normal"], truth["normal"], settings=predtad.Settings(test_chroms=chroms)
        )

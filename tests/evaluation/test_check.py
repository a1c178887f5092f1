import json

import numpy as np
import pandas as pd
import pytest

import hicarn_jax
from hicarn_jax.analysis import call_loops, call_tads, check
from hicarn_jax.contacts.band import Band
from hicarn_jax.evaluation.forecast import Growth
from hicarn_jax.evaluation.gain import Tally, verdict_on_pixels
from tests.maps import duplicated, plain_rates, reads, save_cool, true_rates


def tally(model_error, spread=0.0, model_deviance=1.0):
    errors = np.tile([100.0, 30.0, model_error], (200, 1, 1))
    errors[:, 0, 2] += spread * np.resize([1, -1], 200)
    return Tally(np.ones((200, 1)), errors, np.tile([3.0, 1.2, model_deviance], (200, 1, 1)))


@pytest.mark.parametrize(
    ("case", "scatter", "words", "helps"),
    [
        (tally(11), 1, "about 9 times the reads", True),
        (tally(50, model_deviance=1.3), 1, "smoother does as well", True),
        (tally(2, spread=40), 1, "at least", True),
        (tally(120), 1, "does not help", False),
        (tally(50, model_deviance=3.5), 1, "does not help", False),
        (tally(50, spread=2000), 1, "too few reads", False),
        (tally(11), 0.7, "rounded", False),
    ],
)
def test_verdicts_on_pixels(case, scatter, words, helps):
    verdict = verdict_on_pixels(case, 1, scatter)
    assert words in verdict.text
    assert verdict.helps == helps


def test_a_forecast_by_hand():
    growth = Growth(turn=1, steepness=1, mean=4, shape=1e-9, trust=1, drift=0.01, bend=0, churn=0)
    rows = growth.forecast(seen=100, megabases=50, depth=1, level=1)
    # A share exp(-1) is called now, and exp(-1 / k) with k times the reads.
    calls = 100 * np.exp(1 - 1 / np.array([1, 2, 4, 8, 16]))
    np.testing.assert_allclose(rows[:, 0], calls, atol=0.5)
    np.testing.assert_allclose(rows[1:, 2], (calls[1:] + 1) * np.exp(0.1645) - 1, atol=1)
    assert rows[0].tolist() == [100] * 3


def test_with_nothing_seen_the_interval_is_the_range_of_such_maps():
    growth = Growth.shipped("loops")
    _, low, high = growth.forecast(seen=0, megabases=100, depth=0.1, level=0)[-1]
    assert low == 0 < growth.mean * 100 * growth.share(1.6) < high


@pytest.mark.slow
def test_duplicates_do_not_make_the_raw_map_look_best(enhancer, tmp_path):
    counts = duplicated(reads(true_rates(500, depth=5)), 3)
    result = check(
        save_cool(tmp_path / "a.cool", counts, {"1": 5_000_000}), model=enhancer, holdout=0.5
    )
    assert (result.helps, result.beats_smoother) == (True, True)
    assert result.scores.gain.isna().all()


@pytest.mark.slow
def test_the_stated_gain_is_the_true_one(enhancer, tmp_path):
    rates = true_rates(1000, depth=300, seed=1)
    counts = reads(rates)
    path = save_cool(tmp_path / "a.cool", counts, {"1": 10_000_000})
    enhanced, near = hicarn_jax.enhance_array(counts, model=enhancer), np.s_[:, 2:]
    raw, model = (
        (Band.from_square(one - rates, 1, 200).counts[near] ** 2).sum()
        for one in (counts, enhanced)
    )
    assert check(path, model=enhancer, holdout=0.3).gain.estimate == pytest.approx(raw / model, 0.3)


@pytest.mark.slow
def test_library_quality(enhancer, tmp_path):
    counts = reads(
        np.kron(np.eye(2), plain_rates(200, 5))
        + 0.05 * (1 - np.eye(2)).repeat(200, 0).repeat(200, 1)
    )
    counts[50] = counts[:, 50] = 0
    counts[10, 90] = counts[90, 10] = 5000
    path = save_cool(tmp_path / "a.cool", counts, {"1": 2_000_000, "2": 2_000_000})
    result = check(path, model=enhancer, holdout=0.5)
    quality, total = result.quality.iloc[0], np.triu(counts).sum()
    close = np.trace(counts) + np.trace(counts, 1) + np.trace(counts, 2) / 2
    assert (quality.contacts, quality.hot_pixels, quality.scatter) == (total, 1, 1)
    assert quality.trans == pytest.approx(counts[:200, 200:].sum() / total)
    assert quality.under_20kb == pytest.approx(close / total, rel=1e-3)
    assert quality.masked_bins == 1 / 400
    assert quality.decay_slope == pytest.approx(np.log(11 / 101) / np.log(10), abs=0.05)
    # Four bins in five have 450 contacts, so 1,000 take 22 kb, or 11 with twice the reads.
    assert result.forecast.finest_bin.tolist() == [25_000, 20_000, 10_000, 5000, 2000]


@pytest.mark.slow
def test_command_on_two_maps(hicarn, simulated, enhancer, tmp_path, monkeypatch):
    monkeypatch.setattr("hicarn_jax.analysis.checking.as_enhancer", lambda _: enhancer)
    maps = simulated.shallow, simulated.deep
    words = "--out=out", "--holdout=0.5", "--labels=thin,deep", "--chroms=2"
    status, output, _ = hicarn("check", *maps, *words)
    assert status == 0
    records = json.loads((tmp_path / "out" / "check.json").read_text())["maps"]
    forecast = pd.read_csv("out/forecast.tsv", sep="\t").set_index(["map", "reads_factor"])
    for record, path, depth in zip(records, maps, (15, 60), strict=True):
        uses = [line.partition(":")[0] for line in record["verdict"].splitlines()]
        assert uses == ["The look of the map", "Boundaries", "Loops"]
        assert record["verdict"] in output
        assert record["depth"] == pytest.approx(depth, rel=0.2)
        raw, smoother, model = record["scores"][:3]
        assert raw["deviance"] > smoother["deviance"] > model["deviance"]
        now = forecast.loc[record["label"], 1]
        assert now.loops == len(call_loops(path, chroms="2").calls)
        domains = call_tads(path, chroms="2").calls["name"].value_counts()
        assert now.boundaries == domains["domain"] - 1 - domains.get("gap", 0)
    assert "complex enough" in (tmp_path / "out" / "report.html").read_text()


def test_it_refuses_the_bins_that_enhance_does(enhancer, tmp_path):
    path = save_cool(tmp_path / "a.cool", reads(plain_rates(60, 9)), {"1": 15_000_000}, 250_000)
    with pytest.raises(hicarn_jax.InputError, match="1000 to 100000 bp"):
        check(path, model=enhancer)


@pytest.mark.slow
def test_a_real_maps_loops_from_a_quarter_of_its_reads(data_dir, enhancer, tmp_path):
    deep = data_dir / "hic" / "train" / "LNCaP_chr7.cool"
    hicarn_jax.downsample(deep, tmp_path / "a.cool", ratio=4)
    row = check(tmp_path / "a.cool", model=enhancer, holdout=0.5).forecast.iloc[2]
    assert row.loops == pytest.approx(len(call_loops(deep).calls), rel=0.3)

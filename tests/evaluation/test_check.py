import json

import numpy as np
import pytest

from benchmarks.analysis_trust import true_and_stated_gain
from hicarn_jax.analysis import check
from hicarn_jax.contacts.band import Band
from hicarn_jax.evaluation.verdict import Tally, judge
from hicarn_jax.simulation.chromosome import simulate_chromosome
from tests.maps import write_bands


def tally(model_error, spread=0.0, model_deviance=1.0):
    errors = np.tile([100.0, 30.0, model_error], (200, 1, 1))
    errors[:, 0, 2] += spread * np.resize([1, -1], 200)
    return Tally(np.ones((200, 1)), errors, np.tile([3.0, 1.2, model_deviance], (200, 1, 1)))


@pytest.mark.parametrize(
    ("case", "words", "helps"),
    [
        (tally(11), "about 9x the reads", True),
        (tally(50, model_deviance=1.3), "But a plain smoother", True),
        (tally(2, spread=40), "at least", True),
        (tally(120), "does not help", False),
        (tally(50, model_deviance=3.5), "does not help", False),
        (tally(50, spread=2000), "too few reads", False),
    ],
)
def test_verdicts(case, words, helps):
    verdict = judge(case, 1, 1)
    assert words in verdict.text
    assert verdict.helps == helps


@pytest.mark.slow
@pytest.mark.parametrize("depth", [30, 300])
def test_the_stated_gain_is_the_true_one(enhancer, tmp_path, depth):
    gains = true_and_stated_gain(enhancer, tmp_path, depth, 2000, 1)
    assert gains["Stated"] == pytest.approx(gains["True"], rel=0.3)


@pytest.mark.slow
def test_a_map_whose_detail_is_real_is_not_helped(enhancer, tmp_path):
    rng = np.random.default_rng(0)
    rates = simulate_chromosome(400, rng, depth=3000).rates.counts
    reads = rng.poisson(rates * rng.lognormal(0, 1, rates.shape)).astype(np.float32)
    result = check(write_bands(tmp_path / "x.cool", {"1": Band(reads, 10_000)}), model=enhancer)
    assert not result.helps
    assert "does not help" in result.verdict


@pytest.mark.slow
def test_rounded_values_get_no_gain(enhancer, tmp_path):
    rng = np.random.default_rng(0)
    reads = rng.poisson(simulate_chromosome(600, rng, depth=100).rates.counts)
    path = write_bands(tmp_path / "x.cool", {"1": Band(np.rint(reads / 3).astype("f"), 10_000)})
    result = check(path, tmp_path, model=enhancer, holdout=0.5)
    assert "rounded" in result.verdict
    assert result.scores.gain.isna().all()


@pytest.mark.slow
def test_command_ends_with_the_verdict(hicarn, simulated, tmp_path):
    status, output, _ = hicarn("check", simulated.shallow, "--out=out", "--holdout=0.5")
    record = json.loads((tmp_path / "out" / "check.json").read_text())
    raw, smoother, model = record["scores"][:3]
    assert status == 0
    assert output.splitlines()[-1] == record["verdict"]
    assert record["verdict"] in (tmp_path / "out" / "report.html").read_text()
    assert raw["deviance"] > smoother["deviance"] > model["deviance"]
    assert record["depth"] == pytest.approx(15, rel=0.15)

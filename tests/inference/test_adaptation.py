"""Tuning on the user's own map."""

import subprocess
import sys

import jax
import numpy as np
import pytest

import hicarn_jax
from hicarn_jax.inference import adaptation
from tests.maps import load_cool, reads, save_cool, true_rates


@pytest.fixture(scope="module")
def foreign(tmp_path_factory):
    """Rates with a fine grain, which the model has never seen and smooths away."""
    rates, rng = true_rates(500, depth=8), np.random.default_rng(1)
    grain = np.triu(rng.lognormal(-0.18, 0.6, rates.shape))
    near = abs(np.subtract.outer(*[np.arange(500)] * 2)) < 30
    rates = rates * np.where(near, grain + np.triu(grain, 1).T, 1)
    path = tmp_path_factory.mktemp("foreign") / "in.cool"
    return save_cool(path, reads(rates), {"chr1": 5_000_000}), rates


@pytest.mark.slow
def test_tuning_comes_nearer_the_truth_and_needs_no_training_extra(foreign, enhance, tmp_path):
    source, truth = foreign
    program = (
        "import sys\n"
        "sys.modules.update(tensorflow=None, tensorboardX=None, tensorflow_datasets=None)\n"
        "from hicarn_jax import cli\n"
        "from hicarn_jax.inference import adaptation\n"
        "adaptation._STEPS, adaptation._ROWS, adaptation._BLENDS = (40, 40), 48, (1.0,)\n"
        "sys.exit(cli.main())"
    )
    words = ["enhance", source, tmp_path / "tuned.cool", "--adapt", "--uncertainty"]
    done = subprocess.run([sys.executable, "-c", program, *words], capture_output=True, text=True)
    assert "Adapted to this map" in done.stdout, done.stderr
    record = hicarn_jax.open_map(tmp_path / "tuned.cool").enhancement.adaptation
    assert record.deviance_after < record.deviance_before
    plain, tuned = (
        np.sum((np.sqrt(rates) - np.sqrt(truth))[np.triu(np.tril(truth > 0, 199), 2)] ** 2)
        for rates in (enhance(source), load_cool(tmp_path / "tuned.cool"))
    )
    assert tuned < 0.95 * plain


@pytest.mark.slow
def test_weights_that_got_worse_are_dropped(small, enhance, tmp_path, monkeypatch):
    def spoiled(base, *_):
        rng = np.random.default_rng(0)
        return jax.tree.map(lambda old: old + rng.normal(0, 0.05, old.shape), base.params)

    monkeypatch.setattr(adaptation, "_tuned", spoiled)
    np.testing.assert_array_equal(enhance(small.path), enhance(small.path, adapt=True))
    record = hicarn_jax.open_map(tmp_path / "out.cool").enhancement.adaptation
    assert not record.kept
    assert record.deviance_after > record.deviance_before


def test_duplicated_reads_are_not_learned_from(enhance, tmp_path):
    counts = reads(true_rates(400, depth=2))
    twice = np.triu(np.random.default_rng(0).binomial(counts, 0.3))
    source = save_cool(tmp_path / "in.cool", counts + twice, {"chr1": 4_000_000})
    np.testing.assert_array_equal(enhance(source), enhance(source, adapt=True))
    record = hicarn_jax.open_map(tmp_path / "out.cool").enhancement.adaptation
    assert (record.kept, "independent reads" in record.reason) == (False, True)


def test_the_papers_models_cannot_adapt(hicarn, small, tmp_path):
    status, _, error = hicarn("enhance", small.path, "out.cool", "--adapt", "--model=hicarn1")
    assert (status, "needs deep data" in error, list(tmp_path.iterdir())) == (1, True, [])

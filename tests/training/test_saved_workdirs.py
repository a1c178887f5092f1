"""Workdirs as the release of each format saved them, stopped at step 4 of 8.

expected.json has what that release made of them: an enhanced row, and the end of the run.
"""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest

import hicarn_jax
from hicarn_jax.training.checkpoint import FORMAT_VERSION
from tests.maps import save_cool

SAVED = Path(__file__).parent / "saved"
BINS = np.arange(300)
COUNTS = 200 // (1 + abs(BINS[:, None] - BINS)) + BINS[:, None] * BINS % 3

pytestmark = [pytest.mark.slow, pytest.mark.parametrize("version", range(1, FORMAT_VERSION + 1))]


def expected(version):
    return json.loads((SAVED / str(version) / "expected.json").read_text())


def test_it_enhances_as_it_did(version, monkeypatch):
    # These made-up counts do not scatter as reads do, which those releases did not look at.
    monkeypatch.setattr("hicarn_jax.inference.enhance_matrix.measure_scatter", lambda _: 1)
    rates = hicarn_jax.enhance_array(COUNTS[:60, :60], model=SAVED / str(version))
    np.testing.assert_allclose(rates[20], expected(version)["row"], 1e-3)


def test_its_run_resumes_and_ends_as_it_would_have(version, tmp_path):
    workdir = shutil.copytree(SAVED / str(version), tmp_path / "run")
    save_cool(tmp_path / "sim.cool", COUNTS, {"chr1": 3_000_000})
    saved = hicarn_jax.load_checkpoint(workdir / "last")
    config = saved.config
    config.data_dir = str(tmp_path)
    # As a user's config has them, even if it was written before these fields were.
    for field in ("error_channels", "fine_diagonals", "sees_bin_size"):
        config.model[field] = hicarn_jax.default_config().model[field]
    hicarn_jax.train_and_evaluate(config, workdir)
    last, end = hicarn_jax.load_checkpoint(workdir / "last"), expected(version)
    assert (saved.description.step, last.description.step) == (4, end["last_step"])
    assert last.params["entry"]["bias"] == pytest.approx(end["entry_bias"], abs=5e-4)
    assert saved.params["entry"]["bias"] != pytest.approx(end["entry_bias"], abs=5e-4)

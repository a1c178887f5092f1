"""Workdirs as each earlier format saved them. They were trained on simulated maps."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest

import hicarn_jax
from hicarn_jax.training.checkpoint import FORMAT_VERSION

SAVED = Path(__file__).parent / "saved"

pytestmark = [pytest.mark.slow, pytest.mark.parametrize("version", range(1, FORMAT_VERSION))]


def test_it_enhances_as_it_did(version):
    workdir, bins = SAVED / str(version), np.arange(60)
    counts = 200 // (1 + abs(bins[:, None] - bins)) + bins[:, None] * bins % 3
    expected = json.loads((workdir / "expected.json").read_text())
    np.testing.assert_allclose(hicarn_jax.enhance_array(counts, model=workdir)[20], expected, 1e-3)


def test_its_run_resumes(version, tmp_path):
    workdir = shutil.copytree(SAVED / str(version), tmp_path / "run")
    hicarn_jax.simulate(tmp_path / "sim.cool", megabases=(4,), depth=40, rates=False)
    saved = hicarn_jax.load_checkpoint(workdir)
    config = saved.config
    config.data_dir = str(tmp_path)
    # As the user's config has it, which was written before this field was.
    config.model.error_channels = hicarn_jax.default_config().model.error_channels
    assert hicarn_jax.train_and_evaluate(config, workdir) == saved.description

"""The shipped checkpoints: what they say of themselves, and what they score."""

import dataclasses
import json
import runpy
import shutil

import jax
import numpy as np
import pandas as pd
import pytest

import hicarn_jax
from hicarn_jax.common.config_flag import load_config
from hicarn_jax.config import METHODS
from hicarn_jax.methods import build_method
from hicarn_jax.methods.devices import stack
from hicarn_jax.training.checkpoint import PRETRAINED, Description, newest_step, save_checkpoint
from hicarn_jax.training.data import validation_examples
from hicarn_jax.training.numpy_data import NumpyData
from hicarn_jax.training.pieces import split_pieces, split_records
from hicarn_jax.training.workdir import stored_settings


@pytest.mark.parametrize("name", METHODS)
def test_the_shipped_weights_record_the_settings_of_their_last_stage(name, pytestconfig):
    config = load_config(f"{pytestconfig.rootpath}/configs/shipped.py:{name}")
    config.data.loader = "numpy"
    assert hicarn_jax.load_checkpoint(name).description.config == stored_settings(config)


@pytest.mark.slow
def test_the_recipe_still_gives_the_default_model_its_recorded_score(data_dir, pytestconfig):
    """Equal settings are not enough: this fails when the examples or the loss change."""
    config = load_config(f"{pytestconfig.rootpath}/configs/shipped.py")
    config.data_dir = str(data_dir)
    method, shipped = build_method(config), hicarn_jax.load_checkpoint("multiscale")
    records = list(split_records(method, split_pieces(config)["validation"], "validation"))
    score = jax.jit(
        lambda batch: method.metrics({"network": shipped.params}, {}, {}, batch, train=False)[0]
    )
    examples = validation_examples(method, NumpyData(method, records, records))
    deviances = [score(stack([example]))["deviance"] for example in examples]
    assert np.mean(deviances) == pytest.approx(shipped.description.validation["deviance"], 1e-3)


def test_a_step_that_orbax_skips_is_an_error(tmp_path):
    description, params = Description({}, (1, 2), (), step=5), {"a": np.ones(2)}
    save_checkpoint(tmp_path, description, params)
    with pytest.raises(hicarn_jax.InputError, match="step 3 was not saved"):
        save_checkpoint(tmp_path, dataclasses.replace(description, step=3), params)


def test_the_default_model_is_under_5_mb():
    assert sum(file.stat().st_size for file in (PRETRAINED / "multiscale").rglob("*")) < 5e6


def test_a_missing_newer_or_damaged_model_gets_a_clear_error(tmp_path, capfd):
    with pytest.raises(hicarn_jax.InputError, match="hicarn1, hicarn2, multiscale"):
        hicarn_jax.load_checkpoint(tmp_path)
    step = shutil.copytree(newest_step(PRETRAINED / "multiscale"), tmp_path / "7")
    shutil.rmtree(step / "params" / "ocdbt.process_0")
    for _ in range(5):  # reads that outlive the error are a race
        with pytest.raises(hicarn_jax.InputError, match="cannot be read"):
            hicarn_jax.load_checkpoint(tmp_path)
    assert not capfd.readouterr().err
    (step / "description" / "metadata").write_text(json.dumps({"format_version": 99}))
    with pytest.raises(hicarn_jax.InputError, match="newer"):
        hicarn_jax.load_checkpoint(tmp_path)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("model", "least_psnr"),
    [("multiscale", {16: 34.4, 64: 32.4}), ("hicarn1", {16: 31}), ("hicarn2", {16: 31})],
)
def test_scores_on_the_real_test_maps(model, least_psnr, data_dir, enhancer, tmp_path):
    score_files = runpy.run_path(str(data_dir.parent / "tools" / "score.py"))["score_files"]
    maps, out = data_dir / "hic" / "test", tmp_path / "out.cool"
    if model != "multiscale":
        # The paper's tiles score a little lower than overlapping ones, and take half the time.
        enhancer = hicarn_jax.Enhancer(model, paper_tiles=True)
    smoother = pd.read_csv(maps / "peers.tsv", sep="\t").query("method == 'smoother'")
    if model != "multiscale":  # on the two small maps alone, as they are slow
        smoother = smoother[smoother["map"].str.startswith("GM12878")]
    for ratio, least in least_psnr.items():
        peers, rows = smoother[smoother.ratio == ratio], []
        for name in peers["map"]:
            shallow = maps / f"{name}.down{ratio}.cool"
            hicarn_jax.enhance(shallow, out, model=enhancer, progress=False)
            rows.append(score_files(str(maps / f"{name}.deep.cool"), str(shallow), str(out)))
        scores = pd.DataFrame(rows)
        assert scores.psnr.mean() >= least
        if model == "multiscale":
            assert (scores.deviance < peers.deviance.to_numpy()).all()
            assert 0.9 <= scores.peak_ratio.mean() <= 1.05
            assert scores.peak_ratio.max() <= 1.08

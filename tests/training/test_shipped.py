"""The shipped checkpoints: what they say of themselves, and what they score."""

import json
import runpy
import shutil

import pandas as pd
import pytest

import hicarn_jax
from hicarn_jax.common.config_flag import load_config
from hicarn_jax.config import METHODS
from hicarn_jax.training.checkpoint import PRETRAINED, newest_step
from hicarn_jax.training.workdir import stored_settings


@pytest.mark.parametrize("name", METHODS)
def test_the_shipped_config_is_the_recipe_of_the_shipped_weights(name, pytestconfig):
    config = load_config(f"{pytestconfig.rootpath}/configs/shipped.py:{name}")
    config.data.loader = "numpy"
    assert hicarn_jax.load_checkpoint(name).description.config == stored_settings(config)


def test_the_default_model_is_under_5_mb():
    assert sum(file.stat().st_size for file in (PRETRAINED / "multiscale").rglob("*")) < 5e6


def test_a_missing_newer_or_damaged_model_gets_a_clear_error(tmp_path):
    with pytest.raises(hicarn_jax.InputError, match="hicarn1, hicarn2, multiscale"):
        hicarn_jax.load_checkpoint(tmp_path)
    step = shutil.copytree(newest_step(PRETRAINED / "multiscale"), tmp_path / "7")
    shutil.rmtree(step / "params" / "ocdbt.process_0")
    with pytest.raises(hicarn_jax.InputError, match="cannot be read"):
        hicarn_jax.load_checkpoint(tmp_path)
    (step / "description" / "metadata").write_text(json.dumps({"format_version": 99}))
    with pytest.raises(hicarn_jax.InputError, match="newer"):
        hicarn_jax.load_checkpoint(tmp_path)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("model", "least_psnr"),
    [("multiscale", {16: 34.1, 100: 30.9}), ("hicarn1", {16: 32.5}), ("hicarn2", {16: 32.5})],
)
def test_scores_on_the_real_test_maps(model, least_psnr, data_dir, tmp_path):
    score_files = runpy.run_path(str(data_dir.parent / "tools" / "score.py"))["score_files"]
    maps, out = data_dir / "hic" / "test", tmp_path / "out.cool"
    # The paper's tiles score a little lower than overlapping ones, and take half the time.
    enhancer = hicarn_jax.Enhancer(model, paper_tiles=model != "multiscale")
    smoother = pd.read_csv(maps / "peers.tsv", sep="\t").query("method == 'smoother'")
    for ratio, least in least_psnr.items():
        psnr = []
        for peer in smoother[smoother.ratio == ratio].itertuples():
            shallow = maps / f"{peer.map}.down{ratio}.cool"
            hicarn_jax.enhance(shallow, out, model=enhancer, progress=False)
            scores = score_files(str(maps / f"{peer.map}.deep.cool"), str(shallow), str(out))
            psnr.append(scores["psnr"])
            assert model != "multiscale" or scores["deviance"] < peer.deviance
        assert sum(psnr) / 4 >= least

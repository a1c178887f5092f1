import os

import numpy as np
import pytest

import hicarn_jax
from hicarn_jax.models.generator import Generator

torch = pytest.importorskip("torch")


@pytest.fixture
def published(data_dir):
    return data_dir / "oracles" / "hicarn_8_channels.pytorch"


def test_imported_generator_gives_the_authors_output(published, tmp_path):
    hicarn_jax.import_weights(published, tmp_path / "model", ratio=32)
    checkpoint = hicarn_jax.load_checkpoint(tmp_path / "model")
    config = checkpoint.config
    assert (config.model.channels, config.model.blocks, config.data.ratio) == (8, 5, 32)
    tiles = np.load(published.with_name("hicarn_tiles.npz"))
    ours = Generator(8, 5).apply({"params": checkpoint.params}, tiles["low"].transpose(0, 2, 3, 1))
    np.testing.assert_allclose(ours[..., 0], tiles["generator_output"][:, 0], atol=1e-5)

    with pytest.raises(hicarn_jax.InputError, match="already holds a model"):
        hicarn_jax.import_weights(published, tmp_path / "model")


def test_blocks_are_counted_from_the_file(published, tmp_path):
    state = torch.load(published, weights_only=True)
    fewer = {f"module.{k}": v for k, v in state.items() if not k.startswith(("cb5", "cv5"))}
    torch.save(fewer, tmp_path / "four.pytorch")
    description = hicarn_jax.import_weights(tmp_path / "four.pytorch", tmp_path / "model")
    assert description.config["model"]["blocks"] == 4


class Payload:
    def __init__(self, path):
        self.path = str(path)

    def __reduce__(self):
        return os.mkdir, (self.path,)


def test_other_files_are_refused_and_no_code_in_them_runs(tmp_path):
    torch.save({"entry.weight": Payload(tmp_path / "ran")}, tmp_path / "code")
    torch.save({"features.0.weight": torch.zeros(3)}, tmp_path / "other")
    (tmp_path / "text").write_text("hello")
    (tmp_path / "short").write_bytes((tmp_path / "other").read_bytes()[:200])
    for name in ("code", "other", "text", "short", "missing"):
        with pytest.raises(hicarn_jax.InputError, match=name):
            hicarn_jax.import_weights(tmp_path / name, tmp_path / "model")
    assert sorted(os.listdir(tmp_path)) == ["code", "other", "short", "text"]

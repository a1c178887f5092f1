"""The paper's networks and losses, against values from the authors' code."""

import json

import jax
import jax.numpy as jnp
import numpy as np
import pytest

from hicarn_jax import InputError, default_config
from hicarn_jax.methods import build_method
from hicarn_jax.methods.hicarn import losses
from hicarn_jax.methods.hicarn.method import paper_schedule
from hicarn_jax.methods.hicarn.vgg_weights import load_vgg_weights
from hicarn_jax.models.discriminator import Discriminator
from hicarn_jax.models.generator import Generator

TILES = jnp.zeros((1, 40, 40, 1))


@pytest.fixture(scope="module")
def oracle(data_dir):
    tiles = np.load(data_dir / "oracles" / "hicarn_tiles.npz")
    values = json.loads((data_dir / "oracles" / "hicarn_values.json").read_text())
    return {**{name: tiles[name].transpose(0, 2, 3, 1) for name in tiles}, **values}


def count_parameters(module, **options):
    shapes = jax.eval_shape(lambda: module.init(jax.random.key(0), TILES, **options))
    return sum(leaf.size for leaf in jax.tree.leaves(shapes["params"]))


def test_parameter_counts_are_the_published_ones():
    assert count_parameters(Generator()) == 1_376_577
    assert count_parameters(Discriminator(), train=False) == 5_294_657


def test_the_generator_against_the_papers_equations():
    def conv(x, layer):
        kernel = layer["kernel"].reshape(-1, *layer["kernel"].shape[-2:])
        if len(kernel) == 1:
            return x @ kernel[0] + layer["bias"]
        padded = np.pad(x, ((1, 1), (1, 1), (0, 0)))
        shifts = (padded[row : row + 6, column : column + 6] for row, column in np.ndindex(3, 3))
        return sum(map(np.matmul, shifts, kernel)) + layer["bias"]

    def residual(x, unit):
        return np.maximum(conv(np.maximum(conv(x, unit["conv1"]), 0), unit["conv2"]) + x, 0)

    def cascade(x, layers, unit, length):
        joined = x
        for n in range(length):
            joined = np.concatenate([joined, unit(x, layers[f"unit{n}"])], axis=-1)
            x = conv(joined, layers[f"merge{n}"])
        return x

    rng, network = np.random.default_rng(0), Generator(channels=3, blocks=2)
    shapes = jax.eval_shape(lambda: network.init(jax.random.key(0), TILES))["params"]
    params = jax.tree.map(lambda leaf: rng.normal(0, 0.3, leaf.shape).astype("f"), shapes)
    tile = rng.random((6, 6, 1), np.float32)
    body = cascade(
        conv(tile, params["entry"]), params["body"], lambda *one: cascade(*one, residual, 3), 2
    )
    ours = jax.jit(network.apply)({"params": params}, tile[None])[0]
    np.testing.assert_allclose(ours, conv(body, params["exit"]), atol=1e-4)
    assert ours.std() > 0.01


@pytest.mark.parametrize("blocks", [7, 10])
def test_each_further_block_adds_its_own_weights_and_a_wider_merge(blocks):
    block = 6 * (9 * 64 * 64 + 64) + sum(n * 64 * 64 + 64 for n in (2, 3, 4))
    added = sum(block + (n + 1) * 64 * 64 + 64 for n in range(6, blocks + 1))
    assert count_parameters(Generator(blocks=blocks)) == 1_376_577 + added


def test_mse_total_variation_and_ssim_match_the_authors(oracle):
    low, high = oracle["low"], oracle["high"]
    ours = {
        "mse_low_high": losses.mean_squared_error(low, high),
        "total_variation_low": losses.total_variation(low),
        "ssim_low_high": losses.ssim(low, high),
    }
    for name, values in ours.items():
        assert float(values.mean()) == pytest.approx(oracle[name], rel=1e-4), name


@pytest.mark.slow
def test_whole_loss_matches_the_authors_with_real_vgg_weights(oracle, monkeypatch):
    method = build_method(default_config("hicarn1"))
    monkeypatch.setattr(method, "_generate", lambda params, batch: batch["low"])
    batch = {name: oracle[name] for name in ("low", "high")}
    terms, _ = method.metrics({"network": {}}, {}, method.constants(), batch, train=True)
    assert float(terms["perceptual"].mean()) == pytest.approx(
        oracle["vgg16_loss_low_high"], rel=1e-4
    )
    whole = (
        oracle["mse_low_high"]
        + 1e-3 * oracle["vgg16_loss_low_high"]
        + 2e-8 * oracle["total_variation_low"]
    )
    assert float(terms["loss"].mean()) == pytest.approx(whole, rel=1e-5)


def test_without_vgg_weights_the_error_says_what_to_do(tmp_path, monkeypatch):
    def offline(*_):
        raise ConnectionError

    monkeypatch.setattr("huggingface_hub.hf_hub_download", offline)
    (tmp_path / "junk").write_text("not weights")
    for path in (None, tmp_path / "missing", tmp_path / "junk"):
        with pytest.raises(InputError, match=r"vgg16\.tv_in1k.*perceptual=0"):
            load_vgg_weights(path)


@pytest.mark.parametrize(("epoch", "rate"), [(0, 1e-3), (29, 1e-3), (30, 1e-4), (60, 1e-5)])
def test_learning_rate_falls_tenfold_every_30_epochs(epoch, rate):
    train = default_config("hicarn1").train
    schedule = paper_schedule(train.learning_rate, 7, train.decay_every)
    assert [schedule(7 * epoch), schedule(7 * epoch + 6)] == pytest.approx([rate, rate], rel=1e-5)


@pytest.mark.slow
def test_each_player_feels_only_its_own_loss():
    rng = np.random.default_rng(0)
    batch = dict(zip(("low", "high"), rng.random((2, 1, 3, 40, 40, 1), np.float32), strict=True))
    batch["present"] = np.ones((1, 3), np.float32)

    def method_with(adversarial):
        config = default_config("hicarn2")
        config.model.update(channels=4, blocks=1, discriminator_channels=2)
        config.loss.update(perceptual=0.0, adversarial=adversarial, adversarial_limit=0.0)
        return build_method(config)

    key, tiles = jax.random.key(0, impl="rbg"), {k: v[0] for k, v in batch.items()}
    params, stats = jax.jit(method_with(0.0).init)(key, tiles)

    def gradients(adversarial):
        method = method_with(adversarial)

        def loss(params, batch):
            return method.metrics(params, stats, {}, batch, train=True)[0]["loss"].mean()

        tree = jax.pmap(jax.grad(loss), "devices", in_axes=(None, 0))(params, batch)
        return {
            k: np.concatenate([np.ravel(x) for x in jax.tree.leaves(v)]) for k, v in tree.items()
        }

    without, weak, strong = (gradients(weight) for weight in (0.0, 1e-3, 1.0))
    pull = strong["network"] - without["network"]
    assert np.abs(pull).max() > 1e-4
    np.testing.assert_allclose(weak["network"] - without["network"], 1e-3 * pull, atol=2e-6)
    np.testing.assert_allclose(strong["discriminator"], without["discriminator"], atol=1e-5)


def test_a_limited_pull_keeps_its_value_and_its_direction():
    tiles = jnp.arange(1.0, 9).reshape(2, 2, 2, 1)

    def score(tiles):
        return (tiles**2).sum(axis=(1, 2, 3)) / 2  # whose gradient is the tile

    def total(tiles):
        return losses.with_limited_pull(score, tiles, jnp.ones(2), jnp.array([100.0, 2.0])).sum()

    value, pulls = jax.jit(jax.value_and_grad(total))(tiles)
    assert value == score(tiles).sum()
    np.testing.assert_allclose(pulls, [tiles[0], 2 * tiles[1] / np.linalg.norm(tiles[1])], 1e-5)

import jax
import numpy as np
import pytest
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

import hicarn_jax
from hicarn_jax.methods import build_method
from hicarn_jax.methods.devices import stack
from hicarn_jax.training.checkpoint import newest_step, read_description
from hicarn_jax.training.data import validation_examples
from hicarn_jax.training.loaders import load_data
from hicarn_jax.training.numpy_data import NumpyData

pytestmark = pytest.mark.slow


def logged(workdir, tag):
    events = EventAccumulator(str(workdir / "logs"))
    events.Reload()
    return {event.step: event.value for event in events.Scalars(tag)}


@pytest.mark.parametrize(
    ("method", "epochs", "loss", "score", "pick"),
    [
        ("multiscale", 80, "loss", "loss", min),
        ("hicarn1", 4, "loss", "ssim", max),
        ("hicarn2", 4, "generator_loss", "ssim", max),
    ],
)
def test_loss_falls_and_the_best_checkpoint_enhances(
    method, epochs, loss, score, pick, tiny_config, maps, tmp_path
):
    loader = "tfds" if method == "hicarn1" else "numpy"
    config = tiny_config(
        method, train__epochs=epochs, train__validate_every=-(-epochs // 10), data__loader=loader
    )
    if method == "multiscale":
        config.train.muon, config.model.bin_channels, config.data.artefacts = True, 24, 0.1
    best = hicarn_jax.train_and_evaluate(config, tmp_path)
    losses = list(logged(tmp_path, f"validation/{loss}").values())
    assert losses[-1] < 0.97 * losses[0]
    scores = logged(tmp_path, f"validation/{score}")
    assert best.step == pick(scores, key=scores.get)
    assert read_description(newest_step(tmp_path / "last")).step == max(scores)

    record = hicarn_jax.enhance(
        maps / "sim.cool", tmp_path / "out.cool", model=tmp_path, chroms="3"
    )
    assert record.model.startswith(method)
    config.data.train = config.data.validation = (str(tmp_path / "out.cool"),)
    with pytest.raises(hicarn_jax.InputError, match="already enhanced"):
        hicarn_jax.train_and_evaluate(config, tmp_path / "again")


def test_validation_counts_each_example_once_and_changes_are_refused(tiny_config, tmp_path):
    config = tiny_config("hicarn1", train__epochs=1, train__batch_size=4)
    best = hicarn_jax.train_and_evaluate(config, tmp_path)
    method, params = build_method(config), hicarn_jax.load_checkpoint(tmp_path).params
    examples = stack(validation_examples(method, load_data(method, tmp_path)))
    assert len(examples["low"]) % 4
    errors = (method.network.apply({"params": params}, examples["low"]) - examples["high"]) ** 2
    assert best.validation["mse"] == pytest.approx(float(errors.mean()), rel=1e-5)

    config.train.learning_rate, config.seed, config.data.workers = 0.5, 3, 2
    with pytest.raises(hicarn_jax.InputError, match=r"seed \(0, now 3\).*learning_rate") as error:
        hicarn_jax.train_and_evaluate(config, tmp_path)
    assert "workers" not in str(error.value)


def test_a_loss_that_is_not_finite_leaves_the_last_good_checkpoint(tiny_config, tmp_path):
    class Poisoned(NumpyData):
        def batch(self, share, step):
            batch = super().batch(share, step)
            batch["low"] *= np.nan if step == epoch + 2 else 1
            return batch

    config = tiny_config("hicarn1")
    data = Poisoned.of(build_method(config))
    epoch = -(-len(data.draws) // config.train.batch_size)
    with pytest.raises(hicarn_jax.InputError, match="not finite"):
        hicarn_jax.train_and_evaluate(config, tmp_path, data)
    last = hicarn_jax.load_checkpoint(tmp_path / "last")
    assert last.description.step == epoch
    assert all(np.isfinite(leaf).all() for leaf in jax.tree.leaves(last.params))


def test_start_from_needs_the_same_architecture(tiny_config, tmp_path):
    with pytest.raises(hicarn_jax.InputError, match="another architecture"):
        hicarn_jax.train_and_evaluate(tiny_config("hicarn2", train__start_from="hicarn1"), tmp_path)


def test_a_start_from_an_earlier_format_keeps_its_layers(pytestconfig, tmp_path, monkeypatch):
    earlier = pytestconfig.rootpath / "tests" / "training" / "saved" / "2"
    config = hicarn_jax.default_config()
    config.model.update(bin_channels=2, blocks=(1, 0, 0), channels=(2, 2, 2), near_blocks=0)
    config.train.start_from = str(earlier)
    monkeypatch.setattr("hicarn_jax.training.loop.train", lambda method, *_, **__: method.network)
    network = hicarn_jax.train_and_evaluate(config, tmp_path)
    assert network == build_method(hicarn_jax.load_checkpoint(earlier).config).network


def test_the_train_step_is_compiled_once(tiny_config, tmp_path, caplog):
    with jax.log_compiles():
        hicarn_jax.train_and_evaluate(tiny_config("hicarn1", train__epochs=1), tmp_path)
    compiled = [line for line in caplog.messages if line.startswith("Compiling")]
    # Only the two steps take a batch of seven tiles.
    assert sum("7,40,40,1]" in line for line in compiled) == 2

import pytest

import hicarn_jax

TINY = {
    "multiscale": {
        "model.channels": (8, 8, 8),
        "model.blocks": (1, 0, 0),
        "model.near_blocks": 0,
        "model.bin_channels": 4,
        "data.rows": 16,
        "data.coarsen": (),
        "train.batch_size": 3,
        "train.learning_rate": 0.003,
    },
    "hicarn1": {
        "model.channels": 4,
        "model.blocks": 1,
        "loss.perceptual": 0.0,
        "train.batch_size": 7,
        "train.learning_rate": 0.003,
    },
}
TINY["hicarn2"] = {**TINY["hicarn1"], "model.discriminator_channels": 2}


@pytest.fixture(scope="session")
def maps(tmp_path_factory):
    folder = tmp_path_factory.mktemp("maps")
    hicarn_jax.simulate(folder / "sim.cool", megabases=(4, 3, 1.3), depth=40, rates=False)
    return folder


@pytest.fixture(scope="session")
def tiny_config(maps):
    """A config that trains in seconds. Keywords are fields, with `__` for the dot."""

    def make(method, **changes):
        config = hicarn_jax.default_config(method)
        config.data_dir = str(maps)
        config.data.update(train=("sim.cool",), validation=("sim.cool@chr3",), loader="numpy")
        config.train.update(epochs=2, validate_every=1)
        config.update_from_flattened_dict(TINY[method])
        config.update_from_flattened_dict({k.replace("__", "."): v for k, v in changes.items()})
        return config

    return make

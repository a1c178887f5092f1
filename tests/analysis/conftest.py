import types

import pytest

import hicarn_jax


@pytest.fixture(scope="session")
def simulated(tmp_path_factory):
    """Two chromosomes, deep and thinned to a quarter, with the true domains and loops."""
    folder = tmp_path_factory.mktemp("simulated")
    files = hicarn_jax.simulate(folder / "deep.cool", megabases=(8, 4), depth=60, seed=5)
    hicarn_jax.downsample(files.counts, folder / "shallow.cool", ratio=4)
    return types.SimpleNamespace(**vars(files), deep=files.counts, shallow=folder / "shallow.cool")


@pytest.fixture(scope="session")
def enhanced(simulated, enhancer):
    path = simulated.deep.with_name("enhanced.cool")
    hicarn_jax.enhance(simulated.shallow, path, model=enhancer, progress=False)
    return path

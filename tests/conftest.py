import importlib.metadata
import logging
import os
import types
from pathlib import Path

import pytest

import hicarn_jax
from hicarn_jax.common.verbs import dispatch

# The tests' programs are small, and optimising them takes far longer than running them.
_FLAGS = "--xla_backend_optimization_level=0"
if importlib.metadata.version("jaxlib").startswith("0.10."):  # XLA aborts at a flag that it lacks
    _FLAGS += " --xla_cpu_use_fusion_emitters=false"
os.environ.setdefault("XLA_FLAGS", _FLAGS)


@pytest.fixture(scope="session")
def data_dir():
    """The folder of real data."""
    if not os.environ.get("HICARN_DATA"):
        pytest.skip("HICARN_DATA does not name the folder of real data")
    return Path(os.environ["HICARN_DATA"])


@pytest.fixture(scope="session")
def enhancer():
    return hicarn_jax.Enhancer()


@pytest.fixture
def hicarn(capsys, tmp_path, monkeypatch):
    """Runs a command in an empty folder, and gives its status, output and errors."""
    monkeypatch.chdir(tmp_path)
    # A command logs to this test's stderr, which is closed afterwards.
    for name in ("handlers", "propagate"):
        logger = logging.getLogger("hicarn_jax")
        monkeypatch.setattr(logger, name, getattr(logger, name))

    def run(*words):
        status = dispatch("hicarn", "hicarn_jax.cli", [str(word) for word in words])
        return status, *capsys.readouterr()

    return run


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

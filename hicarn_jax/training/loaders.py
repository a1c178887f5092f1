"""Picks the loader that a config names. TensorFlow is imported only for its own."""

from pathlib import Path

from hicarn_jax.common.errors import InputError
from hicarn_jax.methods.base import Method
from hicarn_jax.training.data import Data
from hicarn_jax.training.numpy_data import NumpyData


def load_data(method: Method, workdir: Path) -> Data:
    loader = method.config.data.loader
    if loader == "numpy":
        return NumpyData.of(method)
    if loader != "tfds":
        raise InputError(f"data.loader is tfds or numpy, not {loader!r}.")
    try:
        from hicarn_jax.training.tf_data import TfData
    except ModuleNotFoundError as error:
        raise InputError(
            f'training needs {error.name}. In the project\'s folder, run `pip install ".[train]"`.'
        ) from error
    return TfData(method, Path(method.config.data.cache_dir or workdir / "datasets").expanduser())

"""Turns a generator saved by the HiCARN authors' code into one of our checkpoints."""

import pickle
from pathlib import Path
from typing import Any

import numpy as np

from hicarn_jax.common.errors import InputError, listing
from hicarn_jax.common.output import PathLike, atomic_folder
from hicarn_jax.config import default_config
from hicarn_jax.methods.hicarn.method import published_depths
from hicarn_jax.models.generator import RESIDUALS_PER_BLOCK
from hicarn_jax.training.checkpoint import Description, newest_step, save_checkpoint


def import_weights(source: PathLike, folder: PathLike, *, ratio: int = 16) -> Description:
    """Converts the authors' generator, of HiCARN-1 or HiCARN-2, to a `hicarn1` checkpoint.

    Args:
        source: A PyTorch state dict.
        folder: A new folder, to name as `model=`.
        ratio: The thinning that the weights were trained at.

    Returns:
        The checkpoint's description.
    """
    if ratio < 1:
        raise InputError(f"the ratio is 1 or more, not {ratio}.")
    target = Path(folder).expanduser()
    if newest_step(target) or newest_step(target / "best"):
        raise InputError(f"{target} already holds a model. Name a new folder.")
    with atomic_folder(target) as scratch:
        params = _Converter(_read_state(Path(source).expanduser()), source).generator()
        config = default_config("hicarn1")
        config.model.channels = len(params["entry"]["bias"])
        config.model.blocks = len(params["body"]) // 2
        config.data.ratio = ratio
        origin = f"imported from {Path(source).name}"
        description = Description(config.to_dict(), published_depths(ratio), (origin,))
        save_checkpoint(scratch, description, params)
    return description


def _read_state(path: Path) -> dict[str, np.ndarray]:
    if not path.is_file():
        raise InputError(f"no file {path}.")
    try:
        import torch
    except ModuleNotFoundError as error:
        raise InputError(
            'importing needs PyTorch. In the project\'s folder, run `pip install ".[torch]"`.'
        ) from error
    try:
        state = torch.load(path, map_location="cpu", weights_only=True)
        # DataParallel adds the prefix.
        return {
            name.removeprefix("module."): value.float().numpy() for name, value in state.items()
        }
    except (
        pickle.UnpicklingError,
        RuntimeError,
        EOFError,
        AttributeError,
        LookupError,
        OSError,
    ) as error:
        raise InputError(
            f"{path} is not a whole PyTorch state dict of plain tensors. Save one with "
            "`torch.save(model.state_dict(), FILE)`."
        ) from error


class _Converter:
    """Uses up every tensor, so that a file of some other network cannot half load."""

    def __init__(self, state: dict[str, np.ndarray], source: PathLike) -> None:
        self._state, self._source = state, source
        self._channels = len(state.get("entry.bias", ()))

    def generator(self) -> dict[str, Any]:
        blocks = sum(f"cv{number}.weight" in self._state for number in range(len(self._state)))
        body = {}
        for index in range(max(blocks, 1)):
            body[f"unit{index}"] = self._block(f"cb{index + 1}")
            body[f"merge{index}"] = self._merge(f"cv{index + 1}", index)
        params = {
            "entry": self._layer("entry", (self._channels, 1, 3, 3)),
            "body": body,
            "exit": self._layer("exit", (1, self._channels, 3, 3)),
        }
        if self._state:
            raise self._refusal(f"it also has {listing(self._state, 3)}")
        return params

    def _block(self, name: str) -> dict[str, Any]:
        block: dict[str, Any] = {}
        shape = (self._channels, self._channels, 3, 3)
        for index in range(RESIDUALS_PER_BLOCK):
            block[f"unit{index}"] = {
                conv: self._layer(f"{name}.r{index + 1}.{conv}", shape)
                for conv in ("conv1", "conv2")
            }
            block[f"merge{index}"] = self._merge(f"{name}.c{index + 1}.conv", index)
        return block

    def _merge(self, name: str, index: int) -> dict[str, np.ndarray]:
        layer = self._layer(name, (self._channels, (index + 2) * self._channels, 1, 1))
        return {**layer, "kernel": layer["kernel"][0, 0]}

    def _layer(self, name: str, shape: tuple[int, ...]) -> dict[str, np.ndarray]:
        weight, bias = (self._state.pop(f"{name}.{part}", None) for part in ("weight", "bias"))
        if weight is None or bias is None or (weight.shape, bias.shape) != (shape, shape[:1]):
            raise self._refusal(f"its layer {name} is missing or has another shape")
        return {"kernel": np.ascontiguousarray(weight.transpose(2, 3, 1, 0)), "bias": bias}

    def _refusal(self, reason: str) -> InputError:
        return InputError(f"{self._source} is not a HiCARN generator: {reason}.")

"""The one checkpoint format: Orbax arrays beside a description of the model."""

import dataclasses
import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import jax
import numpy as np
import orbax.checkpoint as ocp
from ml_collections import ConfigDict

from hicarn_jax.common.errors import InputError
from hicarn_jax.common.output import PathLike
from hicarn_jax.config import completed

FORMAT_VERSION = 3
# The fields that each format added to a multiscale model, as earlier formats had them.
ADDED_FIELDS: dict[int, dict[str, Any]] = {
    2: {"error_channels": 0},
    3: {"fine_diagonals": 0, "sees_bin_size": False},
}
PRETRAINED = Path(__file__).parent.parent / "pretrained"

# Orbax saves a JSON item as <item>/metadata.
_DESCRIPTION = Path("description", "metadata")


@dataclasses.dataclass(frozen=True)
class Description:
    config: dict[str, Any]  # with the method, its architecture and its resolution
    depth_range: tuple[float, float]  # of inputs: the mean count at a separation of 10 bins
    trained_on: tuple[str, ...]
    step: int = 0
    validation: dict[str, float] = dataclasses.field(default_factory=dict)
    format_version: int = FORMAT_VERSION


@dataclasses.dataclass(frozen=True)
class Checkpoint:
    """A model that is ready to enhance with."""

    name: str
    description: Description
    params: Any

    @property
    def config(self) -> ConfigDict:
        return completed(self.description.config)


def save_checkpoint(folder: Path, description: Description, params: Any, state: Any = None) -> None:
    """Adds `folder/<step>` atomically, then removes the older ones. `state` is for resuming."""
    items = {
        "description": ocp.args.JsonSave(dataclasses.asdict(description)),
        "params": ocp.args.StandardSave(params),
    }
    if state is not None:
        items["state"] = ocp.args.StandardSave(state)
    options = ocp.CheckpointManagerOptions(
        max_to_keep=1, enable_async_checkpointing=False, cleanup_tmp_directories=True
    )
    with ocp.CheckpointManager(folder.absolute(), options=options) as manager:
        saved = manager.save(description.step, args=ocp.args.Composite(**items))
    if not saved:
        raise InputError(
            f"step {description.step} was not saved, as {folder} already holds step "
            f"{manager.latest_step()}. Is another run using it? Name a new folder."
        )


def load_checkpoint(model: PathLike) -> Checkpoint:
    """Restores a shipped model by name, or a folder: a workdir gives its best checkpoint.

    Args:
        model: "multiscale", "hicarn1", "hicarn2", or a folder that training or importing wrote.

    Returns:
        The weights and their description, for any `model=`.
    """
    shipped = sorted(folder.name for folder in PRETRAINED.iterdir() if newest_step(folder))
    folder = PRETRAINED / model if model in shipped else Path(model).expanduser()
    step = folder if (folder / _DESCRIPTION).is_file() else None
    step = step or newest_step(folder / "best") or newest_step(folder)
    if step is None:
        raise InputError(
            f"no model {str(model)!r}. Name a folder that `hicarn train` or `hicarn "
            f"import-weights` wrote, or one of {', '.join(shipped)}."
        )
    description = read_description(step)
    method = description.config["method"]
    name = str(model) if model in shipped else f"{method} ({folder.resolve().name})"
    return Checkpoint(name, description, restore_item(step, "params"))


def newest_step(folder: Path) -> Path | None:
    steps = [
        step for step in folder.glob("*") if step.name.isdigit() and (step / _DESCRIPTION).is_file()
    ]
    return max(steps, key=lambda step: int(step.name), default=None)


def read_description(step: Path) -> Description:
    try:
        fields = json.loads((step / _DESCRIPTION).read_text())
        if fields["format_version"] > FORMAT_VERSION:
            raise InputError(f"{step} was saved by a newer hicarn-jax. Upgrade to open it.")
        for version, absent in ADDED_FIELDS.items():
            if fields["format_version"] < version and fields["config"]["method"] == "multiscale":
                fields["config"]["model"].update(absent)
        fields.update({name: tuple(fields[name]) for name in ("depth_range", "trained_on")})
        return Description(**fields)
    except (json.JSONDecodeError, KeyError, TypeError) as error:
        raise InputError(f"{step} has a damaged description.") from error


def restore_item(step: Path, item: str, like: Any = None) -> Any:
    """NumPy arrays, in the structure of `like` or else in nested dictionaries."""
    handlers = ocp.type_handlers.create_type_handler_registry(
        (np.ndarray, _OneAtATime()), (jax.Array, ocp.type_handlers.ArrayHandler())
    )
    checkpointer = ocp.Checkpointer(ocp.PyTreeCheckpointHandler(type_handler_registry=handlers))
    try:
        tree = checkpointer.restore((step / item).absolute(), args=ocp.args.PyTreeRestore(like))
    except Exception as error:  # Orbax reports a missing or short file as a bare Exception.
        raise InputError(
            f"the {item} in {step} cannot be read. Copy the whole folder again."
        ) from error
    return jax.tree.map(np.asarray, tree)


class _OneAtATime(ocp.type_handlers.NumpyHandler):
    """Reads that are still under way when one fails would call back into a closed event loop."""

    async def deserialize(self, infos: Sequence[Any], args: Any = None) -> list[np.ndarray]:
        read = super().deserialize
        return [(await read([info]))[0] for info in infos]

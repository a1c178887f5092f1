"""A run's folder: its best and last checkpoints, and its logs."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import jax
from ml_collections import ConfigDict

from hicarn_jax.common.errors import InputError
from hicarn_jax.config import completed
from hicarn_jax.training.checkpoint import (
    ADDED_FIELDS,
    Description,
    newest_step,
    read_description,
    restore_item,
    save_checkpoint,
)
from hicarn_jax.training.steps import TrainState

# Where things are, and how fast they load, does not change a run's result.
_INCIDENTAL = ("data_dir", "enhance", "data.cache_dir", "data.workers", "loss.vgg_weights")


class Workdir:
    def __init__(self, path: Path, config: ConfigDict, score: tuple[str, int]) -> None:
        self.path, self._score = path, score
        self.settings = stored_settings(config)
        self._last, best = newest_step(path / "last"), newest_step(path / "best")
        self.best = read_description(best) if best else None
        for saved in filter(None, (self._last, best)):
            self._refuse_changes(read_description(saved))

    def resumed(self, initial: TrainState) -> TrainState:
        return restore_item(self._last, "state", jax.device_get(initial)) if self._last else initial

    def save(self, description: Description, state: TrainState) -> None:
        """`description.validation` is empty when a run is stopped between validations."""
        name, sign = self._score
        params, scores = state.averaged["network"], description.validation
        # Best first: after a kill between the two, the resumed run reaches this step again.
        if scores and (not self.best or sign * scores[name] > sign * self.best.validation[name]):
            self.best = description
            save_checkpoint(self.path / "best", description, params)
        save_checkpoint(self.path / "last", description, params, state)

    def _refuse_changes(self, saved: Description) -> None:
        before, now = _flat(stored_settings(completed(saved.config))), _flat(self.settings)
        changed = [
            f"{field} ({before.get(field)!r}, now {now.get(field)!r})"
            for field in (["method"] if before["method"] != now["method"] else now)
            if before.get(field) != now.get(field)
        ]
        if changed:
            raise InputError(
                f"{self.path} holds a run with other settings: {'; '.join(changed)}. Use a new "
                "--workdir; --config.train.start_from starts it from these weights."
            )


def as_begun(config: ConfigDict, path: Path) -> ConfigDict:
    """A run that began in an earlier format ends without the layers that later ones added."""
    last = newest_step(path / "last")
    began = read_description(last).config if last else {}
    if began.get("method") == config.method:
        for added in ADDED_FIELDS.values():
            keep_absent(config, began["model"], added)
    return config


def keep_absent(config: ConfigDict, model: Mapping[str, Any], fields: Mapping[str, Any]) -> None:
    """Sets those of `fields` in `config` that have the same values in `model`."""
    for field, absent in fields.items():
        if field in config.model and model.get(field) == absent:
            config.model[field] = absent


def stored_settings(config: ConfigDict) -> dict[str, Any]:
    """The fields that decide a run's result, as JSON gives them back."""
    settings = json.loads(json.dumps(config.to_dict()))
    for field in _INCIDENTAL:
        section, _, name = field.rpartition(".")
        (settings[section] if section else settings).pop(name, None)
    return settings


def _flat(settings: Mapping[str, Any]) -> dict[str, Any]:
    fields = {}
    for name, value in settings.items():
        nested = isinstance(value, dict)
        fields.update({f"{name}.{k}": v for k, v in value.items()} if nested else {name: value})
    return fields

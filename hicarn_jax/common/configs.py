"""Lays one config over another."""

import difflib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ml_collections import ConfigDict, FieldReference

from hicarn_jax.common.errors import InputError
from hicarn_jax.common.lengths import to_bp

LENGTH_FIELDS = ("resolution", "max_distance", "window", "delta_span")


def section(fields: Mapping[str, Any]) -> ConfigDict:
    """Locked, so that a mistyped field is an error. Its lengths also take text such as 10kb."""
    lengths = {f: FieldReference(fields[f], object) for f in LENGTH_FIELDS if f in fields}
    return ConfigDict({**fields, **lengths}).lock()


def overlay(config: ConfigDict, given: Mapping[str, Any], prefix: str = "") -> ConfigDict:
    """Sets the `given` fields in `config`, which must have each of them, and returns it."""
    for field, value in given.items():
        name = prefix + field
        if field not in config:
            close = difflib.get_close_matches(field, list(config), n=1)
            hint = f" Did you mean {prefix}{close[0]}?" if close else ""
            raise InputError(f"the config has no field {name}.{hint}")
        if isinstance(value, ConfigDict | Mapping) and isinstance(config[field], ConfigDict):
            overlay(config[field], value, f"{name}.")
            continue
        if field in LENGTH_FIELDS:
            value = to_bp(value, f"config.{name}")
        elif isinstance(value, list | Path):
            value = str(value) if isinstance(value, Path) else tuple(value)
        try:
            config[field] = value
        except TypeError as error:
            kind = config.get_type(field).__name__
            raise InputError(f"the config's {name} takes a {kind}, not {value!r}.") from error
    return config

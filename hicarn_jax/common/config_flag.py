"""`--config=FILE[:ARGUMENT]`, and `--config.section.field=VALUE` to change one field.

ml_collections' own flag changes only fields that a named file has set, and takes `a.cool,b.cool`
for one entry. Our commands run with no file, or with one that leaves fields to their defaults.
"""

import ast
import runpy
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from absl import flags

from hicarn_jax.common.errors import InputError

if TYPE_CHECKING:
    from ml_collections import ConfigDict

_PREFIX = "--config."


class ConfigFlag(flags.Flag):
    overrides: Sequence[tuple[str, str]] = ()

    def load(self, default: "ConfigDict") -> "ConfigDict":
        """The named file's config, or else `default`, with the command line's changes."""
        return apply_overrides(load_config(self.value) if self.value else default, self.overrides)


def define_config(flag_values: flags.FlagValues, text: str) -> ConfigFlag:
    text += " --config.FIELD=VALUE changes one field."
    flag = ConfigFlag(flags.ArgumentParser(), flags.ArgumentSerializer(), "config", None, text)
    flag_values["config"] = flag
    return flag


def take_overrides(flag_values: flags.FlagValues, argv: Sequence[str]) -> list[str]:
    """Hands the `--config.FIELD` words to the config flag, and returns the others."""
    flag = flag_values["config"] if "config" in flag_values else None  # noqa: SIM401
    if not isinstance(flag, ConfigFlag):
        return list(argv)
    flag.overrides, others, words = [], [], iter(argv)
    for word in words:
        if word.startswith(_PREFIX):
            field, equals, value = word.removeprefix(_PREFIX).partition("=")
            flag.overrides.append((field, value if equals else next(words, "")))
        else:
            others.append(word)
    return others


def load_config(spec: str) -> "ConfigDict":
    """Runs a config file's `get_config`. Text after `.py:` is its argument."""
    stem, colon, argument = spec.partition(".py:")
    path = Path(f"{stem}.py" if colon else spec).expanduser()
    if not path.is_file():
        raise InputError(f"no config file {path}.")
    try:
        return runpy.run_path(str(path))["get_config"](*([argument] if colon else []))
    except InputError:
        raise
    except Exception as error:  # The file is the user's program: any fault in it is bad input.
        reason = " ".join(str(error).split())
        raise InputError(f"{path} gives no config: {type(error).__name__}: {reason}") from error


def apply_overrides(config: "ConfigDict", overrides: Iterable[tuple[str, str]]) -> "ConfigDict":
    """Sets dotted fields from text, read as the type that each field has."""
    from hicarn_jax.common.configs import LENGTH_FIELDS, overlay

    for field, text in overrides:
        *sections, name = field.split(".")
        try:
            kind = str if name in LENGTH_FIELDS else type(config[field])
        except (KeyError, TypeError):
            kind = str  # `overlay` names the field that was meant.
        try:
            value = {name: _from_text(text, kind)}
        except (ValueError, SyntaxError) as error:
            raise InputError(f"--config.{field} takes a {kind.__name__}, not {text!r}.") from error
        for section in reversed(sections):
            value = {section: value}
        overlay(config, value)
    return config


def _from_text(text: str, kind: type) -> Any:
    if kind is bool:
        return flags.BooleanParser().parse(text)
    if kind in (str, int, float):
        return kind(text)
    if kind in (tuple, list) and not text.startswith(("(", "[")):
        words = [word.strip() for word in text.split(",") if word.strip()]
        return kind(int(word) if word.isdigit() else word for word in words)
    return ast.literal_eval(text)

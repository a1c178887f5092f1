"""`--config=FILE[:ARGUMENT]`, and `--config.section.field=VALUE` to change one field."""

import ast
import inspect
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
    """Unlike ml_collections' own flag, it also changes fields when no file is named."""

    def __init__(self, help_text: str) -> None:
        super().__init__(
            flags.ArgumentParser(),
            flags.ArgumentSerializer(),
            "config",
            None,
            f"{help_text} --config.FIELD=VALUE changes one field.",
        )
        self.overrides: list[tuple[str, str]] = []

    def load(self, default: "ConfigDict") -> "ConfigDict":
        """The named file's config, or else `default`, with the command line's changes."""
        config = load_config(self.value) if self.value else default
        apply_overrides(config, self.overrides)
        return config


def define_config(flag_values: flags.FlagValues, help_text: str) -> ConfigFlag:
    flag = ConfigFlag(help_text)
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
        get_config = runpy.run_path(str(path))["get_config"]
        arguments = [argument] if colon else []
        inspect.signature(get_config).bind(*arguments)
        return get_config(*arguments)
    except InputError:
        raise
    except Exception as error:  # The file is the user's program: any fault in it is bad input.
        reason = " ".join(str(error).split())
        raise InputError(f"{path} gives no config: {type(error).__name__}: {reason}") from error


def apply_overrides(config: "ConfigDict", overrides: Iterable[tuple[str, str]]) -> None:
    """Sets dotted fields from text, read as the type that each field has."""
    for field, text in overrides:
        *sections, name = field.split(".")
        try:
            section = config
            for part in sections:
                section = section[part]
            kind = section.get_type(name)
        except (KeyError, AttributeError, TypeError) as error:
            raise InputError(f"the config has no field {field}.") from error
        try:
            section[name] = _from_text(text, kind)
        except (ValueError, TypeError, SyntaxError) as error:
            raise InputError(f"--config.{field} takes a {kind.__name__}, not {text!r}.") from error


def _from_text(text: str, kind: type) -> Any:
    if kind is bool:
        return flags.BooleanParser().parse(text)
    if kind in (str, int, float):
        return kind(text)
    if kind in (tuple, list) and not text.startswith(("(", "[")):
        words = [word.strip() for word in text.split(",") if word.strip()]
        return kind(int(word) if word.isdigit() else word for word in words)
    return ast.literal_eval(text)

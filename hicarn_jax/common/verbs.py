"""Runs `program verb ARGS --flags`.

A verb is a module of the program's `cli` package. Its docstring is its help (a summary
line, then an example), `FLAGS` is its own `absl.flags.FlagValues`, and the parameters of
its `main` are its positional arguments. It imports heavy libraries inside `main`, so that
help is instant.
"""

import importlib
import inspect
import logging
import pkgutil
import signal
import sys
import textwrap
from collections.abc import Sequence
from types import ModuleType

from absl import flags

from hicarn_jax.common.config_flag import take_overrides
from hicarn_jax.common.errors import InputError
from hicarn_jax.common.process import tune_process
from hicarn_jax.common.version import __version__

_HELP = {"-h", "--help", "help"}


def dispatch(program: str, package: str, argv: Sequence[str]) -> int:
    """Runs the verb that `argv` names, and returns the exit status."""
    verbs = {
        module.name.replace("_", "-"): f"{package}.{module.name}"
        for module in pkgutil.iter_modules(importlib.import_module(package).__path__)
        if not module.name.startswith("_")
    }
    if not argv or argv[0] in _HELP:
        print(f"usage: {program} VERB ...   ({program} VERB --help says more)\n")
        for name, module in verbs.items():
            print(f"  {name:16}{str(importlib.import_module(module).__doc__).splitlines()[0]}")
        return 0
    if argv[0] == "--version":
        print(program, __version__)
        return 0
    if argv[0] not in verbs:
        print(f"{program}: no verb {argv[0]!r}. Choose from {', '.join(verbs)}.", file=sys.stderr)
        return 2
    return run_verb(f"{program} {argv[0]}", importlib.import_module(verbs[argv[0]]), argv[1:])


def run_verb(command: str, verb: ModuleType, argv: Sequence[str]) -> int:
    """Parses `argv` for one verb and runs it. Bad input becomes one line on stderr."""
    if {"-h", "--help"} & set(argv):
        print(_help(command, verb))
        return 0
    program = command.split()[0]
    _log_to_stderr()
    tune_process()
    # As an exception, so that scratch files are removed on the way out.
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    try:
        verb.main(*_parse(command, verb, argv))
    except InputError as error:
        print(f"{program}: {error.with_flags}", file=sys.stderr)
        return 1
    except OSError as error:
        print(f"{program}: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        print(f"{program}: interrupted.", file=sys.stderr)
        return 130
    return 0


def _parse(command: str, verb: ModuleType, argv: Sequence[str]) -> list[str]:
    verb.FLAGS.unparse_flags()
    try:
        arguments = verb.FLAGS([command, *take_overrides(verb.FLAGS, argv)])[1:]
    except flags.Error as error:
        if isinstance(error.__context__, InputError):
            raise error.__context__ from None
        raise InputError(f"{str(error).rstrip('.')}. See `{command} --help`.") from error
    try:
        inspect.signature(verb.main).bind(*arguments)
    except TypeError as error:
        raise InputError(f"usage: {_usage(command, verb)}. See `{command} --help`.") from error
    return arguments


def _usage(command: str, verb: ModuleType) -> str:
    words = [command]
    for name, parameter in inspect.signature(verb.main).parameters.items():
        word = name.upper() + ("..." if parameter.kind is parameter.VAR_POSITIONAL else "")
        words.append(word if parameter.default is parameter.empty else f"[{word}]")
    return " ".join([*words, "[flags]"])


def _help(command: str, verb: ModuleType) -> str:
    lines = [f"usage: {_usage(command, verb)}", "", str(verb.__doc__).strip(), ""]
    for name in verb.FLAGS:
        flag = verb.FLAGS[name]
        default = "" if flag.default in (None, "", []) else f" (default: {flag.default_unparsed})"
        lines.append(f"  --[no]{name}" if flag.boolean else f"  --{name}")
        lines.append(textwrap.indent(textwrap.fill(flag.help + default, 74), " " * 6))
    return "\n".join(lines)


def _log_to_stderr() -> None:
    # Orbax and TFDS warn of their own internals, which a user can do nothing about.
    logging.getLogger("absl").setLevel(logging.ERROR)
    for package in ("hicarn_jax", "predtad"):
        logger = logging.getLogger(package)
        logger.handlers = [logging.StreamHandler()]
        logger.setLevel(logging.INFO)
        logger.propagate = False

"""Lengths and spans of DNA as people type them: 10000, 10kb, 2M, 40-42.5Mb."""

import re
from typing import overload

from absl import flags

from hicarn_jax.common.errors import InputError

Length = int | float | str

_NUMBER = r"((?:\d+\.?\d*|\.\d+)(?:e\+?\d\d?)?)(?:([kmg])(?:bp?)?|(bp))?"
_LENGTH = re.compile(_NUMBER)
_SPAN = re.compile(f"{_NUMBER}(?:-|\u2013|\\.\\.){_NUMBER}")
_UNITS = {"": 1, "k": 10**3, "m": 10**6, "g": 10**9}
# Only between thousands: 2,5M is how half of the world writes 2.5M, and must not become 25M.
_GROUPING = re.compile(r"(?<=\d)[,_ ](?=\d{3}(?!\d))")


@overload
def to_bp(length: Length, name: str) -> int: ...
@overload
def to_bp(length: None, name: str) -> None: ...
def to_bp(length: Length | None, name: str) -> int | None:
    """Base pairs, zero or more; None stays None. `name` is the argument's, for the error."""
    if length is None:
        return None
    if found := _LENGTH.fullmatch(_compact(str(length))):
        size = float(found[1]) * _UNITS[found[2] or ""]
        if abs(size - round(size)) < 1e-3:
            return round(size)
    raise InputError(
        f"--{name} is a length: a positive number of base pairs, such as 10000, 10kb or 2M; "
        f"not {length!r}."
    )


def parse_span(chrom: str, span: str) -> tuple[int, int]:
    """The start and end in what follows `chrom:`: 40,000,000-42,500,000, 40M-42.5M or 40-42.5Mb."""
    found = _SPAN.fullmatch(_compact(span))
    if not found:
        raise InputError(f"cannot read the region '{chrom}:{span}'. Write it as {chrom}:40M-42.5M.")
    first, first_unit, plain, last, last_unit, _ = found.groups("")
    if not (first_unit or plain) and float(first) < float(last):
        first_unit = last_unit
    return round(float(first) * _UNITS[first_unit]), round(float(last) * _UNITS[last_unit])


def define_length(
    flag_values: flags.FlagValues, name: str, default: Length | None, text: str
) -> None:
    """A flag that takes any length, and whose value is in base pairs."""
    flags.DEFINE(_LengthParser(name), name, default, text, flag_values, flags.ArgumentSerializer())


class _LengthParser(flags.ArgumentParser):
    def __init__(self, name: str) -> None:
        self._name = name

    def parse(self, argument: str) -> int:
        return to_bp(argument, self._name)


def _compact(text: str) -> str:
    return "".join(_GROUPING.sub("", text).lower().split())

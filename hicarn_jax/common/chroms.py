"""Chromosome names, and spans of them, as people type them."""

import re
from collections.abc import Iterable

from hicarn_jax.common.errors import InputError, listing

Chroms = Iterable[str] | str | None

_NUMBER = r"(\d+\.?\d*(?:e\+?\d)?)(?:([km])b?|(bp))?"
_SPAN = re.compile(f"{_NUMBER}(?:-|\u2013|\\.\\.){_NUMBER}", re.IGNORECASE)
_UNITS = {"": 1, "k": 1000, "m": 1_000_000}


def plain_name(name: str) -> str:
    """What `chr1`, `Chr1` and `1` have in common; likewise `chrM` and `MT`."""
    plain = name.strip().upper().removeprefix("CHR")
    return "M" if plain == "MT" else plain


def match_chrom(name: str, known: Iterable[str], where: object) -> str:
    """The spelling that `known` uses for `name`. `where` names their source in an error."""
    names = list(known)
    if name in names:
        return name
    matches = [other for other in names if plain_name(other) == plain_name(name)]
    if len(matches) != 1:
        raise InputError(f"{where} has no chromosome {name!r}. It has {listing(names)}.")
    return matches[0]


def chrom_names(chroms: Iterable[str] | str | None) -> tuple[str, ...]:
    """From a list, or from text such as `chr1, chr2`."""
    names = chroms.split(",") if isinstance(chroms, str) else () if chroms is None else chroms
    return tuple(filter(None, (str(name).strip() for name in names)))


def parse_span(chrom: str, span: str) -> tuple[int, int]:
    """The start and end in what follows `chrom:`: 40,000,000-42,500,000, 40M-42.5M or 40-42.5Mb."""
    found = _SPAN.fullmatch(re.sub(r"[,_\s]", "", span))
    if not found:
        raise InputError(f"cannot read the region '{chrom}:{span}'. Write it as {chrom}:40M-42.5M.")
    first, first_unit, plain, last, last_unit, _ = found.groups("")
    if not (first_unit or plain) and float(first) < float(last):
        first_unit = last_unit
    start = round(float(first) * _UNITS[first_unit.lower()])
    end = round(float(last) * _UNITS[last_unit.lower()])
    return start, end

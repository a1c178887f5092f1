"""Chromosome names as people type them."""

from collections.abc import Iterable

from hicarn_jax.common.errors import InputError, listing

Chroms = Iterable[str] | str | None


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

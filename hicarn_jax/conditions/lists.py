"""The user's own loops and boundaries, placed on a map's bins."""

import logging
from collections.abc import Iterable

import numpy as np
import pandas as pd

from hicarn_jax.common.chroms import plain_name
from hicarn_jax.common.errors import InputError, listing
from hicarn_jax.common.intervals import read_intervals, read_loops
from hicarn_jax.common.tables import Source, label_of
from hicarn_jax.contacts.bins import Bins

PLACE = ["on", "bin1", "bin2"]  # the map's chromosome, and the bins of the two anchors

_WIDEST_BOUNDARY = 100_000  # unless a list's are all of one width, or are named

_log = logging.getLogger(__name__)


def listed_loops(source: Source, bins: Bins, chroms: Iterable[str], width: int) -> pd.DataFrame:
    """BEDPE's columns, then `PLACE`, of the loops on `chroms` that are under `width` bins long."""
    loops = read_loops(source)
    ends = [_bin_of(loops[f"start{n}"], loops[f"end{n}"], bins) for n in (1, 2)]
    loops = loops.assign(
        on=_spelled(loops.chrom1, chroms), bin1=np.minimum(*ends), bin2=np.maximum(*ends)
    )
    loops = _on_the_map(loops, loops.chrom1, bins, source, "loops")
    near = (_spelled(loops.chrom2, chroms) == loops.on) & (loops.bin2 - loops.bin1 < width)
    far = f"span {width * bins.resolution:,} bp or more, or join two chromosomes"
    if not near.any():
        raise InputError(f"all the loops of {label_of(source)} {far}. Raise --max_distance.")
    if not near.all():
        _log.warning(f"{(~near).sum():,} of {len(near):,} loops are left out: they {far}.")
    return loops[near]


def listed_boundaries(source: Source, bins: Bins, chroms: Iterable[str]) -> pd.DataFrame:
    """BED's columns, then `PLACE`, of the boundaries on `chroms`. Domains give their two ends."""
    rows = read_intervals(source)
    if (domains := _domains(rows, bins.resolution)).any():
        _log.warning(f"{label_of(source)} lists domains, so their ends are taken for boundaries.")
        rows = rows[domains].melt("chrom", ["start", "end"], value_name="edge", ignore_index=False)
        starts = rows.edge // bins.resolution * bins.resolution
        rows = rows.assign(start=starts, end=starts + bins.resolution).sort_index(kind="stable")
        rows = rows.drop_duplicates(["chrom", "start"], ignore_index=True)
    at = _bin_of(rows.start, rows.end, bins)
    rows = rows[["chrom", "start", "end"]].assign(on=_spelled(rows.chrom, chroms), bin1=at, bin2=at)
    return _on_the_map(rows, rows.chrom, bins, source, "boundaries", slack=int(domains.any()))


def anchors_on(features: pd.DataFrame, chrom: str) -> np.ndarray:
    return features.loc[features.on == chrom, ["bin1", "bin2"]].to_numpy(np.int64)


def in_order_of(features: pd.DataFrame, chroms: Iterable[str]) -> pd.DataFrame:
    """As `anchors_on` gives them, a chromosome after another. The index keeps the list's order."""
    return pd.concat([features[features.on == chrom] for chrom in chroms])


def _domains(rows: pd.DataFrame, resolution: int) -> pd.Series:
    """Which rows are domains: by their names, or else by being long and of many lengths."""
    names = rows.get("name", pd.Series("", rows.index)).str.lower()
    if names.isin(["domain", "boundary"]).any():
        return names == "domain"
    widths = rows.end - rows.start
    varied = widths.value_counts(normalize=True).max() <= 0.5
    return pd.Series(varied and widths.median() > max(_WIDEST_BOUNDARY, 3 * resolution), rows.index)


def _bin_of(starts: pd.Series, ends: pd.Series, bins: Bins) -> pd.Series:
    return (starts + ends) // 2 // bins.resolution


def _spelled(names: pd.Series, chroms: Iterable[str]) -> pd.Series:
    """As the map spells them, and missing if it lacks them."""
    known = {plain_name(chrom): chrom for chrom in chroms}
    return names.map({name: known.get(plain_name(name)) for name in names.unique()})


def _on_the_map(
    features: pd.DataFrame, names: pd.Series, bins: Bins, source: Source, kind: str, slack: int = 0
) -> pd.DataFrame:
    """`slack` is for a last domain, whose end lies in the bin after its chromosome's last."""
    label, features = label_of(source), features[features.on.notna()]
    if not len(features):
        has = f"It has {listing(names.unique(), 4)}" if len(names) else "It is empty"
        raise InputError(f"{label} has no {kind} on the chromosomes of the maps. {has}.")
    lengths = features.on.map({chrom: len(span) for chrom, span in bins.spans.items()})
    past = features.bin2 >= lengths + slack
    beyond = f"{past.sum():,} {kind} past the end of {listing(features.on[past].unique(), 4)}"
    if past.all():
        raise InputError(f"{label} has all its {beyond}. Use a list of the maps' assembly.")
    if past.any():
        _log.warning(f"{label} has {beyond}, which are left out. Is it another assembly?")
    return features[features.bin2 < lengths]

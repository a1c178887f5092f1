"""Refuses peaks that cannot be what their track's name says."""

import re

import numpy as np
import pandas as pd

from hicarn_jax.common.errors import InputError, listing
from hicarn_jax.common.ranges import around, centres, merged, nearest
from hicarn_jax.common.tracks.placing import MisplacedError

_FEWEST = 200  # Sites; fewer prove nothing.
_MOST_PER_MB = 20  # Of a list with no threshold, only the strongest are judged.
# The share of sites with another within 3 kb, beyond chance, is under 0.08 in public CTCF and
# cohesin tracks. Histone marks spread over nucleosomes: theirs is over 0.15, counting
# a third of the wide peaks, which have swallowed their neighbours.
_CLOSE, _CLUSTERED, _SCATTERED = (200, 3000), 0.115, 0.08
_BLOCK = 50
_WIDE = 2000


def check_shape(track: str, rows: pd.DataFrame, label: str) -> None:
    """Tells the point-like peaks of CTCF and cohesin from those of histone marks."""
    is_anchor, is_mark = track in ("CTCF", "RAD21", "SMC3"), re.match(r"H[234][AB]?K\d", track)
    if not (is_anchor or is_mark) or len(rows) < _FEWEST:
        return
    extent = (rows.groupby("chrom").end.max() - rows.groupby("chrom").start.min()).sum()
    if is_anchor and (column := next((c for c in ("signal", "score") if c in rows), None)):
        rows = rows.nlargest(max(_MOST_PER_MB * extent // 10**6, _FEWEST), column, keep="all")
    sites = merged(rows)
    wide = (sites.end - sites.start > _WIDE).mean()
    gaps = sites.assign(centre=centres(sites)).groupby("chrom").centre.diff()
    per_bp, close = len(sites) / max(extent, 1), gaps.between(*_CLOSE).mean()
    excess = close - (np.exp(-per_bp * _CLOSE[0]) - np.exp(-per_bp * _CLOSE[1]))
    doubt = 2 * np.sqrt(close * (1 - close) / len(sites))
    if is_anchor and excess + wide / 3 - doubt > _CLUSTERED:
        why = (
            f"{close:.0%} of its peaks lie within 3 kb of the next and {wide:.0%} are over 2 kb "
            "wide, as with a histone mark or a factor of promoters"
        )
    elif is_mark and len(sites) > 10_000 and excess < _SCATTERED and _is_narrow(sites):
        why = "its peaks are all narrow and stand alone, as those of a factor such as CTCF do"
    else:
        return
    advice = ", and give narrow peaks, as MACS calls them" * is_anchor
    raise InputError(f"{label} is not {track}: {why}. Check which file has which name{advice}.")


def check_on_motifs(sites: pd.DataFrame, motifs: pd.DataFrame, label: str) -> None:
    """CTCF's `Peaks.sites` must hold motifs far more often than places 20 kb away do."""
    sites = sites[
        sites.chrom.isin(motifs.chrom.unique()) & (sites.strength >= sites.strength.median())
    ]
    reach = np.maximum((sites.end - sites.start) // 2, 100)
    held = pd.DataFrame(
        {
            name: nearest(around(sites.chrom, sites.summit + shift, 0), motifs)[1] <= reach
            for name, shift in (("on", 0), ("off", 20_000))
        }
    )
    # In blocks, since stretches of a chromosome may have the same coordinates in two builds.
    block = sites.groupby("chrom").cumcount() // _BLOCK
    counts = held.groupby([sites.chrom, block]).on.agg(["mean", "size"]).query("size == @_BLOCK")
    bare = counts["mean"] < min(2.5 * held.off.mean(), held.off.mean() + 0.2)
    shares = bare.groupby("chrom").agg(["mean", "sum"]).query("mean >= 0.4 and sum >= 2")
    chroms = [chrom for chrom in shares.index if not chrom.upper().endswith("Y")]
    if not (everywhere := _is_off(held)):
        if not chroms:
            return
        held = held[sites.chrom.isin(chroms)]
    where = "" if everywhere else f" on much of {listing(chroms, 4)}"
    raise MisplacedError(
        f"the CTCF peaks of {label} are not at the --motifs{where}: {held.on.mean():.0%} hold one, "
        f"against {held.off.mean():.0%} by chance. They are of another build or another protein, "
        "or the motifs are of another build."
    )


def _is_narrow(sites: pd.DataFrame) -> bool:
    return bool((sites.end - sites.start).quantile(0.9) < 1000)


def _is_off(held: pd.DataFrame) -> bool:
    """Beyond sampling error. Where motifs are dense, the difference counts and not the fold."""
    on, off = held.on.sum() + 2 * np.sqrt(held.on.sum() + 1), held.off.sum()
    return bool(on < 5 * (off - np.sqrt(off)) and on - off < 0.25 * len(held))

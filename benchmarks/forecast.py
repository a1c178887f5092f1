"""Fits the forecast of `hicarn check` on training maps, and scores it on test maps.

    python -m benchmarks.forecast fit    # rewrites hicarn_jax/pretrained/forecast.json
    python -m benchmarks.forecast test

Fit it again whenever a caller changes. Both need $HICARN_DATA.
"""

import itertools
import json
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.optimize import minimize

from benchmarks.common import TEST_MAPS, data_dir, real_map, run_parts, show
from hicarn_jax.callers.loops.guide import Guide
from hicarn_jax.common.errors import InputError
from hicarn_jax.contacts.contact_map import ContactMap
from hicarn_jax.contacts.scatter import map_scatter
from hicarn_jax.contacts.thin import ThinnedMap
from hicarn_jax.evaluation.census import KINDS, Census
from hicarn_jax.evaluation.forecast import CURVES, READS_FACTORS, Growth, nominal_depth
from hicarn_jax.io.read import open_map

_SHALLOWEST = 0.08
_FIRST_GUESS = Growth(0.5, 0.7, 4, 5, 0.5, 0.005, 0.1, 0.3)


def ladder(
    contacts: ContactMap, chroms: list[str], guide: Guide, ratios: Iterable[int]
) -> Iterator[dict]:
    """A row for each kind of feature in each thinning."""
    size, bands = contacts.bins.resolution, [contacts.band(chrom, 200) for chrom in chroms]
    bins = [band.mask.sum() for band in bands]
    depth = np.average([band.depth for band in bands], weights=bins)
    for ratio in ratios:
        if nominal_depth("loops", depth / ratio, size) < _SHALLOWEST:
            return
        part = ThinnedMap(contacts, 1 / ratio, ratio)
        try:
            census = Census.of(part, chroms, None, guide)
        except InputError:
            return
        for kind in KINDS if census.prior_weight else ("loops", "boundaries"):
            yield {
                "map": f"{contacts.path.name} {chroms[0]}",
                "kind": kind,
                "ratio": ratio,
                "seen": census.counts[kind].sum(),
                "megabases": sum(bins) * size / 1e6,
                "depth": nominal_depth(kind, depth / ratio / map_scatter(part), size),
                "level": 1 if kind == "boundaries" else census.level,
            }


def guide_for(contacts: ContactMap) -> Guide:
    """The peaks of a map at true coordinates, whose name starts with its cell line's."""
    peaks = data_dir() / "epigenome" / contacts.path.name.split(".")[0].split("_")[0] / "peaks"
    tracks = {name: file for name in ("CTCF", "RAD21") for file in peaks.glob(f"{name}.*")}
    return Guide.read(tracks, None, contacts)


def pairs(rows: Iterable[dict]) -> pd.DataFrame:
    """Each thinning beside each deeper one of its map, whose calls are the `truth`."""
    table = pd.DataFrame(rows)
    deeper = table[["map", "kind", "ratio", "seen"]].rename(columns={"seen": "truth"})
    both = table.merge(deeper, on=["map", "kind"], suffixes=("", "_deeper"))
    both["factor"] = both.ratio // both.ratio_deeper
    return both[both.factor.isin(READS_FACTORS[1:])]


def fitted(table: pd.DataFrame) -> Growth:
    def loss(logs: np.ndarray) -> float:
        growth = Growth(*np.exp(logs))
        calls, spread = growth.expect(table.seen, table.megabases, table.depth, table.factor)
        misses = (np.log1p(table.truth) - np.log1p(calls)) / spread
        # A weak pull toward the guess holds what these maps cannot tell, such as a gamma's shape.
        return float(np.sum(misses**2 / 2 + np.log(spread)) + np.sum((logs - start) ** 2) / 2)

    start = np.log(_FIRST_GUESS)
    return Growth(*(float(f"{one:.4g}") for one in np.exp(minimize(loss, start).x)))


def fit() -> None:
    rows: list[dict] = []
    for path in sorted(data_dir().glob("hic/train*/*.cool")):
        contacts = open_map(path)
        whole = path.parent.name == "train25kb"
        guide, chroms = guide_for(contacts) if whole else Guide(), list(contacts.bins.sizes)
        for group in [[chrom] for chrom in chroms] if whole else [chroms]:
            rows += ladder(contacts, group, guide, (2**n for n in itertools.count()))
    curves = {kind: fitted(own)._asdict() for kind, own in pairs(rows).groupby("kind")}
    CURVES.write_text(json.dumps(curves, indent=1) + "\n")
    show("Growth of calls with depth", [{"kind": kind, **one} for kind, one in curves.items()])


def test() -> None:
    hic = data_dir() / "hic"
    rows: list[dict] = []
    paths: list[Path] = [real_map(name) for name in (*TEST_MAPS, "CH12_CTCFmutant_chr19")]
    for path in [*paths, hic / "formats/GM12878_chr21_whole.cool", *hic.glob("test25kb/*.cool")]:
        contacts = open_map(path)
        rows += ladder(contacts, list(contacts.bins.sizes), guide_for(contacts), (1, 4, 16))
    table = pairs(rows).query("ratio_deeper == 1").reset_index(drop=True)
    table[["forecast", "low", "high"]] = [
        Growth.shipped(row.kind).forecast(row.seen, row.megabases, row.depth, row.level)[
            READS_FACTORS.index(row.factor)
        ]
        for row in table.itertuples()
    ]
    table["held"] = table.truth.between(table.low, table.high)
    for name, guess in (("off", table.forecast), ("no_change", table.seen)):
        table[name] = np.exp(abs(np.log(guess.clip(lower=0.5) / table.truth.clip(lower=0.5))))
    show("Each map", table.drop(columns=["ratio", "ratio_deeper", "megabases", "depth", "level"]))
    summary = table.groupby(["kind", "factor"]).agg(
        maps=("off", "size"),
        worst=("off", "max"),
        median=("off", "median"),
        worst_with_no_change=("no_change", "max"),
        intervals_that_hold=("held", "sum"),
    )
    show("The factor by which the forecast of the full map is off", summary.reset_index())


if __name__ == "__main__":
    run_parts({"fit": fit, "test": test}, sys.argv[1:] or ["test"])

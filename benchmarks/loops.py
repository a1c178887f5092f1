"""The loop caller on test maps, beside Mustache; on maps without loops; and its speed.

    python -m benchmarks.loops [accuracy] [mustache] [calibration] [absent] [enhancing] [speed]

It needs $HICARN_DATA, and for `mustache` and `speed` $HICARN_CLIENTS from `make clients`. A call
is right if both its anchors are within 25 kb of a listed loop's, one to one.
"""

import functools
import os
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

import cooler
import numpy as np
import pandas as pd
from scipy.ndimage import maximum_filter1d

import hicarn_jax
from benchmarks.common import data_dir, real_map, run_parts, show, write_bands
from benchmarks.measure import hicarn, measure
from hicarn_jax.analysis import call_loops
from hicarn_jax.common.arrays import ratio
from hicarn_jax.common.intervals import read_intervals, read_loops
from hicarn_jax.contacts.band import Band, with_lower
from hicarn_jax.contacts.hidden_reads import poisson_deviance, scored_pixels
from hicarn_jax.contacts.windows import box_sums, filtered
from hicarn_jax.simulation.chromosome import simulate_chromosome

TOLERANCE = 25_000
_OTHER_LISTS = ("GM12878_RAD21_ChIAPET_hg19", "GM12878_SMC1_HiChIP_hg19")


class Case(NamedTuple):
    name: str
    path: Path
    line: str

    @property
    def rao(self) -> str:
        return f"{self.line}_loops_{'mm9' if self.line == 'CH12' else 'hg19'}"


@functools.cache
def scratch() -> tempfile.TemporaryDirectory:
    return tempfile.TemporaryDirectory()


def in_scratch(name: str) -> Path:
    return Path(scratch().name, name)


def thinned(line: str, fold: int) -> Path:
    if not (path := in_scratch(f"{line}.{fold}.cool")).exists():
        hicarn_jax.downsample(data_dir() / f"hic/test25kb/{line}.cool", path, ratio=fold)
    return path


def cases() -> Iterator[Case]:
    yield Case(
        "GM12878 chr21, depth 8", data_dir() / "hic/formats/GM12878_chr21_whole.cool", "GM12878"
    )
    for depth, fold in ((2, 4), (0.5, 16)):
        path = data_dir() / f"hic/loops/GM12878_chr21_whole.down{fold}.cool"
        yield Case(f"GM12878 chr21, depth {depth}", path, "GM12878")
    for line in ("GM12878", "K562", "NHEK"):
        for fold in (16, 64):
            yield Case(f"{line} 25 kb, 1/{fold}", thinned(line, fold), line)
    for name, version in (("deep", "deep"), ("1/16", "down16"), ("1/64", "down64")):
        yield Case(f"CH12, {name}", real_map("CH12_chr19", version), "CH12")


def tracks_of(line: str, names: tuple[str, ...] = ("CTCF", "RAD21")) -> dict[str, Any]:
    """CH12 gets those of neural progenitors, and NHEK has CTCF alone."""
    if line == "CH12":
        return {"CTCF": data_dir() / "epigenome/mouse/CTCF_stranded_peaks.mm9.bed.gz"}
    files = {
        name: list((data_dir() / "epigenome" / line / "peaks").glob(f"{name}.*")) for name in names
    }
    return {name: own[0] for name, own in files.items() if own}


def shifted(line: str) -> dict[str, pd.DataFrame]:
    """By 1.4 Mb toward each chromosome's start."""
    tables = {name: read_intervals(path) for name, path in tracks_of(line).items()}
    moved = {
        n: t.assign(start=t.start - 1_400_000, end=t.end - 1_400_000) for n, t in tables.items()
    }
    return {name: table[table.start >= 0] for name, table in moved.items()}


def middles(loops: pd.DataFrame, chrom: str) -> np.ndarray:
    own = loops[loops.chrom1.astype(str).str.removeprefix("chr") == chrom.removeprefix("chr")]
    return own[["start1", "end1", "start2", "end2"]].to_numpy(float).reshape(-1, 2, 2).mean(axis=2)


@functools.cache
def listed(path: Path, name: str) -> dict[str, np.ndarray]:
    """The loops of a list that lie within the part of each chromosome that a map covers."""
    contacts, table = (
        hicarn_jax.open_map(path),
        read_loops(data_dir() / f"hic/lists/{name}.bedpe.gz"),
    )
    loops = {}
    for chrom in contacts.bins.sizes:
        first, stop = np.multiply(contacts.band(chrom, 20).covered, contacts.bins.resolution)
        own = middles(table, chrom)
        loops[chrom] = own[(own[:, 0] >= first) & (own[:, 1] < stop)]
    return loops


def right(calls: pd.DataFrame, known: dict[str, np.ndarray]) -> np.ndarray:
    """For calls in the order of `known`'s chromosomes. The closest pairs are matched first."""
    marks = []
    for chrom, loops in known.items():
        offsets = np.abs(middles(calls, chrom)[:, None] - loops)
        close, taken = np.argwhere(offsets.max(axis=2) <= TOLERANCE), set()
        marks.append(np.zeros(len(offsets), bool))
        for call, loop in close[offsets[*close.T].sum(axis=1).argsort(kind="stable")]:
            if not marks[-1][call] and loop not in taken:
                marks[-1][call] = True
                taken.add(loop)
    return np.concatenate(marks)


def scores(title: str, callers: dict[str, Callable[[Case], pd.DataFrame]]) -> None:
    rows = []
    for case in cases():
        calls = {name: caller(case) for name, caller in callers.items()}
        others = _OTHER_LISTS * ("chr21" in case.name) + ("K562_CTCF_ChIAPET_hg19",) * (
            case.line == "K562"
        )
        for name in (case.rao, *others):
            known = listed(case.path, name)
            count = sum(map(len, known.values()))
            rows.append({"Map": case.name, "List": f"{name} ({count})"})
            for caller, own in calls.items():
                hits = right(own, known).sum()
                rows[-1][caller] = f"{2 * hits / (count + len(own)):.2f} ({hits}/{len(own)})"
    show(f"{title}: F1 (right/calls)", rows)


def accuracy() -> None:
    motifs = data_dir() / "epigenome/annotation/hg19.ctcf_motifs.bed.gz"

    def guided(case: Case, tracks: dict[str, Any], **options: Any) -> pd.DataFrame:
        return call_loops(case.path, tracks=tracks, **options).calls

    def enhanced(case: Case) -> pd.DataFrame:
        path = in_scratch("enhanced.hic")
        record = hicarn_jax.enhance(case.path, path, model=enhancer(), progress=False)
        return call_loops(path, resolution=record.resolution).calls

    callers: dict[str, Callable[[Case], pd.DataFrame]] = {
        "Reads": lambda case: call_loops(case.path).calls,
        "Enhanced, no reads kept": enhanced,
        "Peaks": lambda case: guided(case, tracks_of(case.line)),
        "And motifs": lambda case: guided(
            case, own := tracks_of(case.line), motifs=own["CTCF"] if case.line == "CH12" else motifs
        ),
        "HeLa's CTCF": lambda case: guided(case, tracks_of("HeLa", ("CTCF",))),
        "Shifted": lambda case: guided(case, shifted(case.line)),
    }
    scores("hicarn loops", callers)


def mustache_commands(path: Path) -> Iterator[list[str]]:
    """At its defaults, for each chromosome as balanced text: it reads no cooler under NumPy 2."""
    source = cooler.Cooler(f"{path}::{cooler.fileops.list_coolers(str(path))[0]}")
    weights, size = cooler.balance_cooler(source, cis_only=True)[0], source.binsize
    program = os.path.join(os.environ["HICARN_CLIENTS"], "bin", "mustache")
    text, calls = str(in_scratch("mustache.txt")), str(in_scratch("mustache.tsv"))
    for chrom in source.chromnames:
        pixels = source.matrix(balance=False, as_pixels=True).fetch(chrom)
        ends = pixels[["bin1_id", "bin2_id"]]
        table = (ends - source.offset(chrom)) * size
        table["value"] = pixels["count"] * weights[ends].prod(axis=1) / np.nanmean(weights) ** 2
        table.dropna().to_csv(text, sep="\t", header=False, index=False)
        yield [program, "-f", text, "-r", str(size), "-ch", chrom, "-o", calls]


def mustache(case: Case) -> pd.DataFrame:
    tables, names = [], ["chrom1", "start1", "end1", "chrom2", "start2", "end2"]
    for command in mustache_commands(case.path):
        subprocess.run(command, check=True, capture_output=True)
        tables.append(pd.read_csv(command[-1], sep="\t", header=0, names=names, usecols=range(6)))
    return pd.concat(tables)


def calibration() -> None:
    tables = []
    for case in cases():
        for kind, tracks in (("Reads", None), ("Peaks", tracks_of(case.line))):
            calls = call_loops(case.path, tracks=tracks, fdr=0.5).calls
            marks = right(calls, listed(case.path, case.rao))
            tables.append(calls.assign(kind=kind, line=case.line, listed=marks))
    table = pd.concat(tables, ignore_index=True)
    groups = table.groupby(
        ["kind", "line", pd.cut(table.probability, [0.3, 0.5, 0.7, 0.9, 1]).rename("range")]
    )
    means = groups.agg(
        calls=("listed", "size"), promised=("probability", "mean"), listed=("listed", "mean")
    )
    show("Probabilities, and the share of those calls in Rao's lists", means.reset_index())


@functools.cache
def enhancer() -> hicarn_jax.Enhancer:
    return hicarn_jax.Enhancer()


def absent() -> None:
    def counts(path: Path, **options: Any) -> dict[str, int]:
        hicarn_jax.enhance(
            path, in_scratch("free.hic"), model=enhancer(), progress=False, **options
        )
        maps = {
            "Raw, or enhanced to .cool": path,
            "Enhanced, no reads kept": in_scratch("free.hic"),
        }
        return {name: len(call_loops(one, **options).calls) for name, one in maps.items()}

    rows = []
    for depth in (0.25, 0.5, 2, 8, 30, 120):
        rng = np.random.default_rng([2024, round(100 * depth)])
        rates = simulate_chromosome(10_000, rng, depth=depth, loops_per_mb=0).rates.counts
        path = write_bands(in_scratch("free.cool"), {"chr1": Band(rng.poisson(rates), 10_000)})
        rows.append({"Map": f"Simulated, 100 Mb, depth {depth}", **counts(path)})
    for name in ("KO", "control"):
        path = data_dir() / f"hic/conditions/zygote_Scc1_{name}_10kb.cool"
        rows.append(
            {"Map": f"Zygotes, Scc1 {name}", **counts(path, chroms=["chr1", "chr2", "chr3"])}
        )
    show("Calls in maps without loops, and in the zygotes' control", rows)


def enhancing() -> None:
    maps = [
        (f"{name}, 1/{fold}", "GM12878", real_map(name), real_map(name, f"down{fold}"))
        for name in ("GM12878_chr21", "GM12878_chr4")
        for fold in (16, 64)
    ] + [
        (
            f"{line} 25 kb, 1/{fold}",
            line,
            data_dir() / f"hic/test25kb/{line}.cool",
            thinned(line, fold),
        )
        for line in ("GM12878", "K562", "NHEK")
        for fold in (16, 64)
    ]
    rows, path = [], in_scratch("guided.cool")
    for name, line, deep, shallow in maps:
        known = listed(deep, Case(name, deep, line).rao)
        for kind, tracks in (("none", None), ("own", tracks_of(line)), ("shifted", shifted(line))):
            options: dict[str, Any] = {"model": enhancer(), "uncertainty": True, "progress": False}
            record = hicarn_jax.enhance(shallow, path, tracks=tracks, **options)
            figures = _against_unseen_reads(deep, shallow, path, known)
            rows.append({"Map": name, "Peaks": kind, "Weight": record.prior_weight, **figures})
    show("enhance --tracks, against the reads that were left out", rows)


def _against_unseen_reads(
    deep: Path, shallow: Path, enhanced: Path, known: dict[str, np.ndarray]
) -> dict[str, Any]:
    """A summit tops its 3 by 3 block, and is 1.5 times the mean of its 7 by 7 block."""
    totals = np.zeros(8)
    for chrom, loops in known.items():
        maps = [hicarn_jax.open_map(path) for path in (deep, shallow, enhanced)]
        size, errors = maps[0].bins.resolution, maps[2].column("standard_error")
        assert errors
        width = 2_000_000 // size
        bands = [one.band(chrom, width) for one in (*maps, errors)]
        truth, seen, rates, error = (band.counts for band in bands)
        unseen, gain = truth - seen, truth.sum(dtype=float) / seen.sum(dtype=float) - 1
        scored = scored_pixels(bands[0].mask, width)
        around = box_sums(with_lower(rates, 6), 3)[:, 6:] / 49
        tops = filtered(rates, lambda one, axis: maximum_filter1d(one, 3, axis), 1)
        summits = (rates == tops) & (rates > 1.5 * around) & scored & (np.arange(width) >= 8)
        first, second = (loops // size).astype(int).T
        at = first[second - first < width], (second - first)[second - first < width]
        spread = np.sqrt((gain * error[at]) ** 2 + gain * rates[at])
        totals += [
            poisson_deviance(unseen, gain * rates, 1e-2)[scored].sum(dtype=float),
            scored.sum(),
            gain * rates[summits].sum(),
            unseen[summits].sum(),
            gain * rates[at].sum(),
            unseen[at].sum(),
            (abs(gain * rates[at] - unseen[at]) <= 1.96 * spread).sum(),
            len(spread),
        ]
    deviance, *others = ratio(totals[::2], totals[1::2], np.nan).tolist()
    names = "Peak ratio", "Centres of loops", "Within 1.96 errors"
    return {"Deviance": f"{deviance:.4f}", **dict(zip(names, others, strict=True))}


def speed() -> None:
    chr21 = next(cases()).path
    costs = {
        "Mustache": measure(*next(mustache_commands(chr21))),
        "loops": hicarn("loops", chr21, in_scratch("out.bedpe")),
    }
    show("Whole processes, on chr21", [{"Command": n, "Cost": one} for n, one in costs.items()])


if __name__ == "__main__":
    parts = {
        "accuracy": accuracy,
        "mustache": lambda: scores("Mustache at its defaults", {"Mustache": mustache}),
        "calibration": calibration,
        "absent": absent,
        "enhancing": enhancing,
        "speed": speed,
    }
    run_parts(parts, sys.argv[1:])

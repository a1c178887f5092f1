"""Turns files and data frames into the tracks of one region."""

import dataclasses
import logging
import os
import re
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import TypeAlias

import numpy as np
import pandas as pd

from hicarn_jax.common.chroms import plain_name
from hicarn_jax.common.errors import listing
from hicarn_jax.common.gene_tables import read_genes
from hicarn_jax.common.intervals import read_loops
from hicarn_jax.common.locus.tracks import (
    BLUE,
    SIGNAL_STEPS,
    Arcs,
    Boundaries,
    Genes,
    Peaks,
    Signal,
    Track,
    overlapping,
)
from hicarn_jax.common.region import Region
from hicarn_jax.common.tables import EmptyTableError, Source, label_of
from hicarn_jax.common.tracks.bigwig import mean_signal, open_bigwig
from hicarn_jax.common.tracks.files import TrackFile
from hicarn_jax.common.tracks.reading import is_bigwig, peaks_or_chunks

TrackSources: TypeAlias = Source | Mapping[str, Source] | Sequence[Source | Track]

_GENE_FILE = re.compile(r"\.(gtf|gff3?)\b|refflat|refgene|(?<![a-z])genes(?![a-z])", re.IGNORECASE)
_BOUNDARY_NAMES = ("boundary", "predicted")  # how `hicarn tads` and `predtad predict` begin them
_SIZE_SLACK = 10_000  # A map may have rounded its chromosomes' sizes.

_log = logging.getLogger(__name__)


def labelled(tracks: TrackSources | None) -> list[tuple[str, Source | Track]]:
    """From a mapping, or from data frames and words such as `CTCF=ctcf.bw,genes.gtf`."""
    if isinstance(tracks, Mapping):
        return [(str(label), source) for label, source in tracks.items()]
    pairs: list[tuple[str, Source | Track]] = []
    for entry in [] if tracks is None else tracks if isinstance(tracks, list | tuple) else [tracks]:
        if not isinstance(entry, str | os.PathLike):
            pairs.append((f"track {len(pairs) + 1}", entry))  # type: ignore[arg-type]
        elif not isinstance(entry, str) or os.path.exists(entry):
            pairs.append((_stem(entry), entry))
        else:
            words = (word.partition("=") for word in entry.split(",") if word.strip())
            pairs += [
                (name.strip(), file.strip()) if file else (_stem(name), name.strip())
                for name, _, file in words
            ]
    return pairs


def read_track(label: str, source: Source | Track, region: Region, size: int | None) -> Track:
    """`size` is that of the region's chromosome, if it is known."""
    if isinstance(source, Track):
        return source
    source = source if isinstance(source, pd.DataFrame) else getattr(source, "calls", source)
    columns = set(source.columns) if isinstance(source, pd.DataFrame) else set()
    name = Path(label_of(source)).name
    try:
        if is_bigwig(source):
            return _bigwig(label, Path(label_of(source)).expanduser(), region, size)
        if "start2" in columns or ".bedpe" in name.lower() or label.lower() == "loops":
            loops = read_loops(source)
            return Arcs(label, loops, absence(source, loops.chrom1, region), BLUE)
        if columns & {"symbol", "gene_name"} or _GENE_FILE.search(name) or label.lower() == "genes":
            genes = read_genes(source, chrom=region.chrom)
            return Genes(label, genes, absence(source, genes.chrom, region))
        return _intervals(label, source, region)
    except EmptyTableError:
        return Peaks(label, _scores(region, np.zeros(0)), absence(source, [], region))


def absence(source: Source, chroms: Iterable[str], region: Region) -> str:
    """A note for the figure, logged too, if a source's `chroms` lack the region's."""
    names = pd.Series(chroms, dtype=object).unique()
    if plain_name(region.chrom) in map(plain_name, names):
        return ""
    others = f" It has {listing(names)}." if len(names) else ""
    _log.warning(
        f"{label_of(getattr(source, 'calls', source))} has nothing on {region.chrom}.{others}"
    )
    return f"nothing on {region.chrom}"


def domains_and_boundaries(
    calls: pd.DataFrame, narrow: int = 0
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Rows are boundaries by their name, or if none is over `narrow` bp; so are domains' ends."""
    names = calls["name"].str.lower() if "name" in calls else pd.Series("", calls.index)
    is_boundary = names.str.startswith(_BOUNDARY_NAMES) | (
        (calls.end - calls.start).max() <= narrow
    )
    parts = calls[["chrom", "start", "end"]]
    domains, boundaries = parts[~is_boundary & (names != "gap")], parts[is_boundary]
    ends = pd.concat([domains.assign(end=domains.start), domains.assign(start=domains.end)])
    beside = pd.MultiIndex.from_frame(boundaries.melt("chrom")[["chrom", "value"]])
    ends = ends[~pd.MultiIndex.from_frame(ends[["chrom", "start"]]).isin(beside)]
    return domains, pd.concat([boundaries, ends.drop_duplicates()])


def _intervals(label: str, source: Source, region: Region) -> Track:
    rows = peaks_or_chunks(TrackFile("", source))
    if isinstance(rows, pd.DataFrame):
        note = absence(source, rows.chrom, region)
        if (
            "name" in rows
            and rows["name"].str.startswith((*_BOUNDARY_NAMES, "domain", "gap")).all()
        ):
            return Boundaries(label, domains_and_boundaries(rows)[1], note, BLUE)
        return Peaks(label, rows, note)
    parts, chroms = [], []
    for chunk in rows:
        parts.append(overlapping(chunk, region))
        chroms += list(chunk.chrom.unique())
    return Signal(label, pd.concat(parts), absence(source, chroms, region))


def _bigwig(label: str, path: Path, region: Region, size: int | None) -> Signal:
    with open_bigwig(path) as bigwig:
        sizes = bigwig.chroms()
        if note := absence(path, list(sizes), region):
            return Signal(label, _scores(region, np.zeros(0)), note)
        chrom = next(name for name in sizes if plain_name(name) == plain_name(region.chrom))
        part = dataclasses.replace(region, end=min(region.end, sizes[chrom]))
        steps = min(SIGNAL_STEPS, part.end - part.start)
        means = (
            mean_signal(bigwig, chrom, part.start, part.end, steps) if steps > 0 else np.zeros(0)
        )
    if size and abs(size - sizes[chrom]) > _SIZE_SLACK:
        note = f"of another assembly? Its {chrom} has {sizes[chrom]:,} bp, not {size:,}"
        _log.warning(f"Is {path} {note}.")
    return Signal(label, _scores(part, means), note)


def _scores(region: Region, means: np.ndarray) -> pd.DataFrame:
    edges = np.linspace(region.start, region.end, len(means) + 1)
    return pd.DataFrame({"start": edges[:-1], "end": edges[1:], "score": means}).assign(
        chrom=region.chrom
    )


def _stem(path: str | os.PathLike[str]) -> str:
    return Path(Path(path).name.strip().removesuffix(".gz")).stem

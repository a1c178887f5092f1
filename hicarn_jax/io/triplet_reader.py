"""Reads rows of two bins and a value: Juicer's dumps, plain triplets and HiC-Pro's matrices."""

import re
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

from hicarn_jax.common.cells import Table
from hicarn_jax.common.errors import InputError, listing
from hicarn_jax.common.tables import read_chunks, read_table
from hicarn_jax.contacts.bins import Bins, varying_bins
from hicarn_jax.contacts.contact_map import SIZES_INFERRED, ContactMap
from hicarn_jax.contacts.limits import MOST_BINS
from hicarn_jax.io.hints import Hints
from hicarn_jax.io.labelled_bins import place_bins
from hicarn_jax.io.norm_vectors import with_norms
from hicarn_jax.io.spool import Spool, SpooledMap, places

_VALUE_NAMES = ("count", "counts", "value", "contacts", "reads", "frequency", "score")
_FINEST_STEP = 50  # coordinates that are all this far apart are base pairs, not bin numbers
_HICPRO_NAME = re.compile(r"(.*?)(_iced)?\.matrix(\.\w+)?")


def read_triplets(path: Path) -> Iterator[tuple[np.ndarray, np.ndarray, np.ndarray]]:
    """Two coordinates and a value for each row, in chunks."""
    for table in read_chunks(path, known=_VALUE_NAMES):
        columns, value = table.positions, table.find(*_VALUE_NAMES)
        if len(columns) > 3:
            columns = [column for column in columns if (table.text(column) != "").any()]
        # Under a header, more columns may follow, such as `cooler dump`'s balanced values.
        if columns[2:3] == [value]:
            columns = columns[:3]
        if len(columns) != 3 or not table.is_numeric(columns[0]):
            raise InputError(
                f"{path} is not a contact map: its rows are not two bins and a value. It starts "
                f"with {listing(table.cells.iloc[0].str.slice(0, 20))}."
            )
        value = value or columns[2]
        first, second = (_coordinates(table, column) for column in columns if column != value)
        yield first, second, table.numbers(value).to_numpy()


def _coordinates(table: Table, column: str) -> np.ndarray:
    values = table.numbers(column, whole=True)
    if (bad := ~values.between(0, 1e12)).any():
        table.refuse(bad, column, "is not a position or a bin number")
    return values.to_numpy(np.int64)


def open_triplets(hints: Hints) -> ContactMap:
    """One chromosome, in base pairs or in bin numbers."""
    path, step, seen = hints.path, 0, []
    for first, second, _ in read_triplets(path):
        ends = np.concatenate([first, second])
        seen += [int(ends.min()), int(ends.max())]
        step = int(np.gcd.reduce(ends - seen[0], initial=step))
    in_base_pairs = step >= _FINEST_STEP
    if max(seen) // (step if in_base_pairs else 1) > MOST_BINS // 10:
        raise varying_bins(path)
    chrom, resolution = hints.complete(resolution=step if in_base_pairs else None)
    unit = resolution if in_base_pairs else 1
    shift = 0 if in_base_pairs else hints.shift(min(seen), max(seen), resolution)
    spool = Spool(path)
    for first, second, values in read_triplets(path):
        spool.add(places(0, first // unit + shift), places(0, second // unit + shift), values)
    bins, weights = with_norms({chrom: path}, spool, resolution)
    return SpooledMap(spool, bins, metadata=SIZES_INFERRED, weights=weights)


def is_hicpro(path: Path) -> bool:
    return bool(_HICPRO_NAME.fullmatch(path.name))


def open_hicpro(hints: Hints) -> ContactMap:
    path = hints.path
    bed = _hicpro_bed(hints)
    bins, numbers, located = _hicpro_bins(bed)
    spool = Spool(path)
    for *ends, values in read_triplets(path):
        first, second = (numbers.get_indexer(end) for end in ends)
        for end, rows in zip(ends, (first, second), strict=True):
            if (rows < 0).any():
                raise InputError(
                    f"{path} has a bin {end[rows < 0][0]}, which {bed} does not list. Use the "
                    "_abs.bed of the same run and resolution."
                )
        spool.add(located[first], located[second], values)
    return SpooledMap(spool, bins)


def _hicpro_bed(hints: Hints) -> Path:
    """Beside the matrix, or where HiC-Pro leaves it: iced/SIZE/ shares that of raw/SIZE/."""
    if hints.part:
        return Path(hints.part).expanduser()
    name = _HICPRO_NAME.sub(r"\1", hints.path.name) + "_abs.bed"
    folder = hints.path.absolute().parent
    for place in (folder, folder.parent.parent / "raw" / folder.name):
        for bed in (place / name, place / f"{name}.gz"):
            if bed.is_file():
                return bed
    raise InputError(
        f"{hints.path} is a HiC-Pro matrix, and needs its bins. Put {name} beside it, or name "
        f"that file as in {hints.path.name}::bins.bed."
    )


def _hicpro_bins(bed: Path) -> tuple[Bins, pd.Index, np.ndarray]:
    table = read_table(bed)
    if len(table.positions) < 4:
        raise InputError(f"{bed} needs four columns: chromosome, start, end and bin number.")
    chrom, *columns = table.positions[:4]
    start, end, number = (_coordinates(table, column) for column in columns)
    if len(np.unique(number)) < len(number):
        raise InputError(f"{bed} repeats bin numbers. Use HiC-Pro's _abs.bed, not its _ord.bed.")
    frame = pd.DataFrame({"chrom": table.text(chrom).to_numpy(), "start": start, "end": end})
    order = np.argsort(number)
    bins, located = place_bins(frame.iloc[order], bed)
    return bins, pd.Index(number[order]), located

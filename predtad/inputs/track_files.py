"""Which file holds which track: from a flag's words or from a sample sheet."""

import dataclasses
from collections.abc import Iterable
from pathlib import Path

from hicarn_jax.common.errors import InputError, listing
from hicarn_jax.common.output import PathLike
from hicarn_jax.common.tables import read_table
from hicarn_jax.common.tracks.files import BOUNDARIES, TrackFile, parse_tracks, resolve, track_name

_SAMPLE_NAMES = ("sample", "sample_name", "cell_line", "biosample", "Biosample term name")
_TRACK_NAMES = ("track", "target", "Experiment target", "factor", "mark", "antibody", "name")
_FILE_NAMES = ("file", "path", "filename", "peaks")


def read_sheet(path: PathLike) -> dict[str, list[TrackFile]]:
    """Each sample's files, relative to the sheet. With no sample column, the one key is ""."""
    table = read_table(path, known=(*_SAMPLE_NAMES, *_TRACK_NAMES, *_FILE_NAMES), fewest=2)
    if not table.has_header and len(table.columns) in (2, 3):
        *samples, track, file = table.columns
        sample, chain = next(iter(samples), None), None
    else:
        track, file = table.require(*_TRACK_NAMES), table.require(*_FILE_NAMES)
        sample, chain = table.find(*_SAMPLE_NAMES), table.find("chain")
    for column in filter(None, (sample, track, file)):
        if (empty := table.text(column) == "").any():
            table.refuse(empty, column, "is empty")
    folder = Path(path).expanduser().parent
    sheet: dict[str, list[TrackFile]] = {}
    for line, row in table.cells.map(str.strip).iterrows():
        location = resolve(row[file], folder)
        if not location.is_file():
            raise InputError(f"{path}, line {line}: no file {location}.")
        lift = resolve(row[chain], folder) if chain and row[chain] not in ("", "NA") else None
        name = row[sample] if sample else ""
        name = next((seen for seen in sheet if seen.lower() == name.lower()), name)
        sheet.setdefault(name, []).append(TrackFile(track_name(row[track]), location, lift))
    return sheet


def gather_tracks(
    words: Iterable[str] = (),
    *,
    sheet: PathLike | None = None,
    sample: str = "",
    chain: PathLike | None = None,
    folder: PathLike = "",
) -> list[TrackFile]:
    """One sample's track files, from words and a sheet together."""
    files = parse_tracks(words, folder)
    if sheet:
        files += sample_in(read_sheet(resolve(sheet, folder)), sample, sheet)
    lift = resolve(chain, folder) if chain else None
    tracks = [file for file in files if file.track != BOUNDARIES]
    return [dataclasses.replace(file, chain=file.chain or lift) for file in tracks]


def sample_in(sheet: dict[str, list[TrackFile]], sample: str, where: object) -> list[TrackFile]:
    if list(sheet) == [""] or (len(sheet) == 1 and not sample):
        return next(iter(sheet.values()))
    for name, files in sheet.items():
        if name.lower() == sample.strip().lower():
            return files
    problem = f"has no sample {sample!r}" if sample else "has several samples"
    raise InputError(f"{where} {problem}. Name one of {listing(sheet)}.")

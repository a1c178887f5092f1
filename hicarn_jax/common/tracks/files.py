"""Which file holds which track."""

import dataclasses
import difflib
import glob
import itertools
import os
import re
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import TypeAlias

from hicarn_jax.common.errors import InputError, listing
from hicarn_jax.common.output import PathLike
from hicarn_jax.common.tables import Source

METHYLATION = "methylation"
BOUNDARIES = "boundaries"  # In a sheet, this "track" names a sample's called boundaries.
_SYNONYMS = {
    "POL2": "POLR2A",
    "POLII": "POLR2A",
    "RNAPII": "POLR2A",
    "P300": "EP300",
    "DNASE": "DNase",
    "DNASE-SEQ": "DNase",
    "ATAC-SEQ": "ATAC",
    "METHYLATION": METHYLATION,
    "DNA-METHYLATION": METHYLATION,
    "BOUNDARIES": BOUNDARIES,
}


@dataclasses.dataclass(frozen=True, eq=False)
class TrackFile:
    """One replicate of one track."""

    track: str
    source: Source
    chain: PathLike | None = None

    @property
    def paths(self) -> list[Path]:
        return [resolve(one) for one in (self.source, self.chain) if isinstance(one, str | Path)]


def track_name(text: str) -> str:
    """One spelling for `ctcf`, `CTCF` and ENCODE's `CTCF-human`."""
    name = re.sub(r"[^\w.]+", "-", text.strip()).upper()
    name = re.sub(r"^(EGFP|3XFLAG)-|-(HUMAN|MOUSE)$", "", name)
    if not name.strip("-"):
        raise InputError(f"{text!r} is not a track's name.")
    if histone := re.fullmatch(r"(H[234][AB]?K\d+)(AC|ME\d|UB)", name):
        return histone[1] + histone[2].lower()
    return _SYNONYMS.get(name, name)


def parse_tracks(words: Iterable[str], folder: PathLike = "") -> list[TrackFile]:
    """From NAME=FILE,... A bare FILE, or a pattern, takes its name up to the first dot."""
    files = []
    lists = (
        [w] if os.path.isfile(resolve(w.split("=", 1)[-1], folder)) else w.split(",") for w in words
    )
    for word in filter(str.strip, itertools.chain.from_iterable(lists)):
        name, _, pattern = (part.strip() for part in word.partition("="))
        name, pattern = (name, pattern) if "=" in word else ("", name)
        path = resolve(pattern, folder)
        found = [str(path)] if path.exists() else sorted(glob.glob(str(path)))
        if not pattern or not found:
            raise InputError(f"no file {path if pattern else word}. Give tracks as NAME=FILE.")
        files += [TrackFile(track_name(name or Path(f).name.split(".")[0]), f) for f in found]
    return files


def resolve(path: PathLike, folder: PathLike = "") -> Path:
    return Path(folder).expanduser() / Path(path).expanduser()


Tracks: TypeAlias = Mapping[str, Source | Sequence[Source]] | Iterable[TrackFile | str] | str


def replicates_of(tracks: Tracks) -> dict[str, list[TrackFile]]:
    """Each track's files, from a mapping of names to sources, or from words as in --tracks."""
    if isinstance(tracks, Mapping):
        tracks = [
            TrackFile(track_name(track), source)
            for track, sources in tracks.items()
            for source in (sources if isinstance(sources, list | tuple) else [sources])
        ]
    replicates: dict[str, list[TrackFile]] = {}
    for entry in [tracks] if isinstance(tracks, str) else tracks:
        for file in [entry] if isinstance(entry, TrackFile) else parse_tracks([entry]):
            replicates.setdefault(file.track, []).append(file)
    return dict(sorted(replicates.items()))


def unknown_track(name: str, known: Iterable[str], advice: str = "") -> InputError:
    """Names the nearest of the `known` tracks, which a file's name often holds as a part."""
    names = {one.upper(): one for one in sorted(known, key=len, reverse=True)}
    close = [one for one in names if one in name.upper()]
    close = close or difflib.get_close_matches(name.upper(), names, n=1)
    guess = f" Did you mean {names[close[0]]}?" if close else ""
    return InputError(
        f"no track is known as {name}.{guess} Give tracks as NAME=FILE, where NAME is one of "
        f"{listing(sorted(names.values()), 40)}.{advice}"
    )

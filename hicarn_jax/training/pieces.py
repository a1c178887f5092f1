"""Which parts of which files train a model, and which validate it."""

import dataclasses
import fnmatch
import glob
import zipfile
import zlib
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
from ml_collections import ConfigDict

from hicarn_jax.common.chroms import plain_name
from hicarn_jax.common.errors import InputError, listing
from hicarn_jax.contacts.hot_pixels import tamed
from hicarn_jax.io.read import open_map
from hicarn_jax.methods.base import MIN_BINS, Method
from hicarn_jax.methods.devices import Arrays

SPLITS = ("train", "validation")

_HELD_OUT_SHARE = 0.1


@dataclasses.dataclass(frozen=True)
class Piece:
    """A chromosome of a map, or all of an .npz of tiles."""

    path: Path
    chrom: str = ""
    part: str = "whole"  # or the "head" or "tail" of a chromosome that both splits use


def split_pieces(config: ConfigDict) -> dict[str, list[Piece]]:
    """Validation pieces never train. If none is named, the end of each chromosome is held out."""
    if not config.data.train:
        raise InputError(
            "the config names no maps. Set data.train, as in --config.data.train=a.cool."
        )
    validation = _expand(config.data.validation, config)
    train = [piece for piece in _expand(config.data.train, config) if piece not in validation]
    if validation:
        return {"train": train, "validation": validation}
    if not all(piece.chrom for piece in train):
        raise InputError("tiles cannot be split by position. Name a file in data.validation too.")
    return {
        split: [dataclasses.replace(piece, part=part) for piece in train]
        for split, part in zip(SPLITS, ("head", "tail"), strict=True)
    }


def split_records(method: Method, pieces: Sequence[Piece], split: str) -> Iterator[Arrays]:
    """The same pieces and seed always give the same records."""
    config, count = method.config, 0
    chroms: dict[Path, list[str]] = {}
    for piece in (piece for piece in pieces if piece.chrom):
        chroms.setdefault(piece.path, []).append(piece.chrom)
    maps = {path: open_map(path, _resolution(config), names) for path, names in chroms.items()}
    weights = {path: contacts.weights() for path, contacts in maps.items()}

    def records_of(piece: Piece) -> Iterator[Arrays]:
        if not piece.chrom:
            return method.file_records(piece.path)
        contacts, balancing = maps[piece.path], weights[piece.path]
        band = tamed(contacts.band(piece.chrom, method.training_width, raw=True))
        start, stop = _bounds(band.mask, piece.part)
        if band.mask[start:stop].sum() < MIN_BINS:
            return iter(())
        first = contacts.bins.spans[piece.chrom].start
        values = balancing.values[first + start : first + stop] if balancing else None
        rng = np.random.default_rng(
            [config.seed, zlib.crc32(f"{piece.path.name} {piece.chrom}".encode())]
        )
        return method.records(band.crop(start, stop), values, rng, train=split == "train")

    for piece in pieces:
        for record in records_of(piece):
            count += 1
            yield record
    if not count:
        raise InputError(
            f"there is nothing for the {split} split: it needs a piece of at least {MIN_BINS} bins "
            "with reads. Name more in data.train or data.validation."
        )
    if split == "train":
        yield from method.extra_records(np.random.default_rng(config.seed))


def _resolution(config: ConfigDict) -> int | None:
    return None if config.data.own_resolutions else config.data.resolution


def _bounds(mask: np.ndarray, part: str) -> tuple[int, int]:
    mappable = np.flatnonzero(mask)
    if not len(mappable):
        return 0, 0
    first, stop = int(mappable[0]), int(mappable[-1]) + 1
    held_out = max(round(_HELD_OUT_SHARE * len(mappable)), 2 * MIN_BINS)
    divide = int(mappable[-held_out]) if len(mappable) >= 3 * held_out else stop
    return {"whole": (first, stop), "head": (first, divide), "tail": (divide, stop)}[part]


def _expand(entries: Sequence[str], config: ConfigDict) -> list[Piece]:
    """An entry is `FILES` or `FILES@CHROMS`. Both take wildcards; `+` joins chromosomes."""
    pieces: list[Piece] = []
    for entry in entries:
        files, _, chroms = entry.rpartition("@") if "@" in Path(entry).name else (entry, "", "*")
        folder = Path(config.data_dir).expanduser()
        found = sorted(glob.glob(str(Path(files).expanduser()), root_dir=folder))
        if not found:
            raise InputError(f"no file {folder / files}. Is --config.data_dir right?")
        for path in ((folder / name).resolve() for name in found):
            pieces += _pieces_of(path, chroms.split("+"), _resolution(config))
    return list(dict.fromkeys(pieces))


def _pieces_of(path: Path, patterns: Sequence[str], resolution: int | None) -> Iterator[Piece]:
    if _holds_tiles(path):
        yield Piece(path)
        return
    # A file that does not name its chromosome takes the name after the `@`.
    contacts = open_map(path, resolution, [name for name in patterns if not glob.has_magic(name)])
    contacts.refuse_enhanced()
    names = contacts.bins.sizes
    for pattern in patterns:
        matches = [n for n in names if fnmatch.fnmatchcase(plain_name(n), plain_name(pattern))]
        if not matches:
            raise InputError(f"{path} has no chromosome {pattern!r}. It has {listing(names)}.")
        yield from (Piece(path, name) for name in matches)


def _holds_tiles(path: Path) -> bool:
    """The authors save both tiles and whole chromosomes as .npz."""
    if path.suffix.lower() != ".npz" or not zipfile.is_zipfile(path):
        return False
    with zipfile.ZipFile(path) as archive:
        return "target.npy" in archive.namelist()

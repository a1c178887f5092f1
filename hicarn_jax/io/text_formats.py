"""Tells the text formats apart, by their first lines."""

import itertools
import re
import statistics
from pathlib import Path

from xopen import xopen

from hicarn_jax.common.errors import InputError
from hicarn_jax.common.lines import NotTextError, read_lines
from hicarn_jax.common.table_layout import find_delimiter, holds_data, split_line
from hicarn_jax.contacts.contact_map import ContactMap
from hicarn_jax.io.dense_reader import open_dense
from hicarn_jax.io.hints import Hints
from hicarn_jax.io.pairs_reader import PAIRS, VALID_PAIRS, open_pairs
from hicarn_jax.io.triplet_reader import is_hicpro, open_hicpro, open_triplets

_TELLING_LINES = 12
_FORMATS = ".cool, .mcool, .hic, .pairs, .npz, HiC-Pro, a Juicer dump, triplets or a dense matrix"
_VALID_PAIR = re.compile(r"[^\t]*(\t[^\t]+\t\d+\t[+-]){2}(\s|$)")
_UNPACK = "Unpack it first, as with `gunzip --keep`."
# What is often given for a map, by its first bytes once it is decompressed.
_OTHERS = {
    rb"\x89HDF": f"a compressed HDF5 file, such as a cooler. {_UNPACK}",
    rb"HIC\0": f"a compressed .hic file. {_UNPACK}",
    rb"PK\x03\x04": f"a compressed .npz file. {_UNPACK}",
    rb"(?s).{257}ustar": "a tar archive. Unpack it with `tar xf`, and name the map or its folder.",
    rb"BAM\x01": "a BAM file of reads. Turn it into pairs with `pairtools parse`.",
    rb"\x93NUMPY": "a NumPy array. Save it with `numpy.savez(FILE, hic=matrix)`.",
}


def open_text(hints: Hints, pairs_resolution: int) -> ContactMap:
    path = hints.path
    try:
        lines = next(read_lines(path), [])
    except NotTextError as error:
        raise InputError(f"{path} is {_what_else(path)}") from error
    if not lines:
        raise InputError(f"{path} is empty. Fetch it again.")
    if lines[0].startswith("## pairs format") or ".pairs" in path.suffixes[-2:]:
        return open_pairs(path, pairs_resolution, PAIRS)
    head = list(itertools.islice(filter(holds_data, lines), _TELLING_LINES))
    del lines
    if not head:
        raise InputError(f"{path} has no contacts.")
    if _VALID_PAIR.match(head[0]):
        return open_pairs(path, pairs_resolution, VALID_PAIRS)
    delimiter = find_delimiter(head)
    width = _width([split_line(line, delimiter) for line in head])
    if "norm" in "".join(path.suffixes) and width == 1:
        raise InputError(
            f"{path} is a norm vector, not a map. Name the .RAWobserved dump: a vector of the "
            "same name beside it is read too."
        )
    if width < 3:
        raise InputError(f"{path} is not a contact map. Use {_FORMATS}.")
    # Triplets may have row names.
    if width > 4:
        return open_dense(hints, delimiter, width)
    return open_hicpro(hints) if is_hicpro(path) else open_triplets(hints)


def _what_else(path: Path) -> str:
    with xopen(path, "rb", threads=0) as stream:
        start = stream.read(512)
    known = (what for pattern, what in _OTHERS.items() if re.match(pattern, start))
    return next(known, f"not a contact map, nor UTF-8 text. Use {_FORMATS}.")


def _width(rows: list[list[str]]) -> int:
    """The usual number of cells, less any that are empty at the end of every row."""
    usual = statistics.mode(len(row) for row in reversed(rows))
    filled = (place for row in rows for place, cell in enumerate(row[:usual], 1) if cell)
    return max(filled, default=0)

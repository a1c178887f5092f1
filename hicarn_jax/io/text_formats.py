"""Tells the text formats apart, by their first lines."""

import itertools
import statistics

from hicarn_jax.common.errors import InputError
from hicarn_jax.common.lines import NotTextError, read_lines
from hicarn_jax.common.table_layout import find_delimiter, holds_data, split_line
from hicarn_jax.contacts.contact_map import ContactMap
from hicarn_jax.io.dense_reader import open_dense
from hicarn_jax.io.hints import Hints
from hicarn_jax.io.pairs_reader import open_pairs
from hicarn_jax.io.triplet_reader import is_hicpro, open_hicpro, open_triplets

_TELLING_LINES = 12
_FORMATS = ".cool, .mcool, .hic, .pairs, .npz, HiC-Pro, a Juicer dump, triplets or a dense matrix"


def open_text(hints: Hints, pairs_resolution: int) -> ContactMap:
    path = hints.path
    try:
        lines = next(read_lines(path), [])
    except NotTextError as error:
        raise InputError(f"{path} is not a contact map, nor UTF-8 text. Use {_FORMATS}.") from error
    if not lines:
        raise InputError(f"{path} is empty. Fetch it again.")
    if lines[0].startswith("## pairs format") or ".pairs" in path.suffixes[-2:]:
        return open_pairs(path, pairs_resolution)
    head = list(itertools.islice(filter(holds_data, lines), _TELLING_LINES))
    del lines
    if not head:
        raise InputError(f"{path} has no contacts.")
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


def _width(rows: list[list[str]]) -> int:
    """The usual number of cells, less any that are empty at the end of every row."""
    usual = statistics.mode(len(row) for row in reversed(rows))
    filled = (place for row in rows for place, cell in enumerate(row[:usual], 1) if cell)
    return max(filled, default=0)

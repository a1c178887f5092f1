"""Opens bigWig files, and averages their signal."""

import contextlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from hicarn_jax.common.errors import InputError
from hicarn_jax.common.output import PathLike


@contextlib.contextmanager
def open_bigwig(path: PathLike) -> Iterator[Any]:
    import pybigtools

    file = Path(path).expanduser()
    if not file.is_file():
        raise InputError(f"no file {path}.")
    try:
        # As an open file, so that a name can never be taken for an address to fetch.
        with file.open("rb") as stream:
            yield pybigtools.open(stream)
    except InputError:
        raise
    except Exception as error:  # pybigtools has no common base for its exceptions.
        raise InputError(f"{path} is not a whole bigWig file ({error}).") from error


def mean_signal(bigwig: Any, chrom: str, start: int, end: int, bins: int) -> np.ndarray:
    """Where the file says nothing, the signal is zero."""
    return bigwig.values(chrom, start, end, bins=bins, exact=True, uncovered=0.0, fillna=0.0)

"""Where the analyses write, if they are asked to."""

import contextlib
import json
import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from hicarn_jax.common.errors import InputError
from hicarn_jax.common.output import PathLike, atomic_file, atomic_folder
from hicarn_jax.contacts.bins import Bins


def optional_folder(
    out: PathLike | None, inputs: Iterable[PathLike]
) -> contextlib.AbstractContextManager[Path | None]:
    return contextlib.nullcontext() if out is None else atomic_folder(out, inputs=inputs)


@contextlib.contextmanager
def optional_files(
    target: PathLike | None,
    endings: Sequence[str],
    inputs: Sequence[PathLike],
    beside: Sequence[str] = (),
) -> Iterator[list[Path]]:
    """Scratch paths for `target`, and for files that differ from it by the endings `beside`."""
    if target is None:
        yield []
        return
    path = Path(target)
    # This also keeps a map from being overwritten when an argument is forgotten.
    if path.suffix.lower() not in endings:
        raise InputError(f"the output's name must end in {' or '.join(endings)}; it is {target}.")
    with contextlib.ExitStack() as stack:
        paths = [path, *(path.with_suffix(ending) for ending in beside)]
        yield [stack.enter_context(atomic_file(one, inputs=inputs)) for one in paths]


def intervals(
    bins: Bins, chrom: str, starts: np.ndarray, stops: np.ndarray, suffix: str = ""
) -> pd.DataFrame:
    """BED's three columns for runs of a chromosome's bins."""
    first, last = (np.asarray(one, np.int64) * bins.resolution for one in (starts, stops))
    frame = pd.DataFrame({"start": first, "end": np.minimum(last, bins.sizes[chrom])})
    frame.insert(0, "chrom", chrom)
    return frame.add_suffix(suffix)


def bedpe(bins: Bins, chrom: str, ends: np.ndarray) -> pd.DataFrame:
    """BEDPE's six columns for rows of two bins."""
    halves = [intervals(bins, chrom, end, end + 1, str(n)) for n, end in enumerate(ends.T, 1)]
    return pd.concat(halves, axis=1)


def write_json(record: Mapping[str, Any], path: Path) -> None:
    """Tables become lists of rows. What is not a finite number becomes null, as JSON has it."""
    path.write_text(json.dumps(_plain(record), indent=2, allow_nan=False) + "\n", encoding="utf-8")


def _plain(value: Any) -> Any:
    if isinstance(value, pd.DataFrame):
        return _plain(value.to_dict("records"))
    if isinstance(value, Mapping):
        return {key: _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    if isinstance(value, np.generic):
        return _plain(value.item())
    return None if isinstance(value, float) and not math.isfinite(value) else value

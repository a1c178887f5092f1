"""Outputs that appear whole or not at all."""

import contextlib
import os
import tempfile
from collections.abc import Iterable, Iterator
from pathlib import Path

from hicarn_jax.common.errors import InputError

PathLike = str | os.PathLike[str]


@contextlib.contextmanager
def atomic_file(path: PathLike, *, inputs: Iterable[PathLike] = ()) -> Iterator[Path]:
    """Yields a scratch path that replaces `path` if the block succeeds.

    Enter it before the work: that is when a bad destination is refused.
    """
    target = Path(path).expanduser()
    if target.is_dir():
        raise InputError(f"{target} is a folder. Name a file to write.")
    _refuse_overwriting(target, inputs)
    with _scratch_folder(target) as scratch:
        yield scratch / target.name
        os.replace(scratch / target.name, target)


@contextlib.contextmanager
def atomic_folder(path: PathLike, *, inputs: Iterable[PathLike] = ()) -> Iterator[Path]:
    """Yields a scratch folder whose files move into `path` if the block succeeds.

    Files of other names that are already in `path` stay.
    """
    target = Path(path).expanduser().absolute()
    if target.exists() and not target.is_dir():
        raise InputError(f"{target} is a file. Name a folder to write into.")
    nearest = next(folder for folder in (target, *target.parents) if folder.exists())
    with _scratch_folder(nearest / target.name) as scratch:
        yield scratch
        moves = {
            file: target / file.relative_to(scratch)
            for file in scratch.rglob("*")
            if file.is_file()
        }
        protected = list(inputs)
        for destination in moves.values():
            _refuse_overwriting(destination, protected)
        for file, destination in moves.items():
            destination.parent.mkdir(parents=True, exist_ok=True)
            os.replace(file, destination)


def _refuse_overwriting(target: Path, inputs: Iterable[PathLike]) -> None:
    if target.exists() and any(os.path.exists(one) and target.samefile(one) for one in inputs):
        raise InputError(f"{target} is an input, and is never overwritten. Name another output.")


@contextlib.contextmanager
def _scratch_folder(target: Path) -> Iterator[Path]:
    # Beside the target, because a rename is atomic only within one file system.
    try:
        scratch = tempfile.TemporaryDirectory(prefix=f".{target.name}.partial-", dir=target.parent)
    except OSError as error:
        raise InputError(f"cannot write in {target.parent}: {error.strerror}.") from error
    with scratch as name:
        yield Path(name)

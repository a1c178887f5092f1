"""Outputs that appear whole or not at all."""

import contextlib
import errno
import glob
import os
import re
import shutil
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import filelock

from hicarn_jax.common.errors import InputError

PathLike = str | os.PathLike[str]

_LOCK = "lock"
_NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


def check_writable(path: PathLike) -> None:
    """Refuses a bad destination, for work that starts before its `atomic_file` can."""
    with _scratch_folder(_file_target(path)):
        pass


@contextlib.contextmanager
def atomic_file(path: PathLike, *, inputs: Iterable[PathLike] = ()) -> Iterator[Path]:
    """Yields a scratch path that replaces `path` if the block succeeds.

    Enter it before the work: that is when a bad destination is refused.
    """
    target = _file_target(path)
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


def _file_target(path: PathLike) -> Path:
    target = Path(path).expanduser()
    if target.is_dir():
        raise InputError(f"{target} is a folder. Name a file to write.")
    return target


def _refuse_overwriting(target: Path, inputs: Iterable[PathLike]) -> None:
    if target.exists() and any(os.path.exists(one) and target.samefile(one) for one in inputs):
        raise InputError(f"{target} is an input, and is never overwritten. Name another output.")


@contextlib.contextmanager
def _scratch_folder(target: Path) -> Iterator[Path]:
    prefix = f".{target.name}.partial-"
    # Beside the target, because a rename is atomic only within one file system.
    try:
        scratch = tempfile.TemporaryDirectory(prefix=prefix, dir=target.parent)
    except OSError as error:
        raise InputError(f"cannot write in {target.parent}: {error.strerror}.") from error
    with scratch as name, contextlib.ExitStack() as held:
        _remove_abandoned(target.parent.glob(f"{glob.escape(prefix)}*/{_LOCK}"))
        # Some cluster file systems have no locks.
        with contextlib.suppress(OSError, NotImplementedError):
            held.enter_context(filelock.FileLock(Path(name, _LOCK)))
        Path(name, "files").mkdir()
        try:
            yield Path(name, "files")
        except (OSError, RuntimeError) as error:
            # HDF5 gives the number only in its message.
            found = re.search(r"errno\W+(\d+)", str(error), re.IGNORECASE)
            if not found or int(found[1]) not in _NO_ROOM:
                raise
            reason = os.strerror(int(found[1]))
            raise InputError(f"cannot write {target}: {reason}. Make room there.") from error


def _remove_abandoned(locks: Iterable[Path]) -> None:
    """A run that was killed outright could not clear up, but it no longer holds its lock."""
    for lock in locks:
        with contextlib.suppress(OSError, NotImplementedError):
            with filelock.FileLock(lock, timeout=0):
                pass
            shutil.rmtree(lock.parent)

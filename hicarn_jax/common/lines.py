"""Reads the lines of a text file."""

from collections.abc import Iterator
from pathlib import Path

from xopen import xopen

from hicarn_jax.common.errors import InputError, damaged
from hicarn_jax.common.output import PathLike

_CHUNK_CHARACTERS = 1 << 25


class NotTextError(InputError):
    """For callers that can say better what the file should have been."""


def read_lines(path: PathLike) -> Iterator[list[str]]:
    """The lines of a text file, compressed or not, in chunks."""
    file = Path(path).expanduser()
    if not file.exists() or file.is_dir():
        raise InputError(f"no file {path}.")
    not_text = f"{path} is not UTF-8 text. From a spreadsheet, save it as 'CSV UTF-8'."
    try:
        with xopen(file, "rt", encoding="utf-8-sig", threads=0) as stream:
            while lines := stream.readlines(_CHUNK_CHARACTERS):
                if "\0" in lines[0]:
                    raise NotTextError(not_text)
                yield lines
    except UnicodeDecodeError as error:
        raise NotTextError(not_text) from error
    except (InputError, PermissionError, MemoryError):
        raise
    except Exception as error:  # Each compression library has exceptions of its own.
        raise damaged(path, error) from error

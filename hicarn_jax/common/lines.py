"""Reads the lines of a text file."""

import io
from collections.abc import Iterator
from pathlib import Path

from xopen import xopen

from hicarn_jax.common.errors import InputError, damaged
from hicarn_jax.common.output import PathLike

_CHUNK_CHARACTERS = 1 << 24
_LONGEST_LINE = 1 << 22  # a row of the widest dense matrix, at 80 characters a cell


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
            # `readlines` would follow a line that never ends until memory ran out.
            while text := stream.read(_CHUNK_CHARACTERS):
                lines = io.StringIO(text + stream.readline(_LONGEST_LINE + 1)).readlines()
                if "\0" in lines[0]:
                    raise NotTextError(not_text)
                if max(map(len, lines)) > _LONGEST_LINE:
                    raise InputError(
                        f"{path} has a line of over {_LONGEST_LINE:,} characters, so it is "
                        "neither a table nor a map."
                    )
                yield lines
    except UnicodeDecodeError as error:
        raise NotTextError(not_text) from error
    except (InputError, PermissionError, MemoryError):
        raise
    except Exception as error:  # Each compression library has exceptions of its own.
        raise damaged(path, error) from error

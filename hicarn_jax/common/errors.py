"""The one exception that means "your input", as opposed to "our bug"."""

import re
from collections.abc import Iterable

# A command in backticks is matched first, so that its flags are left alone.
_FLAG = re.compile(r"`[^`]*`|(?<![^\s(])--([a-z]\w*(?:\.\w+)*)(?:=(\S*[^\s.,;:)]))?")


class InputError(ValueError):
    """Says what is wrong, where, and what to do. The commands print it with no traceback.

    A message names an option as `--flag`. Python shows the keyword in its place.
    """

    @property
    def with_flags(self) -> str:
        """The message as a command prints it."""
        return super().__str__()

    def __str__(self) -> str:
        return _FLAG.sub(_as_keyword, self.with_flags)


def _as_keyword(found: re.Match[str]) -> str:
    name, value = found.groups()
    if not name:
        return found[0]
    if not value:
        return f"`{name}`"
    return f"{name}={value}" if re.fullmatch(r"[\d.]+(e-?\d+)?", value) else f'{name}="{value}"'


def listing(names: Iterable[object], most: int = 8) -> str:
    """Names for a message, cut short so that thousands of scaffolds stay one line."""
    words = [str(name) for name in names]
    rest = f" and {len(words) - most} more" if len(words) > most else ""
    return ", ".join(words[:most]) + rest


def damaged(path: object, cause: BaseException) -> InputError:
    reason = " ".join(str(cause).split())
    return InputError(f"{path} is cut short or damaged ({reason}). Fetch it again.")

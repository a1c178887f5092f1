"""The one exception that means "your input", as opposed to "our bug"."""

from collections.abc import Iterable


class InputError(ValueError):
    """Says what is wrong, where, and what to do. The commands print it with no traceback."""


def listing(names: Iterable[object], most: int = 8) -> str:
    """Names for a message, cut short so that thousands of scaffolds stay one line."""
    words = [str(name) for name in names]
    rest = f" and {len(words) - most} more" if len(words) > most else ""
    return ", ".join(words[:most]) + rest


def damaged(path: object, cause: BaseException) -> InputError:
    reason = " ".join(str(cause).split())
    return InputError(f"{path} is cut short or damaged ({reason}). Fetch it again.")

"""The errors that users see as a message, without a traceback."""

from collections.abc import Iterable
from difflib import get_close_matches


class InputError(ValueError):
    """Raise this error for bad input. A command prints the message with no traceback.

    Args:
        message: What is wrong, and how to correct it.
        setting: Where the wrong value is in the study file, as a tuple of keys. For example, pass
            `("weight",)` for the option `weight`. carryover then prints the line number.
    """

    def __init__(self, message: str, setting: tuple[str, ...] = ()) -> None:
        super().__init__(message)
        self.setting = setting


class RunError(RuntimeError):
    """A run that cannot go on, such as one whose loss is NaN; commands exit with 1."""


def unknown(what: str, name: str, valid: Iterable[str]) -> str:
    """Say that `name` is no valid `what`, and offer the nearest names."""
    names = sorted(valid)
    nearest = get_close_matches(name, names, n=3)
    hint = f" Did you mean {' or '.join(map(repr, nearest))}?" if nearest else ""
    listing = f" Valid: {', '.join(names)}." if 0 < len(names) <= 20 else ""
    return f"unknown {what} {name!r}.{hint}{listing}"

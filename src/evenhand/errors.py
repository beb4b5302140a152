"""The error and the warning that evenhand raises, and the wording they share."""

import difflib
from collections.abc import Iterable

from evenhand.options import in_python, in_shell, option


class InputError(ValueError):
    """The input cannot be used as given. The message is one line that names the cause.

    Parameters
    ----------
    message : str
        The cause, and the way out if there is one.

    Attributes
    ----------
    in_shell : str
        The message with each keyword spelt as the command line's flag.
    """

    def __init__(self, message: str) -> None:
        super().__init__(in_python(message))
        self.in_shell = in_shell(message)


class EvenhandWarning(UserWarning):
    """A result is degenerate: one class predicted, clusters collapsed, a target out of reach."""


def listing(values: Iterable[object], most: int = 8) -> str:
    """The first few values, quoted where they are text, for use in a message."""
    shown = [repr(value[:60]) if isinstance(value, str) else str(value) for value in values]
    rest = f" and {len(shown) - most:,} more" if len(shown) > most else ""
    return ", ".join(shown[:most]) + rest


def suggestion(wanted: str, known: Iterable[object]) -> str:
    """A sentence that offers the nearest known name, or lists them when none is near."""
    names = {str(name).casefold(): str(name) for name in known}
    nearest = difflib.get_close_matches(wanted.casefold(), names, n=1)
    if nearest:
        return f"Did you mean {names[nearest[0]]!r}?"
    return f"There are: {listing(names.values(), 12) or 'none'}."


def require_choice(what: str, value: object, choices: Iterable[str]) -> None:
    """Refuse a setting that is not one of its choices."""
    choices = list(choices)
    if value not in choices:
        raise InputError(f"There is no {what} {value!r}. {suggestion(str(value), choices)}")


def require_share(name: str, value: float, *, allow_one: bool = False) -> None:
    """Refuse the option ``name`` unless it lies strictly between 0 and 1."""
    if not (0 < value < 1 or (allow_one and value == 1)):
        top = "at most" if allow_one else "below"
        raise InputError(f"{option(name)} must be above 0 and {top} 1, such as 0.8; got {value}.")

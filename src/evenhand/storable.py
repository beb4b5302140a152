"""The list of classes that a saved model may hold, each under a name that never changes."""

from __future__ import annotations

from collections.abc import Callable
from typing import TypeVar

T = TypeVar("T", bound=type)

STORABLE: dict[str, type] = {}


def storable(name: str) -> Callable[[T], T]:
    """Let a class be saved as its attributes, which makes their names part of the file format.

    Attributes hold plain data: numbers, text, lists, tuples, dicts, NumPy arrays and other storable
    objects. A ``functools.cached_property`` is not saved.
    """

    def register(cls: T) -> T:
        STORABLE[name] = cls
        return cls

    return register

"""When two cells hold the same value, and when a cell holds none."""

from __future__ import annotations

import datetime
import math
import numbers
import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

import numpy as np

Key = str | int | float

#: Text that says "no value" wherever a number or an outcome is expected. Compared in lower case.
PLACEHOLDERS = frozenset({"?", "n/a", "#n/a", "n.a.", "na", "nan", "null", "-", "--", "–", "—", "."})

_PLAIN_NUMBER = re.compile(r"[+-]?((0|[1-9][0-9]*)(\.[0-9]*)?|\.[0-9]+)(e[+-]?[0-9]{1,2})?")


def plain(value: Any) -> Any:
    """The value as JSON would hold it: text without stray spaces, a number, a boolean or None."""
    if isinstance(value, str):
        return " ".join(value.split()) or None
    if isinstance(value, bool | np.bool_):
        return bool(value)
    if isinstance(value, numbers.Integral):
        return int(value)
    if isinstance(value, numbers.Real | Decimal):
        number = float(value)
        if math.isnan(number):
            return None
        return int(number) if number.is_integer() and abs(number) < 2**53 else number
    if value is None or type(value).__name__ in ("NAType", "NaTType"):
        return None
    if isinstance(value, datetime.datetime) and value.time() == datetime.time():
        return value.date().isoformat()
    return plain(str(value))


def key(value: Any) -> Key | None:
    """What a value is compared by: letter case and stray spaces do not count, and 1 equals "1.0".

    A blank gives None. A code with a leading zero stays text, so "01" and "1" differ.
    """
    value = plain(value)
    if not isinstance(value, str):
        return int(value) if isinstance(value, bool) else value
    text = unicodedata.normalize("NFKC", value).casefold()
    if text in ("true", "false"):
        return int(text == "true")
    if _PLAIN_NUMBER.fullmatch(text):
        return int(text) if text.lstrip("+-").isdigit() else plain(float(text))
    return text


def number(value: Any) -> float | None:
    """The value as a number, NaN for a blank or a placeholder, and None for any other text."""
    found = key(value)
    if found is None or found in PLACEHOLDERS or found == "none":
        return math.nan
    try:
        return float(found)
    except ValueError:
        return None


def order(found: Key) -> tuple[bool, Key]:
    """A sort key that puts numbers, by size, before text."""
    return isinstance(found, str), found


@dataclass
class Levels:
    """The different values of a column, with the spellings of each taken together."""

    names: list[Any]  #: the commonest spelling of each level, in sorted order
    codes: np.ndarray  #: the level of each value given, or -1 for a blank
    merged: list[list[str]]  #: the sets of spellings that were taken as one

    @classmethod
    def of(cls, values: Sequence[Any], counts: Sequence[float] | np.ndarray | None = None) -> Levels:
        """Sort ``values`` into levels. ``counts`` says how often each occurs."""
        keys = [key(value) for value in values]
        spellings: dict[Key, dict[Any, float]] = {}
        for position, (found, value) in enumerate(zip(keys, values, strict=True)):
            if found is not None:
                seen = spellings.setdefault(found, {})
                spelling = plain(value)
                seen[spelling] = seen.get(spelling, 0) + (1 if counts is None else counts[position])
        ranks: dict[Key | None, int] = {None: -1}
        names: list[Any] = []
        merged = []
        for found in sorted(spellings, key=order):
            ranked = [s for s, _ in sorted(spellings[found].items(), key=lambda s: (-s[1], str(s[0])))]
            ranks[found] = len(names)
            names.append(ranked[0])
            if len(ranked) > 1 and isinstance(found, str):
                merged.append(ranked)
        return cls(names, np.array([ranks[found] for found in keys], dtype=np.intp), merged)

    def notes(self, column: str) -> list[str]:
        """One sentence that says which spellings were merged, if any were."""
        sets = [" = ".join(map(repr, spellings[:6])) for spellings in self.merged[:6]]
        rest = f"; and {len(self.merged) - 6:,} more" if len(self.merged) > 6 else ""
        return [f"Merged spellings in {column!r}: {'; '.join(sets)}{rest}."] if sets else []

"""Whether a column of text holds numbers, and how they are written.

A `Survey` sees every cell before any is converted, so a late value counts as much as an early one.
"""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Callable
from typing import TYPE_CHECKING

from evenhand.options import option
from evenhand.tables.engine import literal
from evenhand.values import PLACEHOLDERS

if TYPE_CHECKING:
    import pyarrow as pa

#: Text that stands for a gap among numbers or dates, in lower case.
GAPS = sorted(PLACEHOLDERS | {"none", ""})

_SPACE = "[ \u00a0\u2009\u202f]"
_LEAD = "[1-9][0-9]{0,2}"
_SPACED = f"{_LEAD}(?:(?:{_SPACE}|['’])[0-9]{{3}})+"
_WITH_POINTS = rf"{_LEAD}(?:\.[0-9]{{3}})+"
_WITH_COMMAS = f"{_LEAD}(?:,[0-9]{{2,3}})*,[0-9]{{3}}"  # also as in India: 1,23,456
_POWER = "(?:[eE](?:[+-]?[0-9]{1,2}|-[0-9]{3}))"

# The first pattern that fits a cell names its kind. "." and "," prove the decimal mark; in "1.234"
# and "1,234" the mark could as well separate thousands.
_KINDS = {
    "whole": "0|[1-9][0-9]{0,17}",
    "code": "[0-9]+",
    "1.234": rf"{_LEAD}\.[0-9]{{3}}",
    ".": rf"(?:[0-9]+\.[0-9]*|\.[0-9]+){_POWER}?",
    "power": f"[0-9]+{_POWER}",
    "1,234": f"{_LEAD},[0-9]{{3}}",
    ",": rf"[0-9]*,[0-9]+{_POWER}?|(?:{_SPACED}|{_WITH_POINTS}),[0-9]+|{_WITH_POINTS}",
    "1,234.5": rf"(?:{_SPACED}|{_WITH_COMMAS})\.[0-9]+|{_WITH_COMMAS}",
    "1 234": _SPACED,
}
_CASTABLE = {"whole", "code", "1.234", ".", "power"}

_MONEY = r"(?:[A-Z]{0,2}[$¢£¤¥\x{20a0}-\x{20c0}]|EUR|USD|GBP|CHF|CAD|AUD|INR|JPY|SEK|NOK|DKK|PLN)"
_DIGITS = f"[.,]?[0-9](?:(?:[0-9.,'’]|{_SPACE})*[0-9])?"
_FORMATTED = (
    f"^(?P<before>[-+−–(]?{_SPACE}*(?:{_MONEY}{_SPACE}*[-−–(]?)?)(?P<body>{_DIGITS})"
    rf"(?P<after>[-−)]?(?:{_SPACE}*(?:%|{_MONEY})|{_SPACE}+\pL+)?[-−)]?)$"
)
_UNSIGNED = "[^-+−–()]*"
_ONE_SIGN = rf"^{_UNSIGNED}(?:[-+−–]|\({_UNSIGNED}\))?{_UNSIGNED}$"
_MANY = 20  # fewer different values than this, such as "36 months" and "60 months", are categories

#: Loosely, one cell that is a number. For judging a file's layout, never for converting.
NUMBER_LIKE = re.compile(r"[-+−–($€£¥\s]*[.,]?\d[\d.,'’\s]*([eE][-+]?\d+)?[-)%$€£¥\s]*")


class Unreadable(Exception):
    """A cell that stops its column from being read as numbers, and why. The table adds the line."""


class Survey:
    """The kinds of cell in one column of trimmed text, with an example of each."""

    def __init__(self, cells: pa.ChunkedArray | None = None) -> None:
        self.rows: Counter[str] = Counter()
        self.examples: dict[str, str] = {}
        self.units: dict[str, str] = {}  # "%", "$", "kg" or "" for none, and a cell that has it
        self.different = 0  # the most different numbers in one chunk
        self.formatted = False
        if cells is not None:
            self.add(cells)

    def add(self, cells: pa.Array | pa.ChunkedArray) -> None:
        import pyarrow as pa
        import pyarrow.compute as pc

        values, counts = pc.value_counts(cells.drop_null()).flatten()
        rest = self._sort(pa.table({"cell": values, "n": counts, "body": values}), "[+-]?")
        numbers = len(values) - len(rest)
        if numbers:
            self.units.setdefault("", "")
        if len(rest):
            rest = rest.filter(pc.invert(pc.is_in(pc.utf8_lower(rest["cell"]), pa.array(GAPS))))
            before, body, after = pc.extract_regex(rest["cell"], _FORMATTED).flatten()
            affixes = pc.binary_join_element_wise(before, after, "")  # a currency, a unit or an unusual sign
            fits = pc.match_substring_regex(affixes, _ONE_SIGN).fill_null(False)
            found = rest.set_column(2, "body", body).filter(fits)
            units = pc.replace_substring_regex(affixes.filter(fits), f"[-+−–()]|{_SPACE}", "")
            for unit in units.unique().to_pylist()[:3]:
                self.units.setdefault(unit, found["cell"][pc.index(units, unit).as_py()].as_py())
            self._count("text", rest.filter(pc.invert(fits)))
            malformed = self._sort(found, "")
            self._count("text", malformed)
            self.formatted |= len(found) > 0
            numbers += len(found) - len(malformed)
        self.different = max(self.different, numbers)

    def _sort(self, found: pa.Table, sign: str) -> pa.Table:
        """Count the cells whose body is a number, and return the others."""
        import pyarrow.compute as pc

        for kind, pattern in _KINDS.items():
            if not len(found):
                break
            fits = pc.match_substring_regex(found["body"], f"^{sign}(?:{pattern})$")
            if pc.any(fits).as_py():
                self._count("." if kind == "1,234.5" else kind, found.filter(fits))
                self.formatted |= kind not in _CASTABLE
                found = found.filter(pc.invert(fits))
        return found

    def _count(self, kind: str, found: pa.Table) -> None:
        if len(found):
            self.rows[kind] += int(found["n"].to_numpy().sum())
            self.examples.setdefault(kind, found["cell"][0].as_py())

    @property
    def is_numbers(self) -> bool:
        """Codes with leading zeros are not, nor are a few values with a word after them."""
        worded = [unit for unit in self.units if unit.isalpha()]
        are_labels = len(worded) > 1 or (worded and self.different < _MANY)
        return bool(self.rows) and not (are_labels or "text" in self.rows or "code" in self.rows)

    @property
    def has_stray_text(self) -> bool:
        """Nearly all numbers. A short scale such as 0, 1, 2, "3+" is categories, unless the text is rare."""
        total = self.rows.total()
        allowed = max(1, total / 10) if self.different >= 5 else total / 100
        return "code" not in self.rows and 0 < self.rows["text"] <= allowed

    @property
    def marks(self) -> set[str]:
        """The decimal marks that some cell proves."""
        return {".", ","} & set(self.rows)

    def sql(self, cell: str, stated: str | None, hint: Callable[[], str | None]) -> str:
        """SQL that converts ``cell``. ``hint`` gives the file's decimal mark, if the column cannot."""
        if "text" in self.rows:
            raise Unreadable(self.examples["text"], "is not a number")
        units = [unit for unit in self.units if unit]
        if len(units) > 1:
            raise Unreadable(self.units[units[1]], f"has another unit than {self.units[units[0]]!r}")
        if units and "" in self.units and (units[0] == "%" or units[0].isalpha()):
            raise Unreadable(self.units[units[0]], "has a unit that other numbers in the column lack")
        mark = self._mark(stated, hint)
        fractional = {".", ",", "power", "code", f"1{mark}234"} & set(self.rows)
        kind = "DOUBLE" if fractional or "%" in self.units or not self.rows else "BIGINT"
        if not self.formatted and mark == ".":
            cast = f"TRY_CAST({cell} AS {kind})"
            return f"nullif({cast}, 'nan'::DOUBLE)" if kind == "DOUBLE" else cast
        body = f"regexp_extract({cell}, {literal(f'{_DIGITS}[.]?{_POWER}?')})"
        digits = f"replace(regexp_replace({body}, '[^-+0-9eE{mark}]', '', 'g'), ',', '.')"
        scale = " || 'e-2'" if "%" in self.units else ""
        sign = f"CASE WHEN regexp_matches({cell}, '^[^0-9]*[-−–(]|[-−][^0-9]*$') THEN -1 ELSE 1 END"
        return f"{sign} * TRY_CAST(nullif({digits}, ''){scale} AS {kind})"

    def _mark(self, stated: str | None, hint: Callable[[], str | None]) -> str:
        if stated:
            for other in self.marks - {stated}:
                raise Unreadable(self.examples[other], f"is not a number with the decimal mark {stated!r}")
            return stated
        if len(self.marks) > 1:
            rare, usual = sorted(sorted(self.marks), key=self.rows.__getitem__)
            raise Unreadable(self.examples[rare], f"has another decimal mark than {self.examples[usual]!r}")
        unsure = self.examples.get("1.234") or self.examples.get("1,234")
        if self.marks or not unsure:
            return min(self.marks, default=".")
        if mark := hint():
            return mark
        ways = f"{option('decimal', '.')} or {option('decimal', ',')} to say which"
        raise Unreadable(unsure, f"could have decimals or thousands; give {ways}")

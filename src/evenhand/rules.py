"""Column rules: the one grammar that names a column and what counts as favourable."""

from __future__ import annotations

import math
import operator
import re
import unicodedata
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from evenhand.errors import InputError, listing, suggestion
from evenhand.options import option
from evenhand.values import PLACEHOLDERS, Key, Levels, key, number, plain

_OPERATOR = re.compile(r">=|<=|[=<>]")
#: Each cut-off's test, and the words for the values that meet it and those that do not.
_CUTS: dict[str, tuple[Callable[[Any, float], Any], str, str]] = {
    ">": (operator.gt, "over {}", "{} or under"),
    ">=": (operator.ge, "{} or over", "under {}"),
    "<": (operator.lt, "under {}", "{} or over"),
    "<=": (operator.le, "{} or under", "over {}"),
}
_SHORT_FORMS: dict[Key, Key] = {"y": "yes", "n": "no"}


def _matching_columns(name: str, columns: Sequence[str]) -> list[str]:
    if name in columns:
        return [name]
    return [column for column in columns if key(column) == key(name)]


def find_column(name: str, columns: Iterable[str]) -> str:
    """The column that the user means: the exact name, or else the only one alike but for case."""
    columns = list(columns)
    found = _matching_columns(str(name), columns)
    if len(found) > 1:
        raise InputError(f"{name!r} could be any of the columns {listing(found)}; type its exact name.")
    if not found:
        raise InputError(f"There is no column {name!r}. {suggestion(str(name), columns)}")
    return found[0]


def free_name(name: str, columns: Iterable[str]) -> str:
    """A name for a column of our own that overwrites none of the user's."""
    taken = {key(column) for column in columns}
    while key(name) in taken:
        name = f"evenhand_{name}"
    return name


@dataclass(frozen=True)
class Rule:
    """A column, alone (``race``), with values (``risk=Low,Medium``) or with a cut-off (``age>25``)."""

    column: str
    operator: str = ""
    operand: str = ""

    @classmethod
    def parse(cls, text: str, columns: Iterable[str]) -> Rule:
        """Read a rule. A whole column name wins over an operator inside it."""
        if not isinstance(text, str):
            raise InputError(f"A column rule is text, such as 'hired=Yes'; got a {type(text).__name__}.")
        columns = list(columns)
        operators = list(_OPERATOR.finditer(text))
        if not operators or _matching_columns(text, columns):
            return cls(find_column(text, columns))
        fitting = [found for found in operators if _matching_columns(text[: found.start()], columns)]
        split = fitting[-1] if fitting else operators[0]
        rule = cls(find_column(text[: split.start()], columns), split.group(), text[split.end() :].strip())
        if not rule.operand:
            raise InputError(f"The rule {text!r} has nothing after {rule.operator!r}.")
        if rule.is_cut and not math.isfinite(rule.cutoff):
            raise InputError(
                f"The cut-off in {text!r} is not a number such as 70 or 0.5. "
                f"To name a value, write '{rule.column}={rule.operator}{rule.operand}'."
            )
        return rule

    def __str__(self) -> str:
        return f"{self.column}{self.operator}{self.operand}"

    @property
    def is_cut(self) -> bool:
        return self.operator in _CUTS

    @property
    def cutoff(self) -> float:
        try:
            return float(self.operand[:-1] + "e-2" if self.operand.endswith("%") else self.operand)
        except ValueError:
            return math.nan

    def meets(self, numbers: Any, *, single: bool = False) -> Any:
        """Apply the cut-off to an array or to an engine's column expression.

        A column of ``single`` precision stores 0.7 as slightly less, so the cut-off is rounded alike.
        """
        return _CUTS[self.operator][0](numbers, float(np.float32(self.cutoff)) if single else self.cutoff)

    def split(self, values: Sequence[Any] = (), counts: Any = None) -> Split:
        """Settle the rule against the different values that its column holds."""
        if self.is_cut:
            _, inside, outside = _CUTS[self.operator]
            return Split(self, [], inside.format(self.operand), outside.format(self.operand), [], [])
        levels = Levels.of(values, counts)
        names = {key(name): name for name in levels.names}
        if not self.operator:
            example = next((n for k, n in names.items() if k in ("yes", 1)), next(iter(names.values()), "…"))
            form = f"'{self.column}={example}'" + (f" or '{self.column}>=…'" if len(names) > 8 else "")
            raise InputError(
                f"Say which value of {self.column!r} is favourable, with a rule such as {form}. "
                f"Its values are {listing(levels.names) or 'all blank'}."
            )
        parts = [self.operand] if key(self.operand) in names else self.operand.split(",")
        for part in parts:
            if key(part) not in names:
                hint = suggestion(part.strip(), levels.names)
                raise InputError(f"The value {part.strip()!r} never occurs in {self.column!r}. {hint}")
        chosen = list(dict.fromkeys(key(part) for part in parts))
        rest = {found: name for found, name in names.items() if found not in chosen}
        self._refuse_near_miss([names[found] for found in chosen], list(rest.values()))
        gaps = [name for found, name in rest.items() if found in PLACEHOLDERS]
        notes = levels.notes(self.column)
        if gaps:
            notes.append(f"In {self.column!r}, {listing(gaps)} was taken as blank.")
        inside = " or ".join(str(names[found]) for found in chosen)
        others = [name for found, name in rest.items() if found not in PLACEHOLDERS]
        return Split(self, [names[found] for found in chosen], inside, f"not {inside}", others, notes)

    def _refuse_near_miss(self, chosen: list[Any], others: list[Any]) -> None:
        outlines = {outline(name): name for name in chosen}
        for other in others:
            if (twin := outlines.get(outline(other))) is not None:
                raise InputError(
                    f"{self.column!r} holds {other!r} beside {twin!r}. If they mean the same, "
                    f"write '{self},{other}'; if not, rename one."
                )


def outline(value: Any) -> Key | None:
    """A value without the marks that slip in by accident: accents, stops, quotes, inner hyphens."""
    found = key(value)
    if not isinstance(found, str):
        return found
    text = "".join(c for c in unicodedata.normalize("NFKD", found) if unicodedata.category(c) not in "Mn Cf")
    text = re.sub(r"(?<=[^\W\d])[-_](?=\w)|\s", "", text.strip(".,;:!'\"` "))
    return _SHORT_FORMS.get(text, key(text) or found)


@dataclass
class Split:
    """A rule settled against data: it puts every value inside, outside or nowhere."""

    rule: Rule
    chosen: list[Any]
    inside: str
    outside: str
    others: list[Any]
    notes: list[str]

    def sides(self, values: Sequence[Any]) -> np.ndarray:
        """1 for each value that meets the rule, 0 for one that does not, and -1 for a blank."""
        if self.rule.is_cut:
            numbers = to_numbers(values, self.rule.column)
            single = getattr(values, "dtype", None) == np.float32
            return np.where(np.isnan(numbers), -1, self.rule.meets(numbers, single=single))
        side: dict[Any, int] = {
            **dict.fromkeys([None, *PLACEHOLDERS], -1),
            **{key(name): 1 for name in self.chosen},
        }
        return np.array([side.get(key(value), 0) for value in values], dtype=np.intp)

    def classes(self) -> tuple[Any, Any]:
        """The unfavourable and the favourable class: the column's own two values, or else words."""
        if len(self.chosen) == len(self.others) == 1 and type(self.chosen[0]) is type(self.others[0]):
            return self.others[0], self.chosen[0]
        return self.outside, self.inside

    def words(self) -> str:
        """The rule as part of a sentence, such as "score is 70 or over"."""
        return f"{self.rule.column} is {self.inside}"


def to_numbers(values: Sequence[Any], column: str) -> np.ndarray:
    """The values as floats with NaN for blanks. Any other text is an error."""
    if isinstance(values, np.ndarray) and values.dtype.kind in "biuf":
        return values.astype(float)
    numbers = [number(value) for value in values]
    if None in numbers:
        raise InputError(
            f"{column!r} must hold numbers, but it holds {plain(values[numbers.index(None)])!r}."
        )
    return np.array(numbers, dtype=float)


@dataclass(frozen=True)
class ScoreRule:
    """A score column and its favourable end: ``points:high`` or ``decile_score:low``."""

    column: str
    high: bool

    @classmethod
    def parse(cls, text: str, columns: Iterable[str]) -> ScoreRule:
        columns = list(columns)
        name, _, end = str(text).rpartition(":")
        if key(end) in ("high", "low") and name:
            return cls(find_column(name, columns), key(end) == "high")
        column = find_column(name if name and not _matching_columns(text, columns) else text, columns)
        raise InputError(f"Say which end of the score is favourable: '{column}:high' or '{column}:low'.")

    def __str__(self) -> str:
        return f"{self.column}:{'high' if self.high else 'low'}"


def sensitive_rules(sensitive: Any, columns: Iterable[str]) -> list[Rule]:
    """Read one rule or several. A whole number stands for the column at that position."""
    columns = list(columns)
    given = [sensitive] if isinstance(sensitive, str | int) else [] if sensitive is None else list(sensitive)
    if not given:
        raise InputError(f"Name at least one sensitive column, such as {option('sensitive', 'sex')}.")
    rules = []
    for item in given:
        if not isinstance(item, int | np.integer):
            rules.append(Rule.parse(item, columns))
        elif -len(columns) <= item < len(columns):
            rules.append(Rule(columns[item]))
        else:
            raise InputError(f"There is no column at position {item}; there are {len(columns)} columns.")
    names = [rule.column for rule in rules]
    if twice := [name for name in names if names.count(name) > 1]:
        raise InputError(f"{twice[0]!r} is named as sensitive twice; give it one rule.")
    return rules

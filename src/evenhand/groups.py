"""Rows to group codes, for any number of sensitive attributes with any number of values."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from evenhand.errors import InputError
from evenhand.rules import Rule, Split, find_column, outline
from evenhand.values import Levels, key

if TYPE_CHECKING:
    import pandas as pd

MAX_GROUPS = 5_000
MAX_NUMBER_GROUPS = 25
MOST_SPELLINGS = 10  #: with more values than this for each allowed group, merging them is not even tried
UNKNOWN, UNSEEN = -1, -2


def distinct(column: pd.Series) -> tuple[np.ndarray, Any, np.ndarray]:
    """Each row's position among the column's different values, those values, and their counts.

    Work done per value and spread with the positions costs nothing per row. A blank comes last.
    """
    codes, found = column.factorize()
    values: Any = found.to_numpy() if getattr(found.dtype, "kind", "O") in "biuf" else found.tolist()
    if len(codes) and codes.min() < 0:
        codes = np.where(codes < 0, len(found), codes)
        values = np.append(values, values.dtype.type(np.nan)) if found.dtype.kind == "f" else [*values, None]
    return codes, values, np.bincount(codes, minlength=len(values))


def outcome(frame: pd.DataFrame, rule: str) -> tuple[np.ndarray, Split]:
    """Apply a decision or label rule to a frame: 1 is favourable, 0 is not, -1 is blank."""
    parsed = Rule.parse(rule, frame.columns)
    codes, values, counts = distinct(frame[parsed.column])
    split = parsed.split(values, counts)
    sides = split.sides(values)[codes]
    require_met(split, sides)
    return sides, split


def require_met(split: Split, sides: np.ndarray) -> None:
    """Refuse a cut-off that nobody meets: like a value that never occurs, it is a slip."""
    if not (sides == 1).any():
        raise InputError(f"No row meets '{split.rule}'; check the cut-off against the column's scale.")


def require_few_groups(count: int, columns: Sequence[str]) -> None:
    if count > MAX_GROUPS:
        raise InputError(
            f"{' × '.join(columns)} makes more than {MAX_GROUPS:,} groups, which is the limit. Use fewer "
            "attributes, or cut one in two with a rule such as 'age>25' or 'race=White'."
        )


@dataclass
class Attribute:
    """One sensitive attribute: its column and the names of its groups."""

    column: str
    names: list[Any]
    split: Split | None
    notes: list[str]

    @classmethod
    def fit(cls, rule: Rule, values: Sequence[Any], counts: Any, *, numeric: bool) -> Attribute:
        """Find the groups among a column's different values. ``numeric`` is the column's own type."""
        if rule.operator:
            split = rule.split(values, counts)
            return cls(rule.column, [split.inside, split.outside], split, split.notes)
        if numeric:
            _refuse_measurement(rule.column, values)
        require_few_groups(len(values) // MOST_SPELLINGS, [rule.column])
        levels = Levels.of(values, counts)
        require_few_groups(len(levels.names), [rule.column])
        _refuse_near_twins(rule.column, levels.names)
        return cls(rule.column, levels.names, None, levels.notes(rule.column))

    def codes(self, values: Sequence[Any]) -> np.ndarray:
        """The group of each value, ``UNKNOWN`` for a blank and ``UNSEEN`` for a new one."""
        if self.split:
            return self.by_side(self.split.sides(values))
        known = {None: UNKNOWN, **{key(name): code for code, name in enumerate(self.names)}}
        return np.array([known.get(key(value), UNSEEN) for value in values], dtype=np.intp)

    @staticmethod
    def by_side(sides: np.ndarray) -> np.ndarray:
        """The groups of a two-sided rule: those who meet it come first."""
        return np.array([1, 0, UNKNOWN])[sides]

    def name(self, code: int) -> Any:
        return None if code < 0 else self.names[code]


def _refuse_near_twins(column: str, names: list[Any]) -> None:
    """``Female.`` beside ``Female`` may be one group or two, and a guess either way could be wrong."""
    seen: dict[Any, Any] = {}
    for name in names:
        if (first := seen.setdefault(outline(name), name)) is not name:
            raise InputError(
                f"{column!r} holds {name!r} beside {first!r}. Spell them alike, or rename one if they differ."
            )


def _refuse_measurement(column: str, values: Sequence[Any]) -> None:
    """Many different numbers are a measurement, unless they count up from 0 or 1 as codes do."""
    found = np.unique([value for value in values[: 4 * MAX_GROUPS] if key(value) is not None]).astype(float)
    if len(found) > MAX_NUMBER_GROUPS and not (found[0] in (0, 1) and (np.diff(found) == 1).all()):
        raise InputError(
            f"{column!r} holds many different numbers, and each would be a group. Cut it in two with a "
            f"rule such as '{column}>{found[len(found) // 2]:g}', or store it as text if they are codes."
        )


def combine(codes: Sequence[np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
    """Number the combinations of several code columns in sorted order.

    Returns each row's number, and for each number the first row that has it.
    """
    joint = np.zeros(len(codes[0]), dtype=np.int64)
    size = 1
    for column in codes:
        width = int(column.max(initial=0)) - UNSEEN + 1
        joint = joint * width + (column - UNSEEN)
        size = size * width
        if size > 4 * len(joint) + 1024:
            found, joint = np.unique(joint, return_inverse=True)
            size = len(found)
    first = np.full(size, len(joint))
    np.minimum.at(first, joint, np.arange(len(joint)))
    present = first < len(joint)
    return (np.cumsum(present) - 1)[joint], first[present]


def group_label(group: Mapping[str, Any]) -> str:
    """A group in words: "Black, Female". A bare number keeps its column's name."""
    return ", ".join(
        f"{column} unknown" if value is None else value if isinstance(value, str) else f"{column} {value}"
        for column, value in group.items()
    )


@dataclass
class Subgroups:
    """The combinations of sensitive values in a table.

    They are numbered by first appearance, so that nothing depends on how groups are named. Rows with
    a blank value form subgroups of their own, which are not ``known``.
    """

    attributes: list[Attribute]
    table: np.ndarray  #: one row per subgroup, holding its code for each attribute

    @classmethod
    def fit(cls, frame: pd.DataFrame, rules: Sequence[Rule]) -> tuple[Subgroups, np.ndarray]:
        """The subgroups of a frame, and each row's subgroup."""
        attributes = []
        columns = []
        for rule in rules:
            codes, values, counts = distinct(frame[rule.column])
            numeric = frame[rule.column].dtype.kind in "iuf"
            attributes.append(Attribute.fit(rule, values, counts, numeric=numeric))
            columns.append(attributes[-1].codes(values)[codes])
        joint, first = combine(columns)
        require_few_groups(len(first), [rule.column for rule in rules])
        table = np.column_stack([column[np.sort(first)] for column in columns])
        return cls(attributes, table), first.argsort().argsort()[joint]

    def __len__(self) -> int:
        return len(self.table)

    @property
    def columns(self) -> list[str]:
        return [attribute.column for attribute in self.attributes]

    @property
    def known(self) -> np.ndarray:
        """For each subgroup, whether none of its values is blank."""
        return self.table.min(axis=1) >= 0

    @property
    def notes(self) -> list[str]:
        return [note for attribute in self.attributes for note in attribute.notes]

    def describe(self, code: int | np.integer) -> dict[str, Any]:
        """A subgroup as column names and values."""
        return {a.column: a.name(level) for a, level in zip(self.attributes, self.table[code], strict=True)}

    def label(self, code: int) -> str:
        return group_label(self.describe(code))

    def codes(self, frame: pd.DataFrame) -> np.ndarray:
        """The subgroup of each new row. A combination that was not in the first table is an error."""
        names = [find_column(column, frame.columns) for column in self.columns]
        found = [distinct(frame[name]) for name in names]
        columns = [
            a.codes(values)[codes] for a, (codes, values, _) in zip(self.attributes, found, strict=True)
        ]
        joint, first = combine(columns)
        seen = {tuple(levels): code for code, levels in enumerate(self.table.tolist())}
        codes = np.array(
            [seen.get(tuple(int(c[row]) for c in columns), UNSEEN) for row in first], dtype=np.intp
        )
        if (codes == UNSEEN).any():
            row = first[codes == UNSEEN].min()
            values = ", ".join(f"{name} = {frame[name].iloc[row]}" for name in names)
            raise InputError(
                f"This model decides by group, and the group {values} was not in its training rows."
            )
        return codes[joint]

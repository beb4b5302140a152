"""The small table of counts that an audit works on, with raw values turned into codes."""

from __future__ import annotations

import hashlib
import json
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np

from evenhand.auditing.aggregate import Aggregation
from evenhand.errors import InputError
from evenhand.groups import Attribute, combine, distinct, require_few_groups, require_met
from evenhand.measures.rates import Tally, kinds
from evenhand.preparing.source import Source
from evenhand.rules import Rule, Split
from evenhand.values import key

if TYPE_CHECKING:
    import pandas as pd


@dataclass
class Cells:
    """One entry per combination of values that has a decision. A code of -1 is a blank."""

    groups: list[np.ndarray]  #: the codes of each sensitive attribute
    kind: np.ndarray
    people: np.ndarray
    weight: np.ndarray | None = None
    square: np.ndarray | None = None
    strata: list[np.ndarray] = field(default_factory=list)

    def tally(self, codes: np.ndarray, size: int) -> Tally:
        """Add the cells up by ``codes``, leaving out those coded -1."""
        return Tally.summed(codes + 1, size + 1, self.kind, self.people, self.weight, self.square)[1:]

    def overall(self) -> Tally:
        return self.tally(np.zeros_like(self.kind), 1)

    def fingerprint(self, attributes: Sequence[Attribute]) -> str:
        """A hash of the counts that no row order, spelling or engine changes."""
        codes, first = combine([*self.groups, *self.strata])
        tally = self.tally(codes, len(first))
        digest = hashlib.sha256(json.dumps([[key(name) for name in a.names] for a in attributes]).encode())
        digest.update(np.array([*self.groups, *self.strata])[:, first].astype("<i8").tobytes())
        digest.update(tally.people.astype("<i8").tobytes() + tally.weight.astype("<f4").tobytes())
        return digest.hexdigest()[:16]


@dataclass
class Grouping:
    """The groups of one table: the combinations of some attributes that occur, in sorted order."""

    attributes: list[Attribute]
    levels: np.ndarray  #: one row per group, holding its code for each attribute
    codes: np.ndarray  #: each cell's group, or -1

    @classmethod
    def of(cls, attributes: list[Attribute], columns: list[np.ndarray], people: np.ndarray) -> Grouping:
        known = np.all([column >= 0 for column in columns], axis=0) & (people > 0)
        codes = np.full(len(people), -1)
        codes[known], first = combine([column[known] for column in columns])
        require_few_groups(len(first), [attribute.column for attribute in attributes])
        return cls(attributes, np.column_stack([column[known][first] for column in columns]), codes)

    def __len__(self) -> int:
        return len(self.levels)

    def locate(self, columns: list[np.ndarray]) -> np.ndarray:
        """The group of other cells, or -1."""
        joint, first = combine([np.r_[own, other] for own, other in zip(self.levels.T, columns, strict=True)])
        position = np.full(len(first), -1)
        position[joint[: len(self)]] = np.arange(len(self))
        return position[joint[len(self) :]]

    def described(self) -> list[dict[str, Any]]:
        return [
            {
                attribute.column: attribute.names[code]
                for attribute, code in zip(self.attributes, row, strict=True)
            }
            for row in self.levels.tolist()
        ]


class Decoder:
    """Settles each rule against the values that the first aggregation found, and codes collected rows."""

    def __init__(self, source: Source, aggregation: Aggregation, counts: pd.DataFrame) -> None:
        self.source, self.aggregation, request = source, aggregation, aggregation.request
        if counts.empty:
            raise InputError("The table has no rows.")
        for name, column, what in (
            ("count", request.count, "a whole number"),
            ("weight", request.weight, "a number"),
        ):
            if column and (bad := int(counts[f"bad_{name}"].sum())):
                raise InputError(
                    f"Each {name} must be {what} of zero or more; in {column!r}, {bad:,} row(s) are not."
                )
        self.people = _people(counts)
        self._found = {rule: self._values(rule, counts) for rule in request.keys}
        self.attributes = [self._attribute(rule, sensitive=True) for rule in request.sensitive]
        self.strata = [self._attribute(rule, sensitive=False) for rule in request.strata]
        self.decision = self._split(request.decision)
        self.label = self._split(request.label) if request.label else None
        self.first = counts

    def _values(self, rule: Rule, counts: pd.DataFrame) -> tuple[np.ndarray, Any, bool]:
        """Each row's position among a key's values, the values, and whether they are numbers."""
        codes, values, _ = distinct(counts[self.aggregation.keys[rule]])
        values, numeric = self.source.typed(rule.column, values)
        return codes, values, numeric or self.aggregation.types[rule.column].is_numeric()

    def _attribute(self, rule: Rule, *, sensitive: bool) -> Attribute:
        codes, values, numeric = self._found[rule]
        return Attribute.fit(rule, values, np.bincount(codes, self.people), numeric=numeric and sensitive)

    def _split(self, rule: Rule) -> Split:
        codes, values, _ = self._found[rule]
        split = rule.split(values, np.bincount(codes, self.people))
        require_met(split, self._sides(split, values))
        return split

    def _sides(self, split: Split, values: Any) -> np.ndarray:
        return (
            np.asarray(values, dtype=np.intp)
            if self.aggregation.is_applied(split.rule)
            else split.sides(values)
        )

    def cells(self, counts: pd.DataFrame) -> tuple[Cells, np.ndarray]:
        """The collected rows that have a decision, as cells, and the mask that picks them."""
        request = self.aggregation.request
        found = (
            self._found
            if counts is self.first
            else {rule: self._values(rule, counts) for rule in request.keys}
        )

        def sides(split: Split) -> np.ndarray:
            codes, values, _ = found[split.rule]
            return self._sides(split, values)[codes]

        def coded(rule: Rule, attribute: Attribute) -> np.ndarray:
            codes, values, _ = found[rule]
            return (
                attribute.by_side(sides(attribute.split))
                if attribute.split
                else attribute.codes(values)[codes]
            )[kept]

        decisions = sides(self.decision)
        kept = (decisions >= 0) & (_people(counts) > 0)
        weights = [
            counts[name].to_numpy(dtype=float)[kept] if request.weight else None
            for name in ("weight", "square")
        ]
        cells = Cells(
            list(map(coded, request.sensitive, self.attributes)),
            kinds(decisions, sides(self.label) if self.label else None)[kept],
            _people(counts)[kept],
            weights[0],
            weights[1],
            list(map(coded, request.strata, self.strata)),
        )
        return cells, kept

    @property
    def notes(self) -> list[str]:
        parts: list[Any] = [*self.attributes, *self.strata, self.decision, *filter(None, [self.label])]
        return list(dict.fromkeys(note for part in [self.source, *parts] for note in part.notes))


def _people(counts: pd.DataFrame) -> np.ndarray:
    return counts["people" if "people" in counts else "rows"].to_numpy(dtype=float)

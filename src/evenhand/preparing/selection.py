"""A request's rules, read against a table's columns."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from evenhand.errors import InputError
from evenhand.options import option
from evenhand.preparing.request import Names, PeopleRequest, names_in
from evenhand.rules import Rule, ScoreRule, find_column, sensitive_rules


@dataclass(frozen=True)
class Selection:
    """The part that each column plays."""

    sensitive: list[Rule]
    decision: Rule | None
    label: Rule | None
    score: ScoreRule | None
    weight: str | None
    count: str | None
    strata: list[Rule]
    drop: list[str]
    keep: list[str]

    @classmethod
    def of(cls, request: PeopleRequest, columns: list[str]) -> Selection:
        def read(name: str, parse: Callable[[Any, list[str]], Any]) -> Any:
            return None if request.rule(name) is None else parse(request.rule(name), columns)

        def found(names: Names | None) -> list[str]:
            return [find_column(name, columns) for name in names_in(names)]

        return cls(
            sensitive_rules(request.rule("sensitive"), columns),
            read("decision", Rule.parse),
            read("label", Rule.parse),
            read("score", ScoreRule.parse),
            read("weight", find_column),
            read("count", find_column),
            sensitive_rules(request.strata, columns) if request.strata else [],
            found(request.drop),
            found(request.keep),
        )

    def __post_init__(self) -> None:
        if both := [rule.column for rule in self.strata if rule in self.sensitive]:
            raise InputError(f"{both[0]!r} cannot be both sensitive and a stratum.")
        if both := [name for name in self.drop if name in self.keep]:
            raise InputError(f"{both[0]!r} is named by both {option('drop')} and {option('keep')}.")

    @property
    def keys(self) -> list[Rule]:
        """The rules whose columns the rows are grouped by, each once."""
        outcomes = [rule for rule in (self.decision, self.label) if rule]
        return list(dict.fromkeys([*self.sensitive, *outcomes, *self.strata]))

    @property
    def amounts(self) -> list[str]:
        """The columns that are summed, and so must hold numbers."""
        return [column for column in (self.weight, self.count, self.score and self.score.column) if column]

    def rules(self) -> dict[str, Any]:
        """The rules as the arguments of ``audit``, with each column's exact name."""
        single = {name: getattr(self, name) for name in ("decision", "label", "score", "weight", "count")}
        return {
            "sensitive": [str(rule) for rule in self.sensitive],
            **{name: value and str(value) for name, value in single.items()},
            "strata": [str(rule) for rule in self.strata],
        }

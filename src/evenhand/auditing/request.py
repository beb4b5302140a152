"""What an audit was asked for, with every rule read against the table's columns."""

from __future__ import annotations

import shlex
from dataclasses import dataclass
from typing import Any

from evenhand.errors import InputError, require_share
from evenhand.rules import Rule, ScoreRule, find_column, sensitive_rules


@dataclass
class Request:
    sensitive: list[Rule]
    decision: Rule
    label: Rule | None
    score: ScoreRule | None
    weight: str | None
    count: str | None
    strata: list[Rule]
    target: float
    reference: dict[str, Any]

    @classmethod
    def parse(cls, columns: list[str], **given: Any) -> Request:
        def optional(name: str, read: Any) -> Any:
            return None if given[name] is None else read(given[name], columns)

        require_share("target", given["target"], allow_one=True)
        request = cls(
            sensitive_rules(given["sensitive"], columns),
            Rule.parse(given["decision"], columns),
            optional("label", Rule.parse),
            optional("score", ScoreRule.parse),
            optional("weight", find_column),
            optional("count", find_column),
            sensitive_rules(given["strata"], columns) if given["strata"] else [],
            float(given["target"]),
            {find_column(name, columns): value for name, value in (given["reference"] or {}).items()},
        )
        request._check()
        return request

    def _check(self) -> None:
        sensitive = [rule.column for rule in self.sensitive]
        for column in self.reference:
            if column not in sensitive:
                raise InputError(
                    f"The reference names {column!r}, which is not one of the sensitive columns."
                )
        for rule in self.strata:
            if rule in self.sensitive:
                raise InputError(f"{rule.column!r} cannot be both sensitive and a stratum.")

    @property
    def keys(self) -> list[Rule]:
        """The rules whose columns the rows are grouped by, each once."""
        return list(
            dict.fromkeys([*self.sensitive, self.decision, *filter(None, [self.label]), *self.strata])
        )

    @property
    def amounts(self) -> list[str]:
        """The columns that are summed, and so must hold numbers."""
        return [column for column in (self.weight, self.count, self.score and self.score.column) if column]

    def rules(self) -> dict[str, Any]:
        """The request as the arguments of ``audit``."""
        single = {name: getattr(self, name) for name in ("decision", "label", "score", "weight", "count")}
        return {
            "sensitive": [str(rule) for rule in self.sensitive],
            **{name: value and str(value) for name, value in single.items()},
            "strata": [str(rule) for rule in self.strata],
            "reference": {column: str(value) for column, value in self.reference.items()},
            "target": self.target,
        }

    def command(self, source: list[str]) -> str:
        """The command that repeats the audit, given the words that name its input."""
        words = ["evenhand", "audit", *source]
        for name, value in self.rules().items():
            values = [f"{c}={v}" for c, v in value.items()] if isinstance(value, dict) else value
            for item in values if isinstance(values, list) else [values] * (values is not None):
                words += [f"--{name}", str(item)]
        return shlex.join(words)

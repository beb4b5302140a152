"""The result of an audit."""

from __future__ import annotations

from itertools import combinations
from typing import TYPE_CHECKING, Any

import numpy as np

from evenhand.auditing.finding import finding
from evenhand.auditing.records import records
from evenhand.auditing.table import Table, own_figures
from evenhand.errors import InputError
from evenhand.groups import group_label
from evenhand.measures.meanings import MEANINGS
from evenhand.measures.verdicts import together
from evenhand.results import DictResult, jsonable
from evenhand.rules import find_column

if TYPE_CHECKING:
    import pandas as pd

MAX_PAIRED_GROUPS = 300


class AuditResult(DictResult):
    """Every figure of an audit. ``to_dict()`` has them all; ``groups`` has them as a frame."""

    kind = "audit"

    def __init__(self, tables: list[Table], target: float, favourable: dict[str, str | None]) -> None:
        self._tables, first = tables, tables[0]
        comparisons = sum(table.standing.comparisons for table in tables)
        figures = [table.to_dict(target, comparisons) for table in tables]
        verdict = together(table["verdict"] for table in figures if table["comparable"])
        overall = records(own_figures(first.everyone, first.labelled, first.weighted))[0]
        if first.labelled:
            overall.update(jsonable(first.everyone.performance()))
        ratios = [table["worst_ratio"] for table in figures if table["worst_ratio"] is not None]
        super().__init__(
            {
                "schema": 1,
                "rows": overall["n"],
                "favourable": favourable,
                "target": target,
                "verdict": verdict,
                "finding": finding(figures, verdict, target),
                "worst_ratio": min(ratios, default=None),
                "overall": overall,
                "tables": figures,
                "notes": [],
                "meanings": {name: meaning.text for name, meaning in MEANINGS.items()},
            }
        )

    @property
    def verdict(self) -> str:
        """One of "passes", "fails" and "inconclusive"."""
        return self.data["verdict"]

    @property
    def finding(self) -> str:
        return self.data["finding"]

    @property
    def worst_ratio(self) -> float | None:
        """The lowest sizeable rate over the highest, in the table where that is worst."""
        return self.data["worst_ratio"]

    @property
    def groups(self) -> pd.DataFrame:
        """One row for each group of each table. An interval takes two columns, ``_low`` and ``_high``."""
        return _frame(
            [
                {"by": " × ".join(table["by"]), **group, "group": group_label(group["group"])}
                for table in self.data["tables"]
                for group in table["groups"]
            ]
        )

    def pair(self, group: dict[str, Any], other: dict[str, Any]) -> dict[str, Any]:
        """Every measure of one group against another: ``pair({"sex": "F"}, {"sex": "M"})``."""
        columns = self._tables[-1].by
        group, other = (
            {find_column(name, columns): value for name, value in g.items()} for g in (group, other)
        )
        table = self._table([*group, *other] if group.keys() == other.keys() else [])
        return self._against(table, *(np.flatnonzero(table.matching(wanted)) for wanted in (group, other)))[0]

    def pairs(self, by: str | list[str] | None = None) -> pd.DataFrame:
        """Every measure for every pair of groups, the lower rate first. By default, of the intersection."""
        columns = self._tables[-1].by
        table = self._table(
            [find_column(name, columns) for name in ([by] if isinstance(by, str) else by or columns)]
        )
        if not 2 <= len(table.groups) <= MAX_PAIRED_GROUPS:
            raise InputError(
                f"Listing all pairs takes 2 to {MAX_PAIRED_GROUPS} groups; there are {len(table.groups)}."
            )
        first, second = np.array(list(combinations(table.selection.value.argsort(kind="stable"), 2))).T
        found = self._against(table, first, second)
        return _frame(
            [{**row, "group": group_label(row["group"]), "other": group_label(row["other"])} for row in found]
        )

    def _table(self, columns: list[str]) -> Table:
        for table in self._tables:
            if set(table.by) == set(columns):
                return table
        raise InputError("Name both groups by the same one sensitive column, or both by all of them.")

    @staticmethod
    def _against(table: Table, first: np.ndarray, second: np.ndarray) -> list[dict[str, Any]]:
        names = {"group": [table.groups[i] for i in first], "other": [table.groups[i] for i in second]}
        return records({**names, **table.against(first, second)})


def _frame(rows: list[dict[str, Any]]) -> pd.DataFrame:
    import pandas as pd

    def flat(row: dict[str, Any]) -> Any:
        for name, value in row.items():
            if name.endswith("_ci"):
                ends = [np.nan if end is None else end for end in value or [None, None]]
                yield from zip((f"{name[:-3]}_low", f"{name[:-3]}_high"), ends, strict=True)
            elif name not in ("remedies", "undefined", "calibration"):
                yield name, np.nan if value is None else value

    return pd.DataFrame([dict(flat(row)) for row in rows])

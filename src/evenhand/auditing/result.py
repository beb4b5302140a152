"""The result of an audit."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import field
from itertools import combinations
from typing import TYPE_CHECKING, Any

import numpy as np

from evenhand.auditing.figures import AuditTable, Rates, ScoreSummary
from evenhand.auditing.group_table import GroupTable
from evenhand.errors import InputError
from evenhand.groups import group_label
from evenhand.measures.counts import Counts
from evenhand.measures.records import records
from evenhand.results import HIDDEN, OPTIONAL, Favourable, Provenance, Result, jsonable
from evenhand.rules import find_column

if TYPE_CHECKING:
    import pandas as pd

MAX_PAIRED_GROUPS = 300


class AuditResult(Result):
    """Every figure of an audit. Its attributes are the keys of ``to_dict()``.

    Attributes
    ----------
    verdict : {"passes", "fails", "inconclusive"}
        The verdict on all the tables.
    finding : str
        The verdict and its reason, in plain words.
    worst_ratio : float or None
        The lowest sizeable rate over the highest, in the table where that is worst.
    tables : sequence of AuditTable
        One for each attribute, then their intersection.
    counts : Counts
        What the figures come from. They can be added to those of another audit.
    """

    rows: int
    favourable: Favourable
    target: float
    verdict: str
    worst_ratio: float | None
    overall: Rates
    tables: Sequence[AuditTable]
    meanings: Mapping[str, str]
    score: ScoreSummary | None = field(metadata=OPTIONAL)
    blank: Mapping[str, int] | None = field(metadata=OPTIONAL)
    provenance: Provenance | None = field(metadata=OPTIONAL)
    counts: Counts = field(metadata=HIDDEN)
    _tables: Sequence[GroupTable] = field(metadata=HIDDEN)

    @property
    def groups(self) -> pd.DataFrame:
        """One row for each group of each table. An interval takes two columns, ``_low`` and ``_high``."""
        return _frame(
            [
                {"by": " × ".join(table.by), **group.entries, "group": group_label(group.group)}
                for table in self.tables
                for group in table.groups
            ]
        )

    def pair(self, group: Mapping[str, Any], other: Mapping[str, Any]) -> dict[str, Any]:
        """Compare one group with another on every measure.

        Parameters
        ----------
        group, other : dict
            Each names a group by one sensitive column or by all of them, as ``{"sex": "F"}``.

        Returns
        -------
        dict
            The figures of ``group`` against ``other``.
        """
        columns = self.tables[-1].by
        own, theirs = (
            {find_column(name, columns): value for name, value in g.items()} for g in (group, other)
        )
        table = self._table(list(own) if own.keys() == theirs.keys() else [])
        first, second = (np.flatnonzero(table.matching(wanted)) for wanted in (own, theirs))
        return jsonable(_against(table, first, second)[0])

    def pairs(self, by: str | Sequence[str] | None = None) -> pd.DataFrame:
        """Compare every pair of groups on every measure.

        Parameters
        ----------
        by : str or sequence of str, optional
            The sensitive column whose groups are paired; by default, the intersection's are.

        Returns
        -------
        pandas.DataFrame
            One row for each pair, with the lower rate first.
        """
        columns = self.tables[-1].by
        names = [by] if isinstance(by, str) else by or columns
        table = self._table([find_column(name, columns) for name in names])
        if not 2 <= len(table.groups) <= MAX_PAIRED_GROUPS:
            raise InputError(
                f"Listing all pairs takes 2 to {MAX_PAIRED_GROUPS} groups; there are {len(table.groups)}."
            )
        first, second = np.array(list(combinations(table.selection.value.argsort(kind="stable"), 2))).T
        found = _against(table, first, second)
        return _frame(
            [{**row, "group": group_label(row["group"]), "other": group_label(row["other"])} for row in found]
        )

    def _table(self, columns: list[str]) -> GroupTable:
        for table in self._tables:
            if set(table.by) == set(columns):
                return table
        raise InputError("Name both groups by the same one sensitive column, or both by all of them.")


def _against(table: GroupTable, first: np.ndarray, second: np.ndarray) -> Sequence[Mapping[str, Any]]:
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

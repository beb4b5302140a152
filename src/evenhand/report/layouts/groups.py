"""How an audit's tables and groups are named and ordered in any report."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import Any

from evenhand.groups import group_label
from evenhand.measures.verdicts import FAILS
from evenhand.report.charts import MOST_ROWS
from evenhand.report.columns import COUNT, Column

Data = dict[str, Any]
GROUP, PEOPLE = Column("Group", "name"), Column("People", "n", COUNT)
SELECTED = Column("Selected", "selected", COUNT)


def title(table: Data) -> str:
    return " × ".join(map(str, table["by"]))


def against(table: Data) -> str:
    return f"{title(table)}, against “{group_label(table['reference'])}”"


def order(table: Data) -> list[int]:
    """The groups' positions. Of many groups, the ones that matter most come first, to outlast any cut."""
    groups = table["groups"]

    def concern(position: int) -> tuple[Any, ...]:
        group = groups[position]
        leading = position == table["best"] or group["group"] == table["reference"]
        return not leading, group["verdict"] != FAILS, not group["sizeable"], group["selection_rate"] or 0

    return sorted(range(len(groups)), key=concern if len(groups) > MOST_ROWS else None)


def named(table: Data) -> list[Data]:
    """The table's groups as records for ``GROUP``, with the reference and small groups marked."""
    found = []
    for group in (table["groups"][position] for position in order(table)):
        marks = ["reference"] * (group["group"] == table["reference"]) + ["small"] * (not group["sizeable"])
        found.append({**group, "name": group_label(group["group"]), "name_note": ", ".join(marks)})
        if "reference" in marks:
            found[-1]["scoring_ratio_ci"] = None  # a group's ratio to itself is exact
    return found


def parts(
    tables: Iterable[Data], heading: Callable[[Data], str], rows: Callable[[Data], list[Data]]
) -> dict[str, list[Data]]:
    """The rows of several audit tables under subheadings. One column may be audited by two rules."""
    found: dict[str, list[Data]] = {}
    for table in tables:
        name = heading(table)
        found[f"{name} ({len(found) + 1})" if name in found else name] = rows(table)
    return found


def favourable(words: Data) -> str:
    """The sentence that every report starts with, from the words for a decision and for a label."""
    return " ".join(f"Favourable {what}: {rule}." for what, rule in words.items() if rule)

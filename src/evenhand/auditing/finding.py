"""An audit's finding in plain sentences."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from evenhand.auditing.figures import AuditedGroup, AuditTable
from evenhand.groups import group_label
from evenhand.measures.verdicts import FAILS, PASSES


def ratio_text(value: float, target: float) -> str:
    """A ratio to two decimals, or more where rounding would carry it up to the target."""
    return f"{math.floor(value * 1e4) / 1e4:.4f}" if value < target <= round(value, 2) else f"{value:.2f}"


class _Case(NamedTuple):
    ratio: float
    group: AuditedGroup
    best: AuditedGroup


def finding(tables: Sequence[AuditTable], verdict: str, target: float) -> str:
    tables = [table for table in tables if table.comparable]
    if not tables:
        return "There is nothing to compare: only one group is present."
    cases = [
        _Case(group.selection_rate / best.selection_rate, group, best)
        for table in tables
        for group in table.groups
        if (best := table.groups[table.best]).selection_rate and group.selection_rate is not None
    ]
    if not cases:
        return "Inconclusive: nobody in a sizeable group was selected, so there is no ratio to judge."
    if verdict == FAILS:
        failing = [case for case in cases if case.group.verdict == FAILS]
        lowest = _lowest([case for case in failing if case.group.sizeable] or failing, target)
        more = f" In all, {len(failing)} groups fail." if len(failing) > 1 else ""
        return f"Fails the {target:g} target: {lowest}, and the gap is too large to be chance.{more}"
    lowest = _lowest([case for case in cases if case.group.sizeable and case.group is not case.best], target)
    if verdict == PASSES:
        return (
            f"Passes the {target:g} target in every sizeable group, allowing for chance. At worst, {lowest}."
        )
    return (
        f"Inconclusive at the {target:g} target: {lowest}. There are too few people to "
        "show either that every group meets the target or that one misses it."
    )


def _lowest(cases: list[_Case], target: float) -> str:
    case = min(cases, key=lambda case: case.ratio)
    own, other = (
        f"{g.selection_rate:.1%} for “{group_label(g.group)}” ({g.selected:,} of {g.n:,})"
        for g in (case.group, case.best)
    )
    return f"the favourable rate is {own} against {other}, a ratio of {ratio_text(case.ratio, target)}"

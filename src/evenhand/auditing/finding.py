"""An audit's finding in plain sentences."""

from __future__ import annotations

import math
from typing import Any

from evenhand.groups import group_label
from evenhand.measures.verdicts import FAILS, PASSES


def ratio_text(value: float, target: float) -> str:
    """A ratio to two decimals, or more where rounding would carry it up to the target."""
    return f"{math.floor(value * 1e4) / 1e4:.4f}" if value < target <= round(value, 2) else f"{value:.2f}"


def finding(tables: list[dict[str, Any]], verdict: str, target: float) -> str:
    tables = [table for table in tables if table["comparable"]]
    if not tables:
        return "There is nothing to compare: only one group is present."
    cases = [
        (table, group) for table in tables for group in table["groups"] if _best(table)["selection_rate"]
    ]
    if not cases:
        return "Inconclusive: nobody in a sizeable group was selected, so there is no ratio to judge."
    failing = [case for case in cases if case[1]["verdict"] == FAILS]
    if verdict == FAILS:
        headline = [case for case in failing if case[1]["sizeable"]] or failing
        more = f" In all, {len(failing)} groups fail." if len(failing) > 1 else ""
        return f"Fails the {target:g} target: {_lowest(headline, target)}, and the gap is too large to be chance.{more}"
    large = [(table, group) for table, group in cases if group["sizeable"] and group is not _best(table)]
    if verdict == PASSES:
        lowest = _lowest(large, target)
        return (
            f"Passes the {target:g} target in every sizeable group, allowing for chance. At worst, {lowest}."
        )
    return (
        f"Inconclusive at the {target:g} target: {_lowest(large, target)}. There are too few people to "
        "show either that every group meets the target or that one misses it."
    )


def _best(table: dict[str, Any]) -> dict[str, Any]:
    return table["groups"][table["best"]]


def _lowest(cases: list[tuple[dict[str, Any], dict[str, Any]]], target: float) -> str:
    table, group = min(cases, key=lambda case: case[1]["selection_rate"] / _best(case[0])["selection_rate"])
    best = _best(table)
    own, other = (
        f"{g['selection_rate']:.1%} for “{group_label(g['group'])}” ({g['selected']:,} of {g['n']:,})"
        for g in (group, best)
    )
    quotient = ratio_text(group["selection_rate"] / best["selection_rate"], target)
    return f"the favourable rate is {own} against {other}, a ratio of {quotient}"

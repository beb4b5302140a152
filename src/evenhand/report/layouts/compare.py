"""The report of a comparison of methods."""

from __future__ import annotations

from dataclasses import replace
from functools import partial
from typing import Any

from evenhand.comparison.choice import LIKELY
from evenhand.report import charts
from evenhand.report.columns import CHANCE, DECIMAL, FINE, PERCENT, YES_NO, Column
from evenhand.report.document import Block, Document, Plot, Section, Table
from evenhand.report.layouts import holdout
from evenhand.report.layouts.audit_tables import measure
from evenhand.report.layouts.groups import Data

_METHOD = Column("Method", "method")
_SPREAD = "Figures are means over the splits, ± their standard deviation."
_BLIND = {True: "blind", False: "needs the sensitive columns"}


def layout(data: Data) -> Document:
    rows = sorted(
        (_row(method, data) for method in data["methods"] if not method["error"]),
        key=lambda row: (not row["baseline"], not row["meets_target"], row["degenerate"], -row["accuracy"]),
    )
    method = (
        f"Every method was trained and measured on the same {data['repeats']} random 70/30 splits of the "
        f"training rows. It meets the target if the chance that the target holds is {LIKELY:.0%} or more, "
        "and it is not degenerate: approving nearly everyone or no one. No mitigation is preferred if it "
        "meets the target and trails the most accurate by less than a standard error. A method is on the "
        "frontier if no other beats it on both accuracy and the worst ratio. The chosen method was then "
        "trained on all the training rows and measured once on the test rows."
    )
    groups: list[Block] = [replace(table, terminal=False) for table in holdout.subgroups(data)]
    sections = [
        Section("At a glance", [*_plots(rows, data), holdout.rates_plot(data)]),
        Section("Methods", _tables(rows, data)),
        Section("The chosen method on the test rows", holdout.overall(data) + groups),
    ]
    return holdout.document("Comparison of methods", data, sections, [method])


def _row(method: Data, data: Data) -> Data:
    chosen = method["method"] == data["method"]
    marks = {"recommended" if data["recommended"] else "closest": chosen, "degenerate": method["degenerate"]}
    row = {
        **method,
        "chosen": chosen,
        "method_note": ", ".join(mark for mark, given in marks.items() if given),
    }
    shares = {"accuracy", "balanced_accuracy", "approved"}
    for key in method:
        if method.get(f"{key}_sd") is not None and method[key] is not None:
            spread, points = method[f"{key}_sd"], key in shares or key.endswith(("_difference", "_gap"))
            row[f"{key}_note"] = (
                f"±{100 * spread:.1f}" if points else f"±{spread:.{2 if 'ratio' in key else 3}f}"
            )
    return row


def _tables(rows: list[Data], data: Data) -> list[Block]:
    main = [
        _METHOD,
        measure("accuracy", PERCENT),
        holdout.worst_ratio(data),
        Column("Meets target", "meets_target", YES_NO),
        Column("Blind", "blind", YES_NO),
        Column("Frontier", "frontier", YES_NO),
        Column("Seconds to fit", "seconds", DECIMAL),
    ]
    more = [_METHOD, *(measure(key, PERCENT) for key in ("approved", "balanced_accuracy"))]
    more += [
        measure("f1", FINE),
        measure("consistency", FINE),
        Column("Chance target holds", "chance", CHANCE),
    ]
    failures = [method for method in data["methods"] if method["error"]]
    own = "Trains a model of its own, not the shared learner."
    remarks = [
        {"method": row["method"], "text": text}
        for row in rows
        for text in [own] * (not row["uses_learner"]) + row["notes"]
    ]
    baselines = "The baselines come first; the one with attributes also sees the sensitive columns."
    pair = f"{holdout.pair_name(data['pair'])}, by method"
    return [
        Table(f"Each method over {data['repeats']} splits", main, rows, f"{_SPREAD} {baselines}"),
        Table("Methods that failed", [_METHOD, Column("Why", "error")], failures),
        Table("Other measures of each method", more, rows, terminal=False),
        Table(pair, [_METHOD, *holdout.pair_columns(data)], rows, "Gaps are in percentage points."),
        Table("Remarks on the methods", [_METHOD, Column("Remark", "text")], remarks, terminal=False),
    ]


def _plots(rows: list[Data], data: Data) -> list[Plot]:
    rows, target = [row for row in rows if row["worst_ratio"] is not None], data["target"]
    if not rows:
        return []

    def line(row: Data) -> charts.Row:
        value, spread = row["worst_ratio"], row["worst_ratio_sd"] or 0
        mark = charts.Mark(value, (value - spread, value + spread), _BLIND[row["blind"]])
        name = f"{row['method']} ({row['method_note']})" if row["method_note"] else row["method"]
        return charts.Row(name, [mark], f"accuracy {row['accuracy']:.1%}")

    looks = dict(zip(_BLIND.values(), charts.SERIES, strict=False))
    lines = [line(row) for row in sorted(rows, key=lambda row: -row["worst_ratio"])]
    ratios = partial(charts.intervals, rows=lines, label="Worst ratio", style=DECIMAL, looks=looks)
    return [
        Plot(
            "frontier",
            "Accuracy against the worst ratio",
            partial(_frontier, rows=rows, target=target),
            "Up and to the right is better. Methods are named where there is room.",
        ),
        Plot(
            "ratios",
            "Each method's worst ratio",
            partial(ratios, target=(target, "target")),
            "Lines reach one standard deviation over the splits either way.",
        ),
    ]


def _frontier(ax: Any, rows: list[Data], target: float) -> None:
    def draw(chosen: list[Data], *look: str, **more: Any) -> None:
        if chosen:
            ax.plot(
                [row["worst_ratio"] for row in chosen], [row["accuracy"] for row in chosen], *look, **more
            )

    ax.figure.set_figheight(4.6)
    best = sorted((row for row in rows if row["frontier"]), key=lambda row: row["worst_ratio"])
    draw(best if len(best) > 1 else [], "-", color="#a9b2be", linewidth=2, zorder=1, label="frontier")
    for (blind, words), (marker, colour) in zip(_BLIND.items(), charts.SERIES, strict=False):
        draw([row for row in rows if row["blind"] == blind], marker, color=colour, markersize=5, label=words)
    ring = {"color": charts.INK, "markersize": 11, "fillstyle": "none", "label": "chosen"}
    draw([row for row in rows if row["chosen"]], "o", **ring)
    ax.margins(0.08)
    charts.trade_off(ax, target)
    ranked = sorted(rows, key=lambda row: (not row["chosen"], not row["baseline"], not row["frontier"]))
    charts.name_points(ax, {row["method"]: (row["worst_ratio"], row["accuracy"]) for row in ranked})

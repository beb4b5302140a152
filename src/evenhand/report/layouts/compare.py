"""The report of a comparison of methods."""

from __future__ import annotations

from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any

from evenhand.measures.goal import LIKELY
from evenhand.report import charts
from evenhand.report.columns import CHANCE, DECIMAL, YES_NO, Cell, Column
from evenhand.report.document import Block, Document, Plot, Section, Table
from evenhand.report.layouts import holdout
from evenhand.report.layouts.groups import Data, header, marks, measures

if TYPE_CHECKING:
    from evenhand.comparison.results import CompareResult, MethodSummary

_METHOD = Column("Method", "method")
_BLIND = {True: "blind", False: "needs the sensitive columns"}


def layout(result: CompareResult) -> Document:
    methods = sorted((method for method in result.methods if not method.error), key=_rank)
    how = (
        f"Every method was trained and measured on the same {result.repeats} random 70/30 splits of the "
        f"training rows. It meets the target if the chance that the target holds is {LIKELY:.0%} or more, "
        "and it is not degenerate: approving nearly everyone or no one. No mitigation is preferred if it "
        "meets the target and trails the most accurate by less than a standard error. A method is on the "
        "frontier if no other beats it on both accuracy and the worst ratio. The chosen method was then "
        "trained on all the training rows and measured once on the test rows."
    )
    rates, subgroups = holdout.subgroups(result)
    chosen = holdout.overall(result) + [replace(table, terminal=False) for table in subgroups]
    sections = [
        Section("At a glance", [*_plots(methods, result), rates]),
        Section("Methods", _tables(methods, result)),
        Section("The chosen method on the test rows", chosen),
    ]
    return holdout.document("Comparison of methods", result, sections, how)


def _rank(method: MethodSummary) -> tuple[Any, ...]:
    return not method.baseline, not method.meets_target, method["degenerate"], -method["accuracy"]


def _remark(method: MethodSummary, result: CompareResult) -> str:
    choice = "recommended" if result.recommended else "closest"
    return marks({choice: method.method == result.method, "degenerate": method["degenerate"]})


def _row(method: MethodSummary, result: CompareResult) -> Data:
    row = {**method, "method_note": _remark(method, result)}
    for key, mean in method.measures.items():
        spread = method.measures.get(f"{key}_sd")
        if spread is None or mean is None:
            continue
        points = key.endswith(("accuracy", "approved", "_difference", "_gap"))
        row[f"{key}_note"] = f"±{100 * spread:.1f}" if points else f"±{spread:.{2 if 'ratio' in key else 3}f}"
    return row


def _tables(methods: list[MethodSummary], result: CompareResult) -> list[Block]:
    rows = [_row(method, result) for method in methods]
    main = [_METHOD, *measures("accuracy", "worst_ratio", target=result.target)]
    main += [Column(header(key), key, YES_NO) for key in ("meets_target", "blind", "frontier")]
    main.append(Column("Seconds to fit", "seconds", DECIMAL))
    more = [_METHOD, *measures("approved", "balanced_accuracy", "f1", "consistency")]
    more.append(Column("Chance target holds", "chance", CHANCE))
    remarks = []
    for method in methods:
        own = [] if method.uses_learner else ["Trains a model of its own, not the shared learner."]
        remarks += [{"method": method.method, "text": text} for text in [*own, *method.notes]]
    note = (
        "Figures are means over the splits, ± their standard deviation. "
        "The baselines come first; the one with attributes also sees the sensitive columns."
    )
    failures = [method for method in result.methods if method.error]
    pair = f"{holdout.pair_name(result.pair)}, by method"
    return [
        Table(f"Each method over {result.repeats} splits", main, rows, note),
        Table("Methods that failed", [_METHOD, Column("Why", "error")], failures),
        Table("Other measures of each method", more, rows, terminal=False),
        Table(pair, [_METHOD, *holdout.pair_columns(result.target)], rows, "Gaps are in percentage points."),
        Table("Remarks on the methods", [_METHOD, Column("Remark", "text")], remarks, terminal=False),
    ]


def _plots(methods: list[MethodSummary], result: CompareResult) -> list[Plot]:
    methods = [method for method in methods if method["worst_ratio"] is not None]
    if not methods:
        return []
    rows = []
    for method in sorted(methods, key=lambda method: -method["worst_ratio"]):
        ratio = method["worst_ratio"]
        spread = method["worst_ratio_sd"] or 0
        mark = charts.Mark(ratio, (ratio - spread, ratio + spread), _BLIND[method.blind])
        name = str(Cell(method.method, _remark(method, result)))
        rows.append(charts.Row(name, [mark], f"accuracy {method['accuracy']:.1%}"))
    looks = dict(zip(_BLIND.values(), charts.SERIES, strict=False))
    target = (result.target, "target")
    ratios = partial(
        charts.intervals, rows=rows, label="Worst ratio", style=DECIMAL, target=target, looks=looks
    )
    frontier = partial(_frontier, methods=methods, result=result)
    better = "Up and to the right is better. Methods are named where there is room."
    reach = "Lines reach one standard deviation over the splits either way."
    return [
        Plot("frontier", "Accuracy against the worst ratio", frontier, better),
        Plot("ratios", "Each method's worst ratio", ratios, reach),
    ]


def _frontier(ax: Any, methods: list[MethodSummary], result: CompareResult) -> None:
    ranked = sorted(
        methods, key=lambda each: (each.method != result.method, not each.baseline, not each.frontier)
    )
    places = {method.method: (method["worst_ratio"], method["accuracy"]) for method in ranked}
    best = sorted(places[method.method] for method in methods if method.frontier)
    ax.figure.set_figheight(4.6)
    charts.dots(ax, best if len(best) > 1 else [], "-", "frontier", "#a9b2be", 0, linewidth=2, zorder=1)
    for (blind, words), (marker, colour) in zip(_BLIND.items(), charts.SERIES, strict=False):
        alike = [places[method.method] for method in methods if method.blind == blind]
        charts.dots(ax, alike, marker, words, colour, 5)
    if result.method in places:
        charts.dots(ax, [places[result.method]], "o", "chosen", charts.INK, 11, fillstyle="none")
    ax.margins(0.08)
    charts.trade_off(ax, result.target)
    charts.name_points(ax, places)

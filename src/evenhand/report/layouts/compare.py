"""The report of a comparison of methods."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any

from evenhand.measures.goal import LIKELY
from evenhand.report import charts
from evenhand.report.columns import DECIMAL, Cell, Column, usual
from evenhand.report.document import Document, Grid, Plot, Section
from evenhand.report.layouts import holdout
from evenhand.report.layouts.groups import Data, marks

if TYPE_CHECKING:
    from evenhand.comparison.results import CompareResult, MethodSummary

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
    subgroups = [replace(table, terminal=False) for table in holdout.subgroups(result)]
    sections = [
        Section("At a glance", [*_plots(methods, result), holdout.rates_plot(result)]),
        Section("Methods", _tables(methods, result)),
        Section("The chosen method on the test rows", [*holdout.overall(result), *subgroups]),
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


def _tables(methods: list[MethodSummary], result: CompareResult) -> Iterator[Grid]:
    rows = [_row(method, result) for method in methods]
    main = usual("method", "accuracy", "worst_ratio", target=result.target)
    main += [*usual("meets_target", "blind", "frontier"), Column("Seconds to fit", "seconds", DECIMAL)]
    note = "Figures are means over the splits, ± their standard deviation."
    note += " The baselines come first; the one with attributes also sees the sensitive columns."
    yield Grid(f"Each method over {result.repeats} splits", main, rows, note)

    failures = [method for method in result.methods if method.error]
    yield Grid("Methods that failed", [*usual("method"), Column("Why", "error")], failures)

    more = usual("method", "approved", "balanced_accuracy", "f1", "consistency", "chance")
    yield Grid("Other measures of each method", more, rows, terminal=False)

    gaps = usual("method") + holdout.pair_columns(result.target)
    yield Grid(f"{holdout.pair_name(result.pair)}, by method", gaps, rows, "Gaps are in percentage points.")

    remarks = []
    for method in methods:
        own = [] if method.uses_learner else ["Trains a model of its own, not the shared learner."]
        remarks += [{"method": method.method, "remark": text} for text in [*own, *method.notes]]
    yield Grid("Remarks on the methods", usual("method", "remark"), remarks, terminal=False)


def _plots(methods: list[MethodSummary], result: CompareResult) -> Iterator[Plot]:
    methods = [method for method in methods if method["worst_ratio"] is not None]
    if not methods:
        return
    draw = partial(_frontier, methods=methods, result=result)
    caption = "Up and to the right is better. Methods are named where there is room."
    yield Plot("frontier", "Accuracy against the worst ratio", draw, caption)

    rows = []
    for method in sorted(methods, key=lambda method: -method["worst_ratio"]):
        ratio = method["worst_ratio"]
        spread = method["worst_ratio_sd"] or 0
        mark = charts.Mark(ratio, (ratio - spread, ratio + spread), _BLIND[method.blind])
        name = str(Cell(method.method, _remark(method, result)))
        rows.append(charts.Row(name, [mark], f"accuracy {method['accuracy']:.1%}"))
    looks = dict(zip(_BLIND.values(), charts.SERIES, strict=False))
    line = (result.target, "target")
    draw = partial(charts.intervals, rows=rows, label="Worst ratio", style=DECIMAL, target=line, looks=looks)
    caption = "Lines reach one standard deviation over the splits either way."
    yield Plot("ratios", "Each method's worst ratio", draw, caption)


def _frontier(ax: Any, methods: list[MethodSummary], result: CompareResult) -> None:
    chosen = result.method
    ranked = sorted(methods, key=lambda each: (each.method != chosen, not each.baseline, not each.frontier))
    places = {method.method: (method["worst_ratio"], method["accuracy"]) for method in ranked}
    best = sorted(places[method.method] for method in methods if method.frontier)
    ax.figure.set_figheight(4.6)
    charts.dots(ax, best if len(best) > 1 else [], "-", "frontier", "#a9b2be", 0, linewidth=2, zorder=1)
    for (blind, words), (marker, colour) in zip(_BLIND.items(), charts.SERIES, strict=False):
        alike = [places[method.method] for method in methods if method.blind == blind]
        charts.dots(ax, alike, marker, words, colour, 5)
    if chosen in places:
        charts.dots(ax, [places[chosen]], "o", "chosen", charts.INK, 11, fillstyle="none")
    ax.margins(0.08)
    charts.trade_off(ax, result.target)
    charts.name_points(ax, places)

"""The report of a fitted model."""

from __future__ import annotations

from typing import TYPE_CHECKING

from evenhand.report.columns import PERCENT, Column, ratio_style, usual
from evenhand.report.document import Document, Grid, Plot, Section
from evenhand.report.layouts import details, holdout

if TYPE_CHECKING:
    from evenhand.comparison.results import FitResult


def layout(result: FitResult) -> Document:
    own = list(details.blocks(result.details))
    plots = [block for block in own if isinstance(block, Plot)]
    sections = [
        Section("At a glance", [holdout.rates_plot(result), *plots]),
        Section("Baseline and model", [*holdout.overall(result), _candidates(result)]),
        Section("Subgroups", holdout.subgroups(result)),
        Section("Pairs of subgroups", holdout.pairs(result)),
        Section("Inside the method", [block for block in own if not isinstance(block, Plot)]),
    ]
    return holdout.document("A model and its baseline", result, sections)


def _candidates(result: FitResult) -> Grid:
    rows = []
    for each in result.candidates:
        tested = {"test_accuracy": each.holdout.accuracy, "test_worst_ratio": each.holdout.worst_ratio}
        rows.append({**each.out_of_fold, **tested, "method_note": "chosen" if each.chosen else ""})
    columns = [
        *usual("method"),
        Column("Accuracy out of fold", "accuracy", PERCENT),
        Column("Worst ratio out of fold", "worst_ratio", ratio_style(result.target)),
        *usual("chance"),
        Column("Test accuracy", "test_accuracy", PERCENT),
        Column("Test worst ratio", "test_worst_ratio", ratio_style(result.target)),
    ]
    note = "The choice used only the out-of-fold figures, from the training rows."
    return Grid("The candidates", columns, rows, note)

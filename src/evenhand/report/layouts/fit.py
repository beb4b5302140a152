"""The report of a fitted model."""

from __future__ import annotations

from evenhand.report.columns import CHANCE, PERCENT, Column, ratio_style
from evenhand.report.document import Block, Document, Plot, Section, Table
from evenhand.report.layouts import details, holdout
from evenhand.report.layouts.groups import Data


def layout(data: Data) -> Document:
    own = details.blocks(data["details"])
    sections = [
        Section(
            "At a glance", [holdout.rates_plot(data), *(block for block in own if isinstance(block, Plot))]
        ),
        Section("Baseline and model", holdout.overall(data) + _candidates(data)),
        Section("Subgroups", holdout.subgroups(data)),
        Section("Pairs of subgroups", holdout.pairs(data)),
        Section("Inside the method", [block for block in own if not isinstance(block, Plot)]),
    ]
    return holdout.document("A model and its baseline", data, sections, [])


def _candidates(data: Data) -> list[Block]:
    rows = [
        {
            **{f"test_{key}": candidate["holdout"][key] for key in ("accuracy", "worst_ratio")},
            **candidate["out_of_fold"],
            "method_note": "chosen" * candidate["chosen"],
        }
        for candidate in data["candidates"]
    ]
    ratio = ratio_style(data["target"])
    columns = [
        Column("Method", "method"),
        Column("Accuracy out of fold", "accuracy", PERCENT),
        Column("Worst ratio out of fold", "worst_ratio", ratio),
        Column("Chance target holds", "chance", CHANCE),
        Column("Test accuracy", "test_accuracy", PERCENT),
        Column("Test worst ratio", "test_worst_ratio", ratio),
    ]
    note = "The choice used only the out-of-fold figures, from the training rows."
    return [Table("The candidates", columns, rows, note)]

"""``evenhand explain``."""

from __future__ import annotations

from typing import Any

import click

from evenhand.cli import options
from evenhand.cli.output import check_outputs, emit, progress_bars
from evenhand.errors import InputError
from evenhand.rules import Rule, find_column
from evenhand.tables import open_table


@click.command("explain")
@click.argument("model")
@click.option("--row", type=int, required=True, help="The row to explain. The first under the header is 1.")
@click.option("--set", "edits", multiple=True, metavar="COL=VALUE", help="Show the decision after this edit.")
@options.json_option
@options.report_option
@options.input_options
def command(
    model: str, source: options.Input, row: int, edits: tuple[str, ...], as_json: bool, report: str | None
) -> None:
    """Give the reasons for a saved MODEL's decision on one row of FILE."""
    from evenhand.explaining import explain
    from evenhand.store import load

    inputs = [model, *source.paths]
    check_outputs(inputs, report)
    with progress_bars():
        fitted = load(model)
        frame, changes, notes = _read(source, fitted, edits)
        result = explain(fitted, frame, row=row, changes=changes)
    result.data["notes"][:0] = notes
    emit(result, as_json, report, inputs)


def _read(source: options.Input, model: Any, edits: tuple[str, ...]) -> tuple[Any, dict[str, str], list[str]]:
    """The rows, the edits and the reader's notes. Columns are typed by the model, as ``predict`` does."""
    import pandas as pd

    if source.bundled:
        frame = source.bundled.frame
        return frame, dict(_edit(text, list(frame.columns)) for text in edits), []
    with open_table(source.file or "", source.read) as table:
        changes = dict(_edit(text, table.columns) for text in edits)
        needed = model.find_columns(table.columns)
        numeric = [find_column(name, table.columns) for name in model.numeric_columns_]
        batches = [features for _, features in table.batches([*needed, *changes], numeric)]
        return pd.concat(batches, ignore_index=True), changes, table.notes


def _edit(text: str, columns: list[str]) -> tuple[str, str]:
    """A column and its new value. Nothing after the sign makes it blank."""
    if text.endswith("="):
        return find_column(text[:-1], columns), ""
    rule = Rule.parse(text, columns)
    if rule.operator != "=":
        raise InputError(f"Write --set as COL=VALUE, such as hours=40; got {text!r}.")
    return rule.column, rule.operand

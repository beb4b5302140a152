"""What ``fit`` and ``compare`` share: their options, reading the task, and saving the model."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING

import click

from evenhand.cli import options
from evenhand.cli.output import check_outputs, emit, progress_bars, typed_command
from evenhand.errors import InputError
from evenhand.values import key

if TYPE_CHECKING:
    from evenhand.comparison.outcome import ModelResult
    from evenhand.comparison.task import Task

training_options = options.stacked(
    options.label_option,
    options.sensitive_option,
    click.option(
        "--learner",
        type=click.Choice(["logistic", "forest", "boosting"]),
        help="By default boosting; for --method coscfair, forest.",
    ),
    options.target_option,
    click.option("--drop", multiple=True, metavar="COL", help="Leave a column out. Repeatable."),
    click.option(
        "--keep", multiple=True, metavar="COL", help="Keep a column that would be left out. Repeatable."
    ),
    options.seed_option,
    click.option("--out", metavar="MODEL", help="Save the model that was measured."),
    options.json_option,
    options.report_option,
)


def train(
    work: Callable[[Task], ModelResult],
    source: options.Input,
    label: str | None,
    sensitive: tuple[str, ...],
    drop: tuple[str, ...],
    keep: tuple[str, ...],
    out: str | None,
    as_json: bool,
    report: str | None,
) -> None:
    from evenhand.comparison.task import Task
    from evenhand.store import save

    check_outputs(source.paths, report, out)
    if both := [name for name in drop if key(name) in map(key, keep)]:
        raise InputError(f"{both[0]!r} is named by both --drop and --keep.")
    rule, rules = source.outcome(label, "--label"), source.sensitive(sensitive)
    with progress_bars():
        frame, notes = source.frame(drop)
        task = Task.from_table(frame, rule, rules, keep)
        task.notes[:0] = notes
        result = work(task)
        result.data["provenance"]["command"] = typed_command()
        if out:
            save(result.model, out, inputs=source.paths)
    emit(result, as_json, report, source.paths)
    if out and not as_json:
        click.echo(f"Model saved to {out}")

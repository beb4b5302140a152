"""What every command does with its verb: check the outputs, call it, and show the result."""

import json
import os
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, TypeVar

import click

from evenhand.errors import InputError
from evenhand.preparing.request import paths_among
from evenhand.progress import listening
from evenhand.results import Result
from evenhand.tables import check_output

R = TypeVar("R", bound=Result)


def run(
    verb: Callable[..., R],
    source: Any,
    as_json: bool,
    report: str | None,
    out: str | None = None,
    **options: Any,
) -> R:
    """Call a public function with the options that were given. ``out`` is where to save its model."""
    inputs = paths_among(source, options.get("model"))
    check_outputs(inputs, report, out)
    given = {name: value for name, value in options.items() if value is not None and value != ()}
    with progress_bars():
        result = verb(source, **given)
    if out:
        from evenhand.store import save

        save(result.model, out, inputs=inputs)  # type: ignore[attr-defined]
    if report:
        result.save(report)
    if as_json:
        print_json(result.to_dict())
        return result
    from evenhand.report import show

    show(result)
    for path, done in ((report, "Report written"), (out, "Model saved")):
        if path:
            click.echo(f"{done} to {path}")
    return result


def check_outputs(inputs: Sequence[str], report: str | None, out: str | None = None) -> None:
    """Refuse, before any work is done, outputs that could not or must not be written."""
    if report is not None:
        from evenhand.report import check_report

        check_report(report)
    for path in (report, out):
        if path is not None:
            check_output(path, inputs)
    if report and out and os.path.realpath(report) == os.path.realpath(out):
        raise InputError("--report and --out name the same file.")


def print_json(data: dict[str, Any]) -> None:
    click.echo(json.dumps(data, allow_nan=False))


@contextmanager
def progress_bars() -> Iterator[None]:
    """Show the progress of long work on standard error, if that is a terminal."""
    if not sys.stderr.isatty():
        yield
        return
    from rich.console import Console
    from rich.progress import Progress

    with Progress(console=Console(stderr=True), transient=True, redirect_stdout=False) as bars:
        tasks = {"": bars.add_task("Working", total=None)}

        def show(task: str, done: int, total: int) -> None:
            if task not in tasks:
                tasks[task] = bars.add_task(task)
            bars.update(tasks[task], completed=done, total=total, visible=done < total)

        with listening(show):
            yield

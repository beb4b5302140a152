"""How commands show progress and results."""

from __future__ import annotations

import json
import os
import shlex
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import click

from evenhand.errors import InputError
from evenhand.progress import listening
from evenhand.results import Result
from evenhand.tables import check_output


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


def emit(result: Result, as_json: bool, report: str | None = None, inputs: Sequence[str] = ()) -> None:
    """Write the report if one was asked for, then print the result."""
    if report or not as_json:
        from evenhand.report import save, show

        if report:
            save(result, report, inputs)
    if as_json:
        print_json(result.data)
    else:
        show(result)
        if report:
            click.echo(f"Report written to {report}")


def print_json(data: dict[str, Any]) -> None:
    click.echo(json.dumps(data, allow_nan=False))


def typed_command(leave_out: Sequence[str] = ("as_json", "report", "out")) -> str:
    """The running command as it could be typed again, without the options that only direct its output."""
    context = click.get_current_context()
    words = ["evenhand", context.info_name or ""]
    for parameter in context.command.params:
        name = parameter.name or ""
        if (
            name not in leave_out
            and context.get_parameter_source(name) is click.core.ParameterSource.COMMANDLINE
        ):
            value, flag = (
                context.params[name],
                parameter.opts[:1] if isinstance(parameter, click.Option) else [],
            )
            for item in value if isinstance(value, tuple) else [value]:
                words += flag if item is True else [*flag, str(item)]
    return shlex.join(words)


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

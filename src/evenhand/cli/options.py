"""Options that several commands share."""

import functools
from collections.abc import Callable
from typing import Any

import click

from evenhand import datasets
from evenhand.errors import InputError
from evenhand.tables import ReadOptions

Command = Callable[..., Any]


def stacked(*decorators: Callable[[Command], Command]) -> Callable[[Command], Command]:
    """Several decorators as one."""
    return lambda command: functools.reduce(
        lambda done, decorator: decorator(done), reversed(decorators), command
    )


sensitive_option = click.option(
    "--sensitive",
    multiple=True,
    metavar="RULE",
    help="A sensitive column: race, age>25 or race=White. Repeatable.",
)
label_option = click.option(
    "--label", metavar="RULE", help="The favourable true outcome, such as repaid=Yes."
)
target_option = click.option(
    "--target", default=0.8, show_default=True, help="The lowest acceptable ratio of selection rates."
)
seed_option = click.option(
    "--seed", type=click.IntRange(0), default=0, show_default=True, help="The random seed."
)
drop_option = click.option("--drop", multiple=True, metavar="COL", help="Leave a column out. Repeatable.")
keep_option = click.option(
    "--keep", multiple=True, metavar="COL", help="Use a column that would be left out. Repeatable."
)
jobs_option = click.option(
    "--jobs", "n_jobs", type=click.IntRange(1), help="How many cores to use; by default all."
)
json_option = click.option(
    "--json", "as_json", is_flag=True, help="Print one JSON document and nothing else."
)
report_option = click.option("--report", metavar="FILE", help="Also write a report: .html, .xlsx or .md.")


def read_options(command: Command) -> Command:
    """Add the options on how to read a file. The command gets them as one argument, ``read``."""

    @click.option("--sheet", metavar="NAME", help="The sheet of a workbook, by name or number.")
    @click.option("--columns", metavar="A,B,…", help="Column names, for a file without a header row.")
    @click.option(
        "--decimal", type=click.Choice([".", ","]), help="The decimal mark, where numbers are ambiguous."
    )
    @click.option(
        "--text", multiple=True, metavar="COL", help="Read a column as categories, not numbers. Repeatable."
    )
    @click.option("--dates", type=click.Choice(["day-first", "month-first"]), help="How to read 01/02/2024.")
    @click.option("--encoding", metavar="NAME", help="The encoding of a text file, such as cp1250.")
    @functools.wraps(command)
    def wrapped(columns: str | None, dates: str | None, **rest: Any) -> Any:
        read = ReadOptions(
            columns=columns.split(",") if columns else None,
            day_first=None if dates is None else dates == "day-first",
            **{name: rest.pop(name) for name in ("sheet", "decimal", "text", "encoding")},
        )
        return command(read=read, **rest)

    return wrapped


def source_options(command: Command, *, required: bool = True) -> Command:
    """Add FILE, --dataset and the reading options. The command gets ``source`` and ``read``."""

    @click.argument("file", required=False)
    @click.option(
        "--dataset",
        type=click.Choice(datasets.NAMES),
        help="A bundled data set, in place of FILE and its rules.",
    )
    @read_options
    @functools.wraps(command)
    def wrapped(file: str | None, dataset: str | None, **rest: Any) -> Any:
        if (file is not None and dataset) or (required and file is None and not dataset):
            raise InputError(f"Give either a FILE or --dataset {'|'.join(datasets.NAMES)}.")
        return command(source=datasets.load(dataset) if dataset else file, **rest)

    return wrapped

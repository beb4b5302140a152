"""Options that several commands share."""

from __future__ import annotations

import functools
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import click

from evenhand import datasets
from evenhand.errors import InputError
from evenhand.rules import find_column
from evenhand.tables import ReadOptions, open_table

if TYPE_CHECKING:
    import pandas as pd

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


@dataclass
class Input:
    """FILE, or the bundled data set that stands in for it and its rules."""

    file: str | None
    dataset: str | None
    read: ReadOptions

    def __post_init__(self) -> None:
        if (self.file is None) == (self.dataset is None):
            raise InputError(f"Give either a FILE or --dataset {'|'.join(datasets.NAMES)}.")

    @functools.cached_property
    def bundled(self) -> datasets.Dataset | None:
        return datasets.load(self.dataset) if self.dataset else None

    @property
    def paths(self) -> list[str]:
        """What no output may overwrite."""
        return [self.file] if self.file and self.file != "-" else []

    def sensitive(self, given: Sequence[str]) -> list[str]:
        if not given and not self.bundled:
            raise InputError("Name at least one sensitive column, such as --sensitive sex.")
        return list(given or (self.bundled.sensitive if self.bundled else ()))

    def outcome(self, given: str | None, option: str) -> str:
        """A required label or decision rule. A bundled data set's is its label."""
        if given is None and not self.bundled:
            raise InputError(f"Say which outcome is favourable, such as {option} hired=Yes.")
        return given or (self.bundled.label if self.bundled else "")

    def frame(self, drop: Sequence[str] = ()) -> tuple[pd.DataFrame, list[str]]:
        """The table in memory without the columns to ``drop``, and the reader's notes."""
        if self.bundled:
            frame = self.bundled.frame
            return frame.drop(columns=[find_column(name, frame.columns) for name in drop]), []
        with open_table(self.file or "", self.read) as table:
            dropped = {find_column(name, table.columns) for name in drop}
            frame = table.frame([name for name in table.columns if name not in dropped])
            as_text = {find_column(name, table.columns) for name in self.read.text} - dropped
            return frame.astype(dict.fromkeys(as_text, "category")), table.notes


def input_options(command: Command) -> Command:
    """Add FILE, --dataset and the reading options. The command gets them as one argument, ``source``."""

    @click.argument("file", required=False)
    @click.option(
        "--dataset",
        type=click.Choice(datasets.NAMES),
        help="A bundled data set, in place of FILE and its rules.",
    )
    @read_options
    @functools.wraps(command)
    def wrapped(file: str | None, dataset: str | None, read: ReadOptions, **rest: Any) -> Any:
        return command(source=Input(file, dataset, read), **rest)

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


drop_option = click.option("--drop", multiple=True, metavar="COL", help="Leave a column out. Repeatable.")
keep_option = click.option(
    "--keep", multiple=True, metavar="COL", help="Use a column that would be left out. Repeatable."
)
jobs_option = click.option(
    "--jobs", "n_jobs", type=click.IntRange(1), help="How many cores to use; by default all."
)

"""``evenhand guide``."""

from __future__ import annotations

import sys
from typing import Any

import click

from evenhand import datasets
from evenhand.cli import options
from evenhand.cli.output import check_outputs, emit
from evenhand.diagnostics.guidance import QUESTIONS, guide, needed
from evenhand.errors import InputError
from evenhand.tables import ReadOptions

_answer_options = options.stacked(
    *(click.option(f"--{name}", type=click.Choice(q.answers), help=q.text) for name, q in QUESTIONS.items())
)


@click.command("guide")
@click.argument("file", required=False)
@_answer_options
@click.option("--dataset", type=click.Choice(datasets.NAMES), help="A bundled data set, in place of FILE.")
@options.sensitive_option
@options.label_option
@options.json_option
@options.report_option
@options.read_options
def command(
    file: str | None,
    dataset: str | None,
    sensitive: tuple[str, ...],
    label: str | None,
    as_json: bool,
    report: str | None,
    read: ReadOptions,
    **given: Any,
) -> None:
    """Choose a measure and a method by answering a few questions.

    Give --labels, and the other answers have defaults. With FILE, --sensitive and --label, it also checks
    whether base rates differ.
    """
    source = options.Input(file, dataset, read) if file or dataset else None
    inputs = source.paths if source else []
    check_outputs(inputs, report)
    data: dict[str, Any] = {"sensitive": sensitive or None, "label": label}
    if source:
        data["source"] = [file] if file else ["--dataset", dataset]
        if label or source.bundled:
            data.update(sensitive=source.sensitive(sensitive), label=source.outcome(label, "--label"))
            data.update(df=source.bundled.frame if source.bundled else file, read=read)
    answers = {name: answer for name, answer in given.items() if answer}
    if "labels" not in answers:
        for name in QUESTIONS:
            if name not in answers and name in needed(answers):
                answers[name] = _ask(name)
    advice = guide(**answers, **data)
    emit(advice, as_json, report, inputs)
    if not as_json:
        click.echo(advice.to_run())


def _ask(name: str) -> str:
    """Questions go to standard error, so that standard output holds only the advice."""
    question = QUESTIONS[name]
    meanings = "".join(f"\n  {answer}: {meaning}" for answer, meaning in question.answers.items())
    click.echo(f"\n{question.text}{meanings}", err=True)
    while True:
        click.echo(f"{' / '.join(question.answers)}? ", err=True, nl=False)
        if not (line := sys.stdin.readline()):
            click.echo(err=True)
            raise InputError(f"No answer came; give it as an option: --{name} {'|'.join(question.answers)}.")
        fitting = [answer for answer in question.answers if answer.startswith(line.strip().lower())]
        if len(fitting) == 1:
            return fitting[0]

"""``evenhand guide``."""

import sys
from functools import partial
from typing import Any

import click

from evenhand.cli import options
from evenhand.cli.running import run
from evenhand.diagnostics.guidance import QUESTIONS, guide, needed, to_run
from evenhand.errors import InputError

_answer_options = options.stacked(
    *(click.option(f"--{name}", type=click.Choice(q.answers), help=q.text) for name, q in QUESTIONS.items())
)


@click.command("guide")
@_answer_options
@options.sensitive_option
@options.label_option
@options.json_option
@options.report_option
@partial(options.source_options, required=False)
def command(**given: Any) -> None:
    """Choose a measure and a method by answering a few questions.

    Give --labels, and the other answers have defaults. With FILE, --sensitive and --label, it also checks
    whether base rates differ.
    """
    if given["labels"] is None:
        for name in QUESTIONS:
            if given[name] is None and name in needed(given):
                given[name] = _ask(name)
    advice = run(guide, **given)
    if not given["as_json"]:
        click.echo(to_run(advice))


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

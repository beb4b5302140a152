"""``evenhand compare``."""

from __future__ import annotations

from typing import Any

import click

from evenhand.cli.options import input_options
from evenhand.cli.training import train, training_options


@click.command("compare")
@click.option("--methods", metavar="A,B,…", help="The methods to try; by default all.")
@training_options
@click.option("--repeats", default=5, show_default=True, help="How many splits to average over.")
@click.option("--blind-only", is_flag=True, help="Recommend only a method that needs no sensitive column.")
@click.option("--jobs", type=click.IntRange(1), help="How many fits to run at once; by default one per core.")
@input_options
def command(
    methods: str | None,
    learner: str | None,
    target: float,
    repeats: int,
    blind_only: bool,
    jobs: int | None,
    seed: int,
    **rest: Any,
) -> None:
    """Try mitigation methods on FILE, and recommend one."""
    from evenhand.comparison.comparing import compare_task

    names = [name.strip() for name in methods.split(",")] if methods else None
    train(
        lambda task: compare_task(task, names, learner, target, repeats, blind_only, jobs or -1, seed), **rest
    )

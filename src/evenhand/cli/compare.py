"""``evenhand compare``."""

from typing import Any

import click

import evenhand as eh
from evenhand.cli.options import source_options
from evenhand.cli.running import run
from evenhand.cli.training import training_options


@click.command("compare")
@click.option("--methods", metavar="A,B,…", help="The methods to try; by default all.")
@training_options
@click.option("--repeats", default=5, show_default=True, help="How many splits to average over.")
@click.option("--blind-only", is_flag=True, help="Recommend only a method that needs no sensitive column.")
@source_options
def command(methods: str | None, **given: Any) -> None:
    """Try mitigation methods on FILE, and recommend one."""
    run(eh.compare, methods=[name.strip() for name in methods.split(",")] if methods else None, **given)

"""``evenhand explain``."""

from typing import Any

import click

from evenhand.cli import options
from evenhand.cli.running import run


@click.command("explain")
@click.argument("model")
@click.option("--row", type=int, required=True, help="The row to explain. The first under the header is 1.")
@click.option("--set", "changes", multiple=True, metavar="COL=VALUE", help="Also decide after this edit.")
@options.json_option
@options.report_option
@options.source_options
def command(**given: Any) -> None:
    """Give the reasons for a saved MODEL's decision on one row of FILE."""
    from evenhand.explaining.explanation import explain

    run(lambda source, **rest: explain(X=source, **rest), **given)

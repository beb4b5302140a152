"""``evenhand fit``."""

from typing import Any

import click

import evenhand as eh
from evenhand.cli.options import source_options
from evenhand.cli.running import run
from evenhand.cli.training import training_options
from evenhand.methods.registry import METHODS


@click.command("fit")
@click.option(
    "--method", default="auto", show_default=True, metavar="NAME", help=f"auto, {', '.join(METHODS)}."
)
@training_options
@click.option(
    "--test-share", default=0.3, show_default=True, help="The share of rows held out to measure on."
)
@click.option(
    "--confidence", type=float, help="Parity: how sure to be that the target holds.  [default: 0.8]"
)
@click.option(
    "--constraint",
    metavar="NAME",
    help="The goal: selection, equal_opportunity, equalized_odds or conditional.",
)
@click.option(
    "--strata", multiple=True, metavar="COL", help="Parity: meet the target within each value of a column."
)
@click.option("--false-positive-cost", type=float, help="Parity: the cost of a wrong favourable decision.")
@click.option("--false-negative-cost", type=float, help="Parity: the cost of a wrong unfavourable decision.")
@click.option("--approve-share", type=float, help="Parity: approve this share of people.")
@click.option("--no-worse-off", is_flag=True, default=None, help="Parity: let no subgroup's rate fall.")
@source_options
def command(**given: Any) -> None:
    """Train a model on FILE, and measure it beside the unmitigated baseline."""
    run(eh.fit, **given)

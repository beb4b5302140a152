"""``evenhand fit``."""

from __future__ import annotations

from typing import Any

import click

from evenhand.cli.options import input_options
from evenhand.cli.training import train, training_options
from evenhand.methods.registry import METHODS

_PARITY_SETTINGS = (
    "confidence",
    "constraint",
    "strata",
    "false_positive_cost",
    "false_negative_cost",
    "approve_share",
    "no_worse_off",
)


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
    help="Parity: selection, equal_opportunity, equalized_odds or conditional.",
)
@click.option(
    "--strata", multiple=True, metavar="COL", help="Parity: meet the target within each value of a column."
)
@click.option("--false-positive-cost", type=float, help="Parity: the cost of a wrong favourable decision.")
@click.option("--false-negative-cost", type=float, help="Parity: the cost of a wrong unfavourable decision.")
@click.option("--approve-share", type=float, help="Parity: approve this share of people.")
@click.option("--no-worse-off", is_flag=True, default=None, help="Parity: let no subgroup's rate fall.")
@input_options
def command(
    method: str, learner: str | None, target: float, test_share: float, seed: int, **rest: Any
) -> None:
    """Train a model on FILE, and measure it beside the unmitigated baseline."""
    from evenhand.comparison.fitting import fit_task

    given = {name: rest.pop(name) for name in _PARITY_SETTINGS}
    own = {name: value for name, value in given.items() if value is not None and value != ()}
    train(lambda task: fit_task(task, method, learner, target, test_share, seed, own), **rest)

"""``evenhand examine``."""

from typing import Any

import click

from evenhand.cli import options
from evenhand.cli.running import run


@click.command("examine")
@options.sensitive_option
@click.option("--decision", metavar="RULE", help="The favourable decision, such as hired=Yes.")
@options.label_option
@click.option("--score", metavar="RULE", help="A score to compare similar people by, such as risk:low.")
@click.option("--model", metavar="MODEL", help="A saved model. It adds the flip test, and can decide.")
@click.option("--graph", multiple=True, metavar="EDGES", help="Edges: 'a -> b -> c, a -> c'. Repeatable.")
@click.option("--resolving", multiple=True, metavar="COL", help="A node accepted as a ground for decisions.")
@click.option("--proxy", "proxies", multiple=True, metavar="COL", help="A node that may stand in for groups.")
@options.drop_option
@options.keep_option
@click.option(
    "--only",
    multiple=True,
    metavar="PART",
    help="subgroups, proxies, data, individuals, flip_test or causes. Repeatable.",
)
@options.seed_option
@options.jobs_option
@options.json_option
@options.report_option
@options.source_options
def command(**given: Any) -> None:
    """Look in FILE for hidden subgroups, proxies, unlike treatment of similar people, and causes."""
    from evenhand.diagnostics.examination import examine

    run(examine, **given)

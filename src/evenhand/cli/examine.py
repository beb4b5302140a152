"""``evenhand examine``."""

from __future__ import annotations

from typing import Any

import click

from evenhand.cli import options
from evenhand.cli.output import check_outputs, emit, progress_bars, typed_command


@click.command("examine")
@options.sensitive_option
@click.option("--decision", metavar="RULE", help="The favourable decision, such as hired=Yes.")
@options.label_option
@click.option(
    "--score", metavar="RULE", help="A score to compare similar people by: points:high or risk:low."
)
@click.option("--model", metavar="MODEL", help="A saved model. It adds the flip test, and can decide.")
@click.option(
    "--graph", multiple=True, metavar="EDGES", help="Causal edges: 'a -> b -> c, a -> c'. Repeatable."
)
@click.option(
    "--resolving", multiple=True, metavar="COL", help="A node accepted as a ground for the decision."
)
@click.option(
    "--proxy", "proxies", multiple=True, metavar="COL", help="A node that may stand in for a group."
)
@click.option("--drop", multiple=True, metavar="COL", help="Leave a column out. Repeatable.")
@click.option("--keep", multiple=True, metavar="COL", help="Use a column that would be left out. Repeatable.")
@click.option(
    "--only",
    multiple=True,
    metavar="PART",
    help="subgroups, proxies, data, individuals, flip_test or causes. Repeatable.",
)
@options.seed_option
@options.json_option
@options.report_option
@options.input_options
def command(
    source: options.Input,
    sensitive: tuple[str, ...],
    label: str | None,
    model: str | None,
    graph: tuple[str, ...],
    as_json: bool,
    report: str | None,
    **rest: Any,
) -> None:
    """Look in FILE for hidden subgroups, proxies, unlike treatment of similar people, and causes."""
    from evenhand.diagnostics.examination import examine
    from evenhand.store import load

    inputs = [*source.paths, *filter(None, [model])]
    check_outputs(inputs, report)
    rules, label = source.sensitive(sensitive), source.outcome(label, "--label") if source.bundled else label
    with progress_bars():
        fitted, (frame, notes) = None if model is None else load(model), source.frame()
        result = examine(frame, rules, label=label, model=fitted, graph=graph or None, **rest)
    result.data["notes"][:0] = notes
    result.data["provenance"]["command"] = typed_command()
    emit(result, as_json, report, inputs)

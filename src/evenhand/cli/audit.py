"""``evenhand audit``."""

from typing import Any

import click

import evenhand as eh
from evenhand.cli import options
from evenhand.cli.running import run


def _named_values(
    context: click.Context, parameter: click.Parameter, texts: tuple[str, ...]
) -> dict[str, str]:
    if malformed := [text for text in texts if "=" not in text]:
        raise eh.InputError(f"Write --reference as COL=VALUE, such as race=White; got {malformed[0]!r}.")
    return dict(text.split("=", 1) for text in texts)


@click.command("audit")
@options.sensitive_option
@click.option("--decision", metavar="RULE", help="The favourable decision: hired=Yes or score>=70.")
@options.label_option
@click.option("--score", metavar="RULE", help="A score and its favourable end: points:high or risk:low.")
@click.option("--weight", metavar="COL", help="A column of sampling weights.")
@click.option("--count", metavar="COL", help="How many people each row stands for.")
@click.option("--strata", multiple=True, metavar="COL", help="Also compare within each value of this column.")
@click.option(
    "--reference",
    multiple=True,
    metavar="COL=VALUE",
    callback=_named_values,
    help="The group to show ratios against.",
)
@options.target_option
@click.option("--check", is_flag=True, help="Exit with status 1 if a group fails.")
@click.option("--strict", is_flag=True, help="Exit with status 1 on anything but a pass.")
@options.json_option
@options.report_option
@options.source_options
def command(check: bool, strict: bool, **given: Any) -> int:
    """Audit the decisions in FILE, group by group."""
    verdict = run(eh.audit, **given).verdict
    return int((check and verdict == "fails") or (strict and verdict != "passes"))

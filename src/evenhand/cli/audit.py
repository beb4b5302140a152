"""``evenhand audit``."""

from __future__ import annotations

from typing import Any

import click

from evenhand.cli.options import (
    Input,
    input_options,
    json_option,
    label_option,
    report_option,
    sensitive_option,
    target_option,
)
from evenhand.cli.output import check_outputs, emit, typed_command
from evenhand.errors import InputError


@click.command("audit")
@sensitive_option
@click.option("--decision", metavar="RULE", help="The favourable decision: hired=Yes or score>=70.")
@label_option
@click.option("--score", metavar="RULE", help="A score and its favourable end: points:high or risk:low.")
@click.option("--weight", metavar="COL", help="A column of sampling weights.")
@click.option("--count", metavar="COL", help="How many people each row stands for.")
@click.option("--strata", multiple=True, metavar="COL", help="Also compare within each value of this column.")
@click.option("--reference", multiple=True, metavar="COL=VALUE", help="The group to show ratios against.")
@target_option
@click.option("--check", is_flag=True, help="Exit with status 1 if a group fails.")
@click.option("--strict", is_flag=True, help="Exit with status 1 on anything but a pass.")
@json_option
@report_option
@input_options
def command(
    source: Input,
    sensitive: tuple[str, ...],
    decision: str | None,
    reference: tuple[str, ...],
    check: bool,
    strict: bool,
    as_json: bool,
    report: str | None,
    **rules: Any,
) -> int:
    """Audit the decisions in FILE, group by group."""
    from evenhand.auditing import audit

    check_outputs(source.paths, report)
    if malformed := [text for text in reference if "=" not in text]:
        raise InputError(f"Write --reference as COL=VALUE, such as race=White; got {malformed[0]!r}.")
    result = audit(
        source.bundled.frame if source.bundled else source.file,
        source.sensitive(sensitive),
        source.outcome(decision, "--decision"),
        reference=dict(text.split("=", 1) for text in reference),
        read=source.read,
        **rules,
    )
    if source.bundled:
        result.data["provenance"]["command"] = typed_command()
    emit(result, as_json, report, source.paths)
    return int((check and result.verdict == "fails") or (strict and result.verdict != "passes"))

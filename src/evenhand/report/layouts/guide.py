"""The report of the guide's advice."""

from evenhand.diagnostics.guidance import TO_RUN, Guidance
from evenhand.report.columns import Column
from evenhand.report.document import Document, Grid, Section, Text
from evenhand.report.layouts.groups import favourable, quoted


def layout(result: Guidance) -> Document:
    others = Grid("Also look at", [Column("Measure", "title"), Column("Meaning", "text")], result.also)
    return Document(
        "Which measure, and which method",
        favourable(result.favourable),
        result.finding,
        sections=[
            Section("Why", [Text(" ".join(result.reasons)), others]),
            Section("What to run", [Text(line, terminal=False) for line in (TO_RUN, *result.commands)]),
            Section("What cannot hold together", [Text(line) for line in _conflicts(result)]),
        ],
        notes=result.notes,
        provenance={"Made by": f"evenhand {result.provenance.version}"},
    )


def _conflicts(result: Guidance) -> list[str]:
    rates = result.base_rates
    if not rates:
        return ["If base rates differ between groups:", *result.conflicts] if result.conflicts else []
    if not rates.differ:
        return ["The base rates do not differ beyond chance, so no conflict between measures is shown."]
    ends = [f"{end.rate:.1%} for {quoted(end.group)}" for end in (rates.lowest, rates.highest) if end.group]
    span = f", from {' to '.join(ends)}" if ends else ""
    return [f"Base rates differ{span}.{' So:' if result.conflicts else ''}", *result.conflicts]

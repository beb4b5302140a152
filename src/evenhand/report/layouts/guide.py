"""The report of the guide's advice."""

from __future__ import annotations

from evenhand.diagnostics.guidance import TO_RUN
from evenhand.groups import group_label
from evenhand.report.columns import Column
from evenhand.report.document import Document, Section, Table, Text
from evenhand.report.layouts.groups import Data, favourable


def layout(data: Data) -> Document:
    others = Table("Also look at", [Column("Measure", "title"), Column("Meaning", "text")], data["also"])
    return Document(
        "Which measure, and which method",
        favourable(data["favourable"]),
        data["finding"],
        sections=[
            Section("Why", [Text(" ".join(data["reasons"])), others]),
            Section("What to run", [Text(line, terminal=False) for line in (TO_RUN, *data["commands"])]),
            Section("What cannot hold together", [Text(line) for line in _conflicts(data)]),
        ],
        notes=data["notes"],
        provenance={"Made by": f"evenhand {data['provenance']['version']}"},
    )


def _conflicts(data: Data) -> list[str]:
    rates = data["base_rates"]
    if not rates:
        return ["If base rates differ between groups:", *data["conflicts"]] if data["conflicts"] else []
    if not rates["differ"]:
        return ["The base rates do not differ beyond chance, so no conflict between measures is shown."]
    low, high = (
        f"{rates[end]['rate']:.1%} for “{group_label(rates[end]['group'])}”" for end in ("lowest", "highest")
    )
    return [f"Base rates differ, from {low} to {high}. So:", *data["conflicts"]]

"""The report of the reasons for one decision, or for many."""

from __future__ import annotations

from collections import defaultdict
from functools import partial

from evenhand.explaining.reasons import stated
from evenhand.report import charts
from evenhand.report.columns import FINE, Column
from evenhand.report.document import Block, Document, Plot, Section, Table
from evenhand.report.layouts.groups import Data, favourable

_METHODS = {
    "exact": "The contributions are exact: with the starting point, which is the average training row's, "
    "they add up to the model's log-odds of the favourable decision.",
    "lime": "The contributions are LIME's estimates of what each value adds to the score, against a typical "
    "value. They need not add up to the score.",
}
_LIMITS = "Reasons describe the model, not the world: changing a value may not change the true outcome."
_DECISION = [Column("Decision", "decision"), Column("Score", "score", FINE)]


def layout(data: Data) -> Document:
    single = len(data["rows"]) == 1
    sections = [Section("Reasons", _one(data) if single else _many(data))]
    if edit := data["what_if"]:
        sections.append(
            Section("After the edit", [_differences(edit, edit["changes"], "The edited row", "Edited")])
        )
    if twin := data["similar"]:
        name = f"Row {twin['row']:,}"
        table = _differences(twin, twin["differences"], name, name)
        sections.append(Section("The most similar row with the other decision", [table]))
    source = data["provenance"]
    return Document(
        "Reasons for a decision" if single else "Reasons for decisions",
        favourable(data["favourable"]),
        data["finding"],
        sections=sections,
        notes=data["notes"],
        method=[_METHODS[data["method"]], _LIMITS],
        provenance={"Made by": f"evenhand {source['version']}; model {source['model']}"},
    )


def _shown(value: object) -> str:
    return "(blank)" if value is None else str(value)


def _one(data: Data) -> list[Block]:
    row = data["rows"][0]
    label = f"Adds to the {data['unit']}"
    columns = [Column("Column", "column"), Column("Value", "value"), Column(label, "contribution", FINE)]
    heading = f"Row {row['row']:,}: score {row['score']:.3f}, where 0.5 or more is favourable"
    top = row["factors"][: charts.MOST_ROWS]
    names, amounts = [stated(f["column"], f["value"]) for f in top], [f["contribution"] for f in top]
    factors = [{**factor, "value": _shown(factor["value"])} for factor in row["factors"]]
    if data["method"] == "exact":
        factors.append({"column": "(starting point)", "contribution": row["base"]})
    return [
        Table(heading, columns, factors, _METHODS[data["method"]]),
        Plot("reasons", heading, partial(charts.bars, names=names, values=amounts, label=label, style=FINE)),
    ]


def _many(data: Data) -> list[Block]:
    totals: dict[str, float] = defaultdict(float)
    for row in data["rows"]:
        for factor in row["factors"]:
            totals[factor["column"]] += abs(factor["contribution"]) / len(data["rows"])
    names = sorted(totals, key=lambda name: -totals[name])[: charts.MOST_ROWS]
    label = f"Mean effect on the {data['unit']}, unsigned"
    draw = partial(charts.bars, names=names, values=[totals[name] for name in names], label=label, style=FINE)
    rows = [{**row, "reasons": "; ".join(row["reasons"])} for row in data["rows"]]
    return [
        Plot("reasons", "What the decisions rest on", draw),
        Table("Each decision", [Column("Row", "row"), *_DECISION, Column("Main reasons", "reasons")], rows),
    ]


def _differences(other: Data, changes: list[Data], name: str, header: str) -> Table:
    columns = [Column("Column", "column"), Column("This row", "from"), Column(header, "to")]
    records = [{**change, "from": _shown(change["from"]), "to": _shown(change["to"])} for change in changes]
    return Table(f"{name} gets {other['decision']}, with a score of {other['score']:.3f}", columns, records)

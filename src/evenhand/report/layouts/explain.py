"""The report of the reasons for one decision, or for many."""

from collections.abc import Sequence
from functools import partial

from evenhand.explaining.explanation import Change, Decided, Explanation
from evenhand.explaining.reasons import stated
from evenhand.report import charts
from evenhand.report.columns import FINE, Column
from evenhand.report.document import Block, Document, Grid, Plot, Section
from evenhand.report.layouts.groups import favourable

_METHODS = {
    "exact": "The contributions are exact: with the starting point, which is the average training row's, "
    "they add up to the model's log-odds of the favourable decision.",
    "lime": "The contributions are LIME's estimates of what each value adds to the score, against a typical "
    "value. They need not add up to the score.",
}
_LIMITS = "Reasons describe the model, not the world: changing a value may not change the true outcome."


def layout(result: Explanation) -> Document:
    single = len(result.rows) == 1
    sections = [Section("Reasons", _one(result) if single else _many(result))]
    if edit := result.what_if:
        sections.append(Section("After the edit", [_changes(edit, edit.changes, "The edited row", "Edited")]))
    if similar := result.similar:
        name = f"Row {similar.row:,}"
        table = _changes(similar, similar.differences, name, name)
        sections.append(Section("The most similar row with the other decision", [table]))
    return Document(
        "Reasons for a decision" if single else "Reasons for decisions",
        favourable(result.favourable),
        result.finding,
        sections=sections,
        notes=result.notes,
        method=[_METHODS[result.method], _LIMITS],
        provenance={"Made by": f"evenhand {result.provenance.version}; model {result.provenance.model}"},
    )


def _shown(value: object) -> str:
    return "(blank)" if value is None else str(value)


def _one(result: Explanation) -> list[Block]:
    (row,) = result.rows
    label = f"Adds to the {result.unit}"
    columns = [Column("Column", "column"), Column("Value", "value"), Column(label, "contribution", FINE)]
    heading = f"Row {row.row:,}: score {row.score:.3f}, where 0.5 or more is favourable"
    factors = [{**factor, "value": _shown(factor.value)} for factor in row.factors]
    if result.method == "exact":
        factors.append({"column": "(starting point)", "contribution": row.base})
    top = row.factors[: charts.MOST_ROWS]
    names = [stated(factor.column, factor.value) for factor in top]
    draw = partial(charts.bars, names=names, values=[f.contribution for f in top], label=label, style=FINE)
    return [Grid(heading, columns, factors, _METHODS[result.method]), Plot("reasons", heading, draw)]


def _many(result: Explanation) -> list[Block]:
    effects = result.contributions.abs().mean().nlargest(charts.MOST_ROWS)
    label = f"Mean effect on the {result.unit}, unsigned"
    draw = partial(charts.bars, names=list(effects.index), values=list(effects), label=label, style=FINE)
    columns = [Column("Row", "row"), Column("Decision", "decision"), Column("Score", "score", FINE)]
    rows = result.rows
    decisions = [
        {"row": number, **rows.decided(score), "reasons": "; ".join(reasons)}
        for number, score, reasons in zip(rows.numbers, rows.scores, rows.reasons, strict=True)
    ]
    table = Grid("Each decision", [*columns, Column("Main reasons", "reasons")], decisions)
    return [Plot("reasons", "What the decisions rest on", draw), table]


def _changes(other: Decided, changes: Sequence[Change], name: str, header: str) -> Grid:
    columns = [Column("Column", "column"), Column("This row", "from"), Column(header, "to")]
    rows = [{**change, "from": _shown(change.origin), "to": _shown(change.to)} for change in changes]
    return Grid(f"{name} gets {other.decision}, with a score of {other.score:.3f}", columns, rows)

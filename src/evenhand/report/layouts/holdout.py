"""What the reports of a fit and a comparison share: a model beside its baseline on the test rows."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from evenhand.report.columns import COUNT, PERCENT, VERDICT, Column, ratio_style, usual
from evenhand.report.document import Block, Document, Grid, Plot, Section, Text
from evenhand.report.layouts import audit, audit_tables
from evenhand.report.layouts.details import before_and_after
from evenhand.report.layouts.groups import Data, Listing, favourable, parts, provenance, quoted

if TYPE_CHECKING:
    from evenhand.comparison.results import HeldOut, ModelResult

_SIDE = Column("Decisions of", "name")
_COMPARED = ("selected", "selection_rate", "selection_rate_ci", "impact_ratio", "verdict")
_HELD_OUT = (
    "The test rows were drawn at random within each subgroup and label, and took no part in training or in "
    "any choice. The baseline is the same learner with no mitigation and without the sensitive columns. The "
    "target counts as met when the worst ratio on the test rows reaches it and no group fails; the verdict "
    "also allows for chance."
)
_BLIND = {
    True: "The model is blind: it decides without the sensitive columns.",
    False: "The model is not blind: it needs the sensitive columns to decide.",
}


def document(name: str, result: ModelResult, sections: list[Section], *method: str) -> Document:
    """A report with its own ``sections`` first, then the model's columns and error rates."""
    tables = _listings(result.holdout.model)
    errors = [table.tucked() for table in (*audit_tables.errors(tables), *audit_tables.undefined(tables))]
    columns: list[Block] = [
        Grid("Columns left out", [Column("Column", "column"), Column("Because", "reason")], result.left_out),
        Text(f"Sensitive: {', '.join(result.sensitive)}.", terminal=False),
        Text(f"Features: {', '.join(map(str, result.features)) or 'none'}.", terminal=False),
    ]
    sides = _sides(result).values()
    ratio = ratio_style(result.target)
    facts = {
        "Method": result.method,
        "Worst ratio, baseline to model": " → ".join(ratio.text(side.worst_ratio) for side in sides),
        "Accuracy, baseline to model": " → ".join(PERCENT.text(side.accuracy) for side in sides),
        "Test rows": f"{result.rows.test:,}",
    }
    return Document(
        name,
        favourable({"outcome": result.favourable}),
        result.finding,
        result.verdict,
        [*sections, Section("Columns", columns), Section("The model's error rates", errors)],
        facts,
        result.notes,
        [*method, _HELD_OUT, *audit.METHOD],
        provenance(result.provenance, result.rows.total),
    )


def _sides(result: ModelResult) -> dict[str, HeldOut]:
    return {"Baseline": result.holdout.baseline, "Model": result.holdout.model}


def _listings(side: HeldOut) -> list[Listing]:
    return [Listing(table) for table in side.audit.tables] if side.audit else []


def pair_columns(target: float) -> list[Column]:
    gaps = usual("average_odds_difference", "equalized_odds_gap", "predictive_parity_difference")
    return usual("impact_ratio", "parity_difference", target=target) + gaps


def pair_name(pair: Data) -> str:
    return f"{quoted(pair['group'])} against {quoted(pair['other'])}"


def overall(result: ModelResult) -> Iterator[Grid]:
    names = ["Baseline", f"Model ({result.method})"]
    rows = [{**side, "name": name} for name, side in zip(names, _sides(result).values(), strict=True)]
    main = [_SIDE, *usual("accuracy", "approved", "worst_ratio", "verdict", target=result.target)]
    note = f"Trained on {result.rows.train:,} rows; the learner is {result.learner}. {_BLIND[result.blind]}"
    yield Grid(f"On the {result.rows.test:,} test rows", main, rows, note)
    more = [_SIDE, *usual("balanced_accuracy", "f1", "consistency")]
    yield Grid("Other measures of the decisions", more, rows)


def _side_by_side(result: ModelResult) -> Iterator[Listing]:
    """The model's tables, with the figures of both sides in each row."""
    for before, after in zip(*map(_listings, _sides(result).values()), strict=True):
        for position, group, row in zip(after.order, after.groups, after.rows, strict=True):
            row["name_note"] = "" if group.sizeable else "small"
            for side, figures in zip(_sides(result), (before.table.groups[position], group), strict=True):
                row.update({f"{side} {key}": figures[key] for key in _COMPARED})
        yield after


def rates_plot(result: ModelResult) -> Plot:
    *_, last = _side_by_side(result)
    legend = {f"{side} selection_rate": side.lower() for side in _sides(result)}
    caption = "On the test rows. Lines are 95% intervals."
    return before_and_after("rates", f"Before and after, by {last.title}", last.rows, legend, caption)


def subgroups(result: ModelResult) -> Iterator[Grid]:
    rates = usual("name", "n")
    ratios = usual("name")
    for side in _sides(result):
        rates.append(Column(f"{side} selects", f"{side} selected", COUNT))
        rates.append(Column(f"{side} rate", f"{side} selection_rate", PERCENT))
        ratios.append(Column(f"{side} ratio", f"{side} impact_ratio", ratio_style(result.target)))
        ratios.append(Column(f"{side} verdict", f"{side} verdict", VERDICT))
    groups = parts(list(_side_by_side(result)))
    yield Grid("Selection rates on the test rows", rates, groups, "Ranges are 95% intervals.", complete=True)
    note = "Each side's ratios are to its own best sizeable group."
    yield Grid("Ratios and verdicts on the test rows", ratios, groups, note)


def pairs(result: ModelResult) -> Iterator[Grid]:
    columns = pair_columns(result.target)
    sides = _sides(result).items()
    points = "Gaps are in percentage points."
    extreme = [{**side, "name": name} for name, side in sides]
    note = f"These sizeable subgroups have the lowest and the highest share of favourable labels. {points}"
    yield Grid(pair_name(result.pair), [_SIDE, *columns], extreme, note)

    every = {name: [{**pair, "name": pair_name(pair)} for pair in side.pairs or ()] for name, side in sides}
    note = "The one with the lower share of favourable labels comes first. Of many, the largest are paired."
    columns.insert(0, Column("Pair", "name"))
    yield Grid("Every pair of subgroups", columns, every, f"{note} {points}").tucked()

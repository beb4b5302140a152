"""What the reports of a fit and a comparison share: a model beside its baseline on the test rows."""

from __future__ import annotations

from evenhand.groups import group_label
from evenhand.report.columns import FINE, PERCENT, POINTS, VERDICT, Column, ratio_style
from evenhand.report.document import Block, Document, Plot, Section, Table, Text
from evenhand.report.layouts import audit, audit_tables
from evenhand.report.layouts.audit_tables import measure
from evenhand.report.layouts.details import before_and_after
from evenhand.report.layouts.groups import (
    GROUP,
    PEOPLE,
    Data,
    favourable,
    named,
    order,
    title,
)

_SIDES = ("baseline", "model")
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


def document(name: str, data: Data, sections: list[Section], method: list[str]) -> Document:
    """A report with its own ``sections`` first, then the model's columns and error rates."""
    source, rows = data["provenance"], data["rows"]
    model_audit = data["holdout"]["model"]["audit"]
    model_audit = {
        **model_audit,
        "tables": [{**table, "rows": named(table)} for table in model_audit["tables"]],
    }
    errors = [block.tucked() for block in audit_tables.errors(model_audit) if isinstance(block, Table)]
    undefined = audit_tables.undefined(model_audit)
    made = f"evenhand {source['version']}, from {rows['total']:,} rows with seed {source['seed']}"
    return Document(
        name,
        favourable({"outcome": data["favourable"]}),
        data["finding"],
        data["verdict"],
        [
            *sections,
            Section("Columns", _columns(data)),
            Section("The model's error rates", errors + undefined),
        ],
        facts=_facts(data),
        notes=data["notes"],
        method=[*method, _HELD_OUT, audit.VERDICTS, audit.SIZEABLE, audit.INTERVALS, audit.LIMITS],
        provenance={
            "Made by": f"{made}; fingerprint of the counts {source['fingerprint']}",
            **({"Rerun": source["command"]} if "command" in source else {}),
        },
    )


def _facts(data: Data) -> dict[str, str]:
    def change(column: Column) -> str:
        return " → ".join(column.cell(data["holdout"][side]).text for side in _SIDES)

    return {
        "Method": data["method"],
        "Worst ratio, baseline to model": change(worst_ratio(data)),
        "Accuracy, baseline to model": change(measure("accuracy", PERCENT)),
        "Test rows": f"{data['rows']['test']:,}",
    }


def worst_ratio(data: Data) -> Column:
    return measure("worst_ratio", ratio_style(data["target"]))


def pair_columns(data: Data) -> list[Column]:
    gaps = (
        "parity_difference",
        "average_odds_difference",
        "equalized_odds_gap",
        "predictive_parity_difference",
    )
    return [measure("impact_ratio", ratio_style(data["target"])), *(measure(key, POINTS) for key in gaps)]


def pair_name(pair: Data) -> str:
    return f"“{group_label(pair['group'])}” against “{group_label(pair['other'])}”"


def overall(data: Data) -> list[Block]:
    names = {"baseline": "Baseline", "model": f"Model ({data['method']})"}
    sides = [{**data["holdout"][side], "name": name} for side, name in names.items()]
    name, accuracy = Column("Decisions of", "name"), measure("accuracy", PERCENT)
    main = [
        name,
        accuracy,
        measure("approved", PERCENT),
        worst_ratio(data),
        Column("Verdict", "verdict", VERDICT),
    ]
    more = [name, measure("balanced_accuracy", PERCENT), measure("f1", FINE), measure("consistency", FINE)]
    learnt = f"Trained on {data['rows']['train']:,} rows; the learner is {data['learner']}."
    learnt += f" {_BLIND[data['blind']]}"
    return [
        Table(f"On the {data['rows']['test']:,} test rows", main, sides, learnt),
        Table("Other measures of the decisions", more, sides),
    ]


def _side_by_side(data: Data, position: int) -> list[Data]:
    """One audit table's groups, with every figure of the baseline and of the model."""
    before, after = (data["holdout"][side]["audit"]["tables"][position] for side in _SIDES)
    rows = []
    for index, row in zip(order(after), named(after), strict=True):
        row["name_note"] = "small" * (not row["sizeable"])
        for side, table in zip(_SIDES, (before, after), strict=True):
            group = table["groups"][index]
            row.update({side: group["selection_rate"], f"{side}_ci": group["selection_rate_ci"]})
            row.update({f"{side}_{key}": group[key] for key in ("selected", "impact_ratio", "verdict")})
        rows.append(row)
    return rows


def rates_plot(data: Data) -> Plot:
    table = data["holdout"]["model"]["audit"]["tables"][-1]
    sides = {side: side for side in _SIDES}
    caption = "On the test rows. Lines are 95% intervals."
    return before_and_after(
        "rates", f"Before and after, by {title(table)}", _side_by_side(data, -1), sides, caption
    )


def subgroups(data: Data) -> list[Table]:
    tables = data["holdout"]["model"]["audit"]["tables"]
    tables = [{**table, "rows": _side_by_side(data, position)} for position, table in enumerate(tables)]
    ratio = ratio_style(data["target"])
    rates = [Column(f"{side.capitalize()} rate", side, PERCENT) for side in _SIDES]
    counts = [Column(f"{side.capitalize()} selects", f"{side}_selected", PEOPLE.style) for side in _SIDES]
    ratios = [Column(f"{side.capitalize()} ratio", f"{side}_impact_ratio", ratio) for side in _SIDES]
    verdicts = [Column(f"{side.capitalize()} verdict", f"{side}_verdict", VERDICT) for side in _SIDES]
    groups = audit_tables.every_group({"tables": tables})
    return [
        Table(
            "Selection rates on the test rows",
            [GROUP, PEOPLE, counts[0], rates[0], counts[1], rates[1]],
            groups,
            "Ranges are 95% intervals.",
            complete=True,
        ),
        Table(
            "Ratios and verdicts on the test rows",
            [GROUP, ratios[0], verdicts[0], ratios[1], verdicts[1]],
            groups,
            "Each side's ratios are to its own best sizeable group.",
        ),
    ]


def pairs(data: Data) -> list[Block]:
    columns = [Column("Decisions of", "name"), *pair_columns(data)]
    extreme = [{**data["holdout"][side], "name": side.capitalize()} for side in _SIDES]
    every = {
        side.capitalize(): [{**pair, "name": pair_name(pair)} for pair in data["holdout"][side]["pairs"]]
        for side in _SIDES
    }
    points = "Gaps are in percentage points."
    which = "These sizeable subgroups have the lowest and the highest share of favourable labels."
    order_note = (
        "The one with the lower share of favourable labels comes first. Of many, the largest are paired."
    )
    return [
        Table(pair_name(data["pair"]), columns, extreme, f"{which} {points}"),
        Table(
            "Every pair of subgroups", [Column("Pair", "name"), *columns[1:]], every, f"{order_note} {points}"
        ).tucked(),
    ]


def _columns(data: Data) -> list[Block]:
    return [
        Table(
            "Columns left out", [Column("Column", "column"), Column("Because", "reason")], data["left_out"]
        ),
        Text(f"Sensitive: {', '.join(data['sensitive'])}.", terminal=False),
        Text(f"Features: {', '.join(map(str, data['features'])) or 'none'}.", terminal=False),
    ]

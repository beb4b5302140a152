"""An audit's tables of decisions. Each audit table here carries its named groups as ``rows``."""

from __future__ import annotations

from collections.abc import Callable

from evenhand.groups import group_label
from evenhand.measures.meanings import MEANINGS
from evenhand.measures.verdicts import PASSES
from evenhand.report.columns import (
    COUNT,
    DECIMAL,
    P_VALUE,
    PERCENT,
    POINTS,
    SIGNED,
    TENTHS,
    VERDICT,
    YES_NO,
    Column,
    Style,
    ratio_style,
)
from evenhand.report.document import Block, Table, Text
from evenhand.report.layouts.groups import GROUP, PEOPLE, SELECTED, Data, against, order, parts, title

_WAYS = {
    "approve_more": "select more in this group",
    "swap": "swap, keeping the total",
    "approve_fewer": "select fewer in the best",
}


def measure(key: str, style: Style) -> Column:
    return Column(MEANINGS[key].title, key, style)


def every_group(data: Data, heading: Callable[[Data], str] = title) -> dict[str, list[Data]]:
    return parts(data["tables"], heading, lambda table: table["rows"])


def other_groups(data: Data) -> dict[str, list[Data]]:
    """Every group but the reference, for tables that hold only comparisons."""
    return parts(data["tables"], against, lambda t: [g for g in t["rows"] if g["group"] != t["reference"]])


def _with_unknown(table: Data) -> str:
    return title(table) + f"; {table['unknown']:,} unknown, left out" * bool(table["unknown"])


def selection(data: Data) -> list[Block]:
    columns = [
        GROUP,
        PEOPLE,
        *[Column("Effective size", "effective_n", COUNT, terminal=False)] * ("weight" in data["overall"]),
        SELECTED,
        measure("selection_rate", PERCENT),
        measure("impact_ratio", ratio_style(data["target"])),
        Column("Verdict", "verdict", VERDICT),
    ]
    note = "Ranges are 95% intervals."
    passing = (group for table in data["tables"] for group in table["groups"] if group["verdict"] == PASSES)
    if any((group["impact_ratio_ci"] or [1])[0] < data["target"] for group in passing):
        note += " A ratio's upper end allows for the reference having been picked as the best."
    if not all(group["sizeable"] for table in data["tables"] for group in table["groups"]):
        note += " A small group can fail, but is never the best group."
    if any(table["reference"] != table["groups"][table["best"]]["group"] for table in data["tables"]):
        note += " Ratios are to the named reference; verdicts compare with the best sizeable group."
    return [Table("Selection by group", columns, every_group(data, _with_unknown), note, complete=True)]


def employment(data: Data) -> list[Block]:
    columns = [
        GROUP,
        Column("Parity difference, points", "parity_difference", POINTS),
        measure("below_four_fifths", YES_NO),
        measure("z", DECIMAL),
        *[measure("p_fisher", P_VALUE)] * ("weight" not in data["overall"]),
        measure("shortfall", TENTHS),
    ]
    note = "Each test stands alone; unlike the verdicts, it makes no allowance for the other comparisons."
    return [Table("The four-fifths rule and tests of each gap", columns, other_groups(data), note)]


def remedies(data: Data) -> list[Block]:
    def lacking(table: Data) -> list[Data]:
        return [group for group in table["rows"] if group["remedies"]]

    def counts(table: Data) -> list[Data]:
        return [
            group | {way: fix and max(fix["added"], fix["removed"]) for way, fix in group["remedies"].items()}
            for group in lacking(table)
        ]

    def costs(table: Data) -> list[Data]:
        return [
            {"name": group["name"], "name_note": _WAYS[way], **fix}
            for group in lacking(table)
            for way, fix in group["remedies"].items()
            if fix
        ]

    def towards(table: Data) -> str:
        return f"{title(table)}, where the best is “{group_label(table['groups'][table['best']]['group'])}”"

    ways = [Column(words.capitalize(), way, COUNT) for way, words in _WAYS.items()]
    lost = POINTS._replace(write=lambda value: f"{100 * value:z.2f}")
    cost = [
        Column("Selections added", "added", COUNT),
        Column("Selections removed", "removed", COUNT),
        Column("Ratio after", "ratio", ratio_style(data["target"])),
        Column("Accuracy lost, points", "accuracy_cost", lost),
        Column("F1 lost, points", "f1_cost", lost),
    ]
    return [
        Table(
            f"The fewest decisions to change for a ratio of {data['target']:g}, in three ways",
            [GROUP, *ways],
            parts(data["tables"], towards, counts),
            "Each row stands alone. A swap changes two decisions. This sizes the gap; it is not advice.",
        ),
        Table(
            "The most that each way can cost",
            [GROUP, *cost],
            parts(data["tables"], towards, costs),
            "Costs suppose that correct decisions are the ones changed, and that a decision without a "
            "label is correct.",
        ).tucked(),
    ]


def strata(data: Data) -> list[Block]:
    if "strata" not in data["tables"][0]:
        return []

    def layers(table: Data) -> list[Data]:
        return [
            {**group, "name": group_label(group["group"]), "stratum": group_label(layer["stratum"])}
            for layer in table["strata"]
            for group in layer["groups"]
        ]

    ratio, by = ratio_style(data["target"]), " and ".join(map(str, data["provenance"]["rules"]["strata"]))
    pooled = [
        GROUP,
        Column("Conditional difference, points", "conditional_parity_difference", POINTS),
        measure("conditional_impact_ratio", ratio),
        Column("Mantel-Haenszel odds ratio", "mantel_haenszel_odds_ratio", ratio_style(0), terminal=False),
        measure("mantel_haenszel_p", P_VALUE),
        measure("breslow_day_p", P_VALUE),
    ]
    each = [GROUP, Column("Stratum", "stratum"), PEOPLE, SELECTED, measure("selection_rate", PERCENT)]
    each.append(measure("impact_ratio", ratio))
    return [
        Table(f"Comparing people of the same {by}", pooled, other_groups(data)),
        Table(f"Each {by} by itself", each, parts(data["tables"], against, layers)).tucked(),
    ]


def errors(data: Data) -> list[Block]:
    if "tp" not in data["overall"]:
        return []
    kinds = {"tp": "True positives", "fp": "False positives", "fn": "False negatives", "tn": "True negatives"}
    counts = [*(Column(words, key, COUNT) for key, words in kinds.items()), measure("base_rate", PERCENT)]
    rates = [measure(key, PERCENT) for key in ("tpr", "fpr", "ppv")]
    rates += [Column(MEANINGS[key].title, key, PERCENT, terminal=False) for key in ("npv", "accuracy")]
    opposites = [measure(key, PERCENT) for key in ("fnr", "tnr", "fdr", "for")]
    odds = ["equal_opportunity_difference", "predictive_equality_difference", "average_odds_difference"]
    gaps = [measure(key, POINTS) for key in [*odds, "equalized_odds_gap"]]
    rest = [measure(key, POINTS) for key in ("predictive_parity_difference", "accuracy_equality_difference")]
    rest.append(measure("treatment_equality_difference", SIGNED))
    groups, others = every_group(data), other_groups(data)
    points = "Gaps are in percentage points, apart from treatment equality."
    return [
        Table("Decisions against labels", [GROUP, *counts], groups, terminal=False),
        Table("Error rates", [GROUP, *rates], groups, "Positive means favourable."),
        Table("The opposite rates", [GROUP, *opposites], groups).tucked(),
        Table("Gaps in error rates, in percentage points", [GROUP, *gaps], others, terminal=False),
        Table("Gaps in how often decisions are right", [GROUP, *rest], others, points).tucked(),
    ]


def local_law(data: Data) -> list[Block]:
    def laid_out(name: str, rate: str, key: str, pick: Callable[[Data], Data]) -> Table:
        def heading(table: Data) -> str:
            return f"{against({**table, **pick(table)})}; {table['unknown']:,} of unknown category"

        def rows(table: Data) -> list[Data]:
            categories = pick(table)["categories"]
            return [
                {
                    **row,
                    **category,
                    key: category["rate"],
                    "name_note": "under 2%" * category["under_two_percent"],
                }
                for row, category in zip(table["rows"], (categories[i] for i in order(table)), strict=True)
            ]

        columns = [
            Column("Category", "name"),
            Column("Applicants", "n", COUNT),
            *[SELECTED] * (key == "selection_rate"),
            Column(rate, key, PERCENT, interval=False),
            Column("Impact ratio", "impact_ratio", ratio_style(data["target"]), interval=False),
        ]
        return Table(name, columns, parts(data["tables"], heading, rows), terminal=False, complete=True)

    blocks: list[Block] = [
        Text(
            "These tables are laid out for New York City's Local Law 144, which sets no pass mark. Ratios "
            "are to the highest category that holds 2% of applicants or more, so they can differ from those "
            "above. A category under 2% may be left out of the ratios; here it is shown and marked.",
            terminal=False,
        ),
        laid_out(
            "Selection rates by category", "Selection rate", "selection_rate", lambda t: t["local_law_144"]
        ),
    ]
    if "score" in data:
        name = f"Scoring rates by category: better than the median of {data['score']['median']:g}"
        blocks.append(laid_out(name, "Scoring rate", "scoring_rate", lambda t: t["local_law_144"]["scoring"]))
    return blocks


def undefined(data: Data) -> list[Block]:
    """Why each n/a has no value. A rate's gap is named only where the rate itself has one."""

    def words(key: str) -> str:
        return MEANINGS[key].title if key in MEANINGS else f"{MEANINGS[key[:-4]].title} gap"

    def rows(table: Data) -> list[Data]:
        found = []
        for group in table["rows"]:
            reasons: dict[str, list[str]] = {}
            for key, reason in group["undefined"].items():
                if key in MEANINGS or (key.endswith("_gap") and key[:-4] not in group["undefined"]):
                    reasons.setdefault(reason, []).append(words(key))
            found += [
                {"name": group["name"], "what": ", ".join(names), "why": why}
                for why, names in reasons.items()
            ]
        return found

    columns = [GROUP, Column("Has no value for", "what"), Column("Because", "why")]
    note = "A gap or a test that needs an undefined rate is undefined too."
    return [Table("Why a figure is n/a", columns, parts(data["tables"], title, rows), note).tucked()]

"""An audit's tables of a score, and its slider over other cut-offs."""

from __future__ import annotations

import math

from evenhand.report.columns import COUNT, FINE, NUMBER, PERCENT, Column, ratio_style
from evenhand.report.document import MOST_PAGE_ROWS, Block, Slider, Table, Text
from evenhand.report.layouts.audit_tables import every_group, measure, other_groups
from evenhand.report.layouts.groups import GROUP, PEOPLE, SELECTED, Data, order, parts, title

_AUC = FINE._replace(between="–")


def measures(data: Data) -> list[Block]:
    if "score" not in data:
        return []
    score, labelled = data["score"], "tp" in data["overall"]
    columns = [
        GROUP,
        Column("Scored", "scored", COUNT, terminal=not labelled),
        measure("scoring_rate", PERCENT),
        Column("Scoring ratio", "scoring_ratio", ratio_style(data["target"])),
        *[measure("auc", _AUC)] * labelled,
    ]
    note = f"The scoring rate is the share who score better than the median, {score['median']:g}."
    if not score["exact"]:
        note += " The many distinct scores were put in fine bins, so AUC is approximate."
    name = f"The score {score['column']}, where {'high' if score['high'] else 'low'} is favourable"
    blocks: list[Block] = [Table(name, columns, every_group(data), note)]
    return blocks + _by_label(data) if labelled else blocks


def _by_label(data: Data) -> list[Block]:
    means = {"mean_score_positive": "favourable label", "mean_score_negative": "unfavourable label"}
    scale = max(abs(group[key] or 0) for group in data["tables"][0]["groups"] for key in means)
    digits = max(2 - math.floor(math.log10(scale or 1)), 0)
    style = NUMBER._replace(write=lambda value: f"{value:z,.{digits}f}")
    own = [Column(f"Mean score, {words}", key, style) for key, words in means.items()]
    gaps = [Column(f"Gap in mean score, {words}", f"{key}_gap", style) for key, words in means.items()]
    gaps.append(Column("Gap in AUC", "auc_gap", FINE))
    bands = [
        GROUP,
        Column("Score from", "from", NUMBER),
        Column("Score to", "to", NUMBER),
        PEOPLE,
        Column("Share with a favourable label", "calibration", PERCENT),
    ]
    single = [table for table in data["tables"] if len(table["by"]) == 1]
    return [
        Table("Balance: the mean score by label", [GROUP, *own], every_group(data)).tucked(),
        Table("Gaps in balance and AUC", [GROUP, *gaps], other_groups(data)).tucked(),
        Table("Calibration of sizeable groups", bands, parts(single, title, _bands)).tucked(),
    ]


def _bands(table: Data) -> list[Data]:
    return [
        {
            **band,
            "name": row["name"],
            "calibration": band["base_rate"],
            "calibration_ci": band["base_rate_ci"],
        }
        for row in table["rows"]
        if row["sizeable"]
        for band in sorted(row["calibration"], key=lambda band: band["from"])
    ]


def sliders(data: Data) -> list[Block]:
    if "score" not in data:
        return []
    text = (
        "Each table shows what an audit would find if the score alone decided. Ratios are to the best "
        "sizeable group at that cut-off. The slider starts where the number selected is nearest the real one."
    )
    return [
        Text(text, terminal=False),
        *(_slider(table, data) for table in data["tables"] if table["cutoffs"]),
    ]


def _slider(table: Data, data: Data) -> Slider:
    score, shown = data["score"], order(table)[:MOST_PAGE_ROWS]
    cutoffs = sorted(table["cutoffs"], key=lambda step: step["cutoff"])

    def rows(step: Data) -> list[Data]:
        found = []
        for position, row in zip(shown, table["rows"], strict=False):
            figures, best = step["groups"][position], position == step["reference"]
            under = figures["impact_ratio"] is not None and figures["impact_ratio"] < data["target"] - 1e-12
            note = "best" if best else f"under {data['target']:g}" * under
            own = {"name": row["name"], "name_note": "small" * (not row["sizeable"]), "n": row["scored"]}
            found.append({**own, **figures, "impact_ratio_note": note})
        return found

    rule = f"{score['column']}{'>=' if score['high'] else '<='}"
    steps = [(rule + repr(step["cutoff"]).removesuffix(".0"), rows(step)) for step in cutoffs]
    real = sum(group["selected"] for group in table["groups"])
    misses = [abs(sum(group["selected"] for group in step["groups"]) - real) for step in cutoffs]
    start = misses.index(min(misses))
    columns = [GROUP, PEOPLE, SELECTED, measure("selection_rate", PERCENT)]
    columns.append(measure("impact_ratio", ratio_style(data["target"])))
    note = f"The first {len(shown):,} of {len(table['rows']):,} groups." * (len(shown) < len(table["rows"]))
    return Slider(
        f"By {title(table)}, at {steps[start][0]}",
        columns,
        steps[start][1],
        note,
        False,
        steps=steps,
        start=start,
        page_title=f"By {title(table)}",
    )

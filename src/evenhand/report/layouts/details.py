"""What a fitted method found, from its ``details()``."""

from __future__ import annotations

from functools import partial
from typing import Any

from evenhand.groups import group_label
from evenhand.report import charts
from evenhand.report.columns import (
    CHANCE,
    COUNT,
    FINE,
    NUMBER,
    PERCENT,
    UNDEFINED,
    VERDICT,
    YES_NO,
    Column,
    ratio_style,
)
from evenhand.report.document import Block, Plot, Table, Text
from evenhand.report.layouts.groups import GROUP, PEOPLE, Data

_CONSTRAINED = {
    "selection": "selection rates",
    "conditional": "selection rates within each stratum",
    "equal_opportunity": "true positive rates",
    "equalized_odds": "true and false positive rates",
}


def blocks(details: Data) -> list[Block]:
    if "frontier" in details:
        return _parity(details)
    if "cluster_choice" in details:
        return _coscfair(details)
    return _plain(details)


def _named(records: list[Data]) -> list[Data]:
    return [{**record, "name": group_label(record["group"])} for record in records]


def before_and_after(name: str, title: str, rows: list[Data], sides: dict[str, str], caption: str) -> Plot:
    """Selection rates without and with mitigation. ``sides`` gives the legend for the two keys."""
    shown = rows
    if len(rows) > charts.MOST_PAIRS:
        shown = sorted(rows, key=lambda row: -row["n"])[: charts.MOST_PAIRS]
        caption += f" The {len(shown)} largest of {len(rows):,} groups are shown."
    marks = [
        charts.Row(
            row["name"],
            [charts.Mark(row[key], row.get(f"{key}_ci"), side) for key, side in sides.items()],
            " → ".join(UNDEFINED if row[key] is None else f"{row[key]:.0%}" for key in sides),
        )
        for row in shown
    ]
    looks = dict(zip(sides.values(), (charts.LOOKS["before"], charts.LOOKS["after"]), strict=True))
    return Plot(
        name, title, partial(charts.intervals, rows=marks, label="Selection rate", looks=looks), caption
    )


def _parity(details: Data) -> list[Block]:
    target, changes = details["target"], _named(details["changes"])
    ratio = ratio_style(target)
    points = [point for point in details["frontier"] if point["worst_ratio"] is not None]
    sides = {"rate_before": "without mitigation", "rate_after": "with mitigation"}
    check = {"name": "Kept out of its training", **details["check"]}
    checked = [Column("Rows", "name"), Column("People", "rows", COUNT)]
    checked += [Column("Worst ratio", "worst_ratio", ratio), Column("Verdict", "verdict", VERDICT)]
    checked.append(Column("Refutes the estimate", "refuted", YES_NO))
    moved = [GROUP, PEOPLE, *(Column(f"Rate {words}", key, PERCENT) for key, words in sides.items())]
    moved += [Column("Share who gain", "gained", PERCENT), Column("Share who lose", "lost", PERCENT)]
    path = [Column("Worst ratio", "worst_ratio", ratio), Column("Accuracy", "accuracy", PERCENT)]
    path += [Column("Share approved", "approved", PERCENT), Column("Chosen", "chosen", YES_NO)]
    caption = "Estimated out of fold on the training rows."
    return [
        Plot(
            "frontier",
            "What each ratio costs in accuracy",
            partial(_frontier, points=points, target=target),
            caption,
        ),
        before_and_after("gains", "Who gains and who loses", changes, sides, caption),
        Text(_promise(details)),
        Table("The method's own check", checked, [check]),
        Table("Who gains and who loses", moved, changes, f"{caption} Shares are of the whole group."),
        Table("The frontier in figures", path, points).tucked(),
    ]


def _promise(details: Data) -> str:
    outcome = "reached" if details["target_met"] else "did not reach"
    text = (
        f"The method aimed at a ratio of {details['target']:g} in {_CONSTRAINED[details['constraint']]}, "
        f"with {details['confidence']:.0%} confidence, and by its own estimate {outcome} it."
    )
    if details["training_ratio"] is None or details["chance"] is None:
        return text
    ratio = ratio_style(details["target"]).write(details["training_ratio"])
    sure = CHANCE.write(details["chance"])
    return (
        f"{text} Its ratio on the training rows is {ratio}, and the chance that the target holds is {sure}."
    )


def _frontier(ax: Any, points: list[Data], target: float) -> None:
    places = [(point["worst_ratio"], point["accuracy"]) for point in points]
    chosen = [place for place, point in zip(places, points, strict=True) if point["chosen"]]
    charts.dots(ax, places, ".-", "within reach", charts.GREY, 6)
    charts.dots(ax, chosen, "*", "chosen", charts.BLUE, 14)
    charts.trade_off(ax, target)


def _coscfair(details: Data) -> list[Block]:
    tried = details["cluster_choice"]
    cells = [
        {**cell, "name_note": "favourable label" if cell["favourable"] else "unfavourable label"}
        for cell in _named(details["cells"])
        if cell["before"] or cell["after"]
    ]
    clusters: dict[str, list[Data]] = {}
    for cell in cells:
        clusters.setdefault(f"Cluster {cell['cluster']}", []).append(cell)
    scores = [
        Column("Clusters", "clusters", COUNT),
        Column("Partition coefficient", "partition_coefficient", FINE),
    ]
    scores += [Column("Silhouette", "silhouette", FINE), Column("Chosen", "chosen", YES_NO)]
    sizes = [GROUP, Column("Rows before", "before", COUNT), Column("Rows after", "after", COUNT)]
    higher = "Higher scores mean more distinct clusters."
    choice = Plot("clusters", "The choice of the number of clusters", partial(_choice, tried=tried), higher)
    count = details["clusters"]
    before, after = (sum(cell[side] for cell in cells) for side in ("before", "after"))
    return [
        *[choice] * bool(tried),
        _cells(cells),
        Text(
            f"COSCFair found {count} cluster{'s' * (count != 1)} and, by oversampling within them, went from "
            f"{before:,} training rows to {after:,}."
        ),
        Table("Each number of clusters tried", scores, tried).tucked(),
        Table("Each cluster's cells before and after", sizes, clusters).tucked(),
    ]


def _choice(ax: Any, tried: list[Data]) -> None:
    keys = ("partition_coefficient", "silhouette")
    series = {key.replace("_", " "): [(each["clusters"], each[key]) for each in tried] for key in keys}
    for each in tried:
        if each["chosen"]:
            charts.threshold(ax, each["clusters"], "chosen")
    charts.lines(ax, series, ("Clusters", "Score"))
    ax.set_xticks([each["clusters"] for each in tried])


def _cells(cells: list[Data]) -> Plot:
    totals: dict[str, dict[str, int]] = {}
    for cell in cells:
        name = f"{cell['name']} {'(+)' if cell['favourable'] else '(−)'}"
        total = totals.setdefault(name, {"before": 0, "after": 0})
        total.update({side: total[side] + cell[side] for side in total})
    largest = sorted(totals, key=lambda name: -totals[name]["before"])[: charts.MOST_ROWS]
    rows = [
        charts.Row(
            name,
            [charts.Mark(n, look=side) for side, n in total.items()],
            "{before:,} → {after:,}".format(**total),
        )
        for name, total in totals.items()
        if name in largest
    ]
    caption = "Summed over the clusters. (+) is the favourable label and (−) the other."
    caption += f" The {len(rows)} largest of {len(totals):,} cells are shown." * (len(rows) < len(totals))
    draw = partial(charts.intervals, rows=rows, label="Training rows", style=COUNT)
    return Plot("cells", "Cells before and after oversampling", draw, caption)


def _plain(details: Data) -> list[Block]:
    """Any other method: a table for each list of subgroups, and one for everything else."""

    def words(value: Any) -> str:
        if isinstance(value, dict):
            return "; ".join(f"{key.replace('_', ' ')} {words(item)}" for key, item in value.items())
        if isinstance(value, list):
            return ", ".join(map(words, value)) or "none"
        return UNDEFINED if value is None else NUMBER.write(value) if isinstance(value, float) else str(value)

    def header(key: str) -> str:
        return key.replace("_", " ").capitalize()

    tables: list[Block] = []
    rest = []
    for key, value in details.items():
        if value and isinstance(value, list) and isinstance(value[0], dict) and "group" in value[0]:
            columns = [Column(header(name), name, NUMBER) for name in value[0] if name != "group"]
            tables.append(Table(header(key), [GROUP, *columns], _named(value)))
        else:
            rest.append({"name": header(key), "value": words(value)})
    return [
        Table("What the method found", [Column("Figure", "name"), Column("Value", "value")], rest),
        *tables,
    ]

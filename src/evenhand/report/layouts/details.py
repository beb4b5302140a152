"""What a fitted method found, from its ``details()``."""

from collections import Counter
from collections.abc import Mapping, Sequence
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
    YES_NO,
    Column,
    ratio_style,
)
from evenhand.report.document import Block, Plot, Table, Text
from evenhand.report.layouts.groups import GROUP, PEOPLE, VERDICT, Data, header, measures, named

_CHOSEN = Column("Chosen", "chosen", YES_NO)
_CLUSTER_SCORES = ("partition_coefficient", "silhouette")
_CONSTRAINED = {
    "selection": "selection rates",
    "conditional": "selection rates within each stratum",
    "equal_opportunity": "true positive rates",
    "equalized_odds": "true and false positive rates",
}


def blocks(details: Data) -> list[Block]:
    if "frontier" in details:
        return _parity(details)
    return _coscfair(details) if "cluster_choice" in details else _plain(details)


def before_and_after(
    name: str, title: str, rows: Sequence[Data], sides: dict[str, str], caption: str
) -> Plot:
    """Selection rates without and with mitigation. ``sides`` gives the legend for the two keys."""
    if len(rows) > charts.MOST_PAIRS:
        caption += f" The {charts.MOST_PAIRS} largest of {len(rows):,} groups are shown."
        rows = sorted(rows, key=lambda row: -row["n"])[: charts.MOST_PAIRS]
    drawn = []
    for row in rows:
        marks = [charts.Mark(row[key], row.get(f"{key}_ci"), side) for key, side in sides.items()]
        change = " → ".join(UNDEFINED if row[key] is None else f"{row[key]:.0%}" for key in sides)
        drawn.append(charts.Row(row["name"], marks, change))
    looks = dict(zip(sides.values(), (charts.LOOKS["before"], charts.LOOKS["after"]), strict=True))
    draw = partial(charts.intervals, rows=drawn, label="Selection rate", looks=looks)
    return Plot(name, title, draw, caption)


def _parity(details: Data) -> list[Block]:
    target = details["target"]
    changes = [named(change) for change in details["changes"]]
    points = [point for point in details["frontier"] if point["worst_ratio"] is not None]
    sides = {"rate_before": "without mitigation", "rate_after": "with mitigation"}
    checked = [
        Column("Rows", "name"),
        Column("People", "rows", COUNT),
        *measures("worst_ratio", target=target),
    ]
    checked += [VERDICT, Column("Refutes the estimate", "refuted", YES_NO)]
    moved = [GROUP, PEOPLE, *(Column(f"Rate {words}", key, PERCENT) for key, words in sides.items())]
    moved += [Column("Share who gain", "gained", PERCENT), Column("Share who lose", "lost", PERCENT)]
    path = [*measures("worst_ratio", "accuracy", "approved", target=target), _CHOSEN]
    frontier = partial(_frontier, points=points, target=target)
    caption = "Estimated out of fold on the training rows."
    return [
        Plot("frontier", "What each ratio costs in accuracy", frontier, caption),
        before_and_after("gains", "Who gains and who loses", changes, sides, caption),
        Text(_promise(details)),
        Table("The method's own check", checked, [{"name": "Kept out of its training", **details["check"]}]),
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
    cells = [cell for cell in details["cells"] if cell["before"] or cell["after"]]
    clusters: dict[str, list[Data]] = {}
    for cell in cells:
        label = "favourable label" if cell["favourable"] else "unfavourable label"
        clusters.setdefault(f"Cluster {cell['cluster']}", []).append(named(cell, label))
    scores = [
        Column("Clusters", "clusters", COUNT),
        *(Column(header(key), key, FINE) for key in _CLUSTER_SCORES),
    ]
    sizes = [GROUP, Column("Rows before", "before", COUNT), Column("Rows after", "after", COUNT)]
    count = "1 cluster" if details["clusters"] == 1 else f"{details['clusters']} clusters"
    before, after = (sum(cell[side] for cell in cells) for side in ("before", "after"))
    growth = f"went from {before:,} training rows to {after:,}"
    found: list[Block] = [
        _cell_sizes(cells),
        Text(f"COSCFair found {count} and, by oversampling within them, {growth}."),
        Table("Each number of clusters tried", [*scores, _CHOSEN], tried).tucked(),
        Table("Each cluster's cells before and after", sizes, clusters).tucked(),
    ]
    higher = "Higher scores mean more distinct clusters."
    choice = Plot("clusters", "The choice of the number of clusters", partial(_choice, tried=tried), higher)
    return [choice, *found] if tried else found


def _choice(ax: Any, tried: list[Data]) -> None:
    series = {
        header(key).lower(): [(each["clusters"], each[key]) for each in tried] for key in _CLUSTER_SCORES
    }
    for each in tried:
        if each["chosen"]:
            charts.threshold(ax, each["clusters"], "chosen")
    charts.lines(ax, series, ("Clusters", "Score"))
    ax.set_xticks([each["clusters"] for each in tried])


def _cell_sizes(cells: list[Data]) -> Plot:
    before: Counter[str] = Counter()
    after: Counter[str] = Counter()
    for cell in cells:
        name = f"{group_label(cell['group'])} {'(+)' if cell['favourable'] else '(−)'}"
        before[name] += cell["before"]
        after[name] += cell["after"]
    largest = dict(before.most_common(charts.MOST_ROWS))
    rows = []
    for name in (name for name in before if name in largest):
        marks = [charts.Mark(before[name], look="before"), charts.Mark(after[name], look="after")]
        rows.append(charts.Row(name, marks, f"{before[name]:,} → {after[name]:,}"))
    caption = "Summed over the clusters. (+) is the favourable label and (−) the other."
    if len(rows) < len(before):
        caption += f" The {len(rows)} largest of {len(before):,} cells are shown."
    draw = partial(charts.intervals, rows=rows, label="Training rows", style=COUNT)
    return Plot("cells", "Cells before and after oversampling", draw, caption)


def _plain(details: Data) -> list[Block]:
    """Any other method: a table for each list of subgroups, and one for everything else."""
    tables = []
    rest = []
    for key, value in details.items():
        if (
            value
            and isinstance(value, list | tuple)
            and isinstance(value[0], Mapping)
            and "group" in value[0]
        ):
            columns = [Column(header(name), name, NUMBER) for name in value[0] if name != "group"]
            tables.append(Table(header(key), [GROUP, *columns], [named(record) for record in value]))
        else:
            rest.append({"name": header(key), "value": _words(value)})
    return [
        Table("What the method found", [Column("Figure", "name"), Column("Value", "value")], rest),
        *tables,
    ]


def _words(value: Any) -> str:
    if isinstance(value, Mapping):
        return "; ".join(f"{key.replace('_', ' ')} {_words(item)}" for key, item in value.items())
    if isinstance(value, list | tuple):
        return ", ".join(map(_words, value)) or "none"
    return NUMBER.text(value) if value is None or isinstance(value, float) else str(value)

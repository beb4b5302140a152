"""What a fitted method found, from its ``details()``."""

from collections import Counter
from collections.abc import Iterator, Mapping
from functools import partial
from typing import Any

from evenhand.groups import group_label
from evenhand.report import charts
from evenhand.report.columns import CHANCE, COUNT, NUMBER, PERCENT, YES_NO, Column, header, ratio_style, usual
from evenhand.report.document import Block, Grid, Plot, Text
from evenhand.report.layouts.groups import GROUP, PEOPLE, Data, named

_WHOLE_PERCENT = PERCENT._replace(write="{:.0%}".format)
_SCORES = ("partition_coefficient", "silhouette")
_CONSTRAINED = {
    "selection": "selection rates",
    "conditional": "selection rates within each stratum",
    "equal_opportunity": "true positive rates",
    "equalized_odds": "true and false positive rates",
}


def blocks(details: Data) -> Iterator[Block]:
    if "frontier" in details:
        return _parity(details)
    return _coscfair(details) if "cluster_choice" in details else _plain(details)


def before_and_after(name: str, title: str, rows: list[Any], sides: dict[str, str], caption: str) -> Plot:
    """Selection rates without and with mitigation. ``sides`` gives the legend for the two keys."""
    if len(rows) > charts.MOST_PAIRS:
        caption += f" The {charts.MOST_PAIRS} largest of {len(rows):,} groups are shown."
        rows = sorted(rows, key=lambda row: -row["n"])[: charts.MOST_PAIRS]
    drawn = []
    for row in rows:
        marks = [charts.Mark(row[key], row.get(f"{key}_ci"), side) for key, side in sides.items()]
        change = " → ".join(_WHOLE_PERCENT.text(row[key]) for key in sides)
        drawn.append(charts.Row(row["name"], marks, change))
    looks = dict(zip(sides.values(), (charts.LOOKS["before"], charts.LOOKS["after"]), strict=True))
    draw = partial(charts.intervals, rows=drawn, label="Selection rate", looks=looks)
    return Plot(name, title, draw, caption)


def _parity(details: Data) -> Iterator[Block]:
    target = details["target"]
    changes = [named(change) for change in details["changes"]]
    points = [point for point in details["frontier"] if point["worst_ratio"] is not None]
    sides = {"rate_before": "without mitigation", "rate_after": "with mitigation"}
    caption = "Estimated out of fold on the training rows."
    draw = partial(_frontier, points=points, target=target)
    yield Plot("frontier", "What each ratio costs in accuracy", draw, caption)
    yield before_and_after("gains", "Who gains and who loses", changes, sides, caption)
    yield Text(_promise(details))

    checked = [Column("Rows", "name"), Column("People", "rows", COUNT)]
    checked += usual("worst_ratio", "verdict", target=target)
    checked.append(Column("Refutes the estimate", "refuted", YES_NO))
    yield Grid("The method's own check", checked, [{"name": "Kept out of its training", **details["check"]}])

    moved = [GROUP, PEOPLE, *(Column(f"Rate {words}", key, PERCENT) for key, words in sides.items())]
    moved += [Column("Share who gain", "gained", PERCENT), Column("Share who lose", "lost", PERCENT)]
    yield Grid("Who gains and who loses", moved, changes, f"{caption} Shares are of the whole group.")

    path = usual("worst_ratio", "accuracy", "approved", "chosen", target=target)
    yield Grid("The frontier in figures", path, points).tucked()


def _promise(details: Data) -> str:
    outcome = "reached" if details["target_met"] else "did not reach"
    text = (
        f"The method aimed at a ratio of {details['target']:g} in {_CONSTRAINED[details['constraint']]}, "
        f"with {details['confidence']:.0%} confidence, and by its own estimate {outcome} it."
    )
    if details["training_ratio"] is None or details["chance"] is None:
        return text
    ratio = ratio_style(details["target"]).write(details["training_ratio"])
    sure = f"the chance that the target holds is {CHANCE.write(details['chance'])}"
    return f"{text} Its ratio on the training rows is {ratio}, and {sure}."


def _frontier(ax: Any, points: list[Data], target: float) -> None:
    places = [(point["worst_ratio"], point["accuracy"]) for point in points]
    chosen = [place for place, point in zip(places, points, strict=True) if point["chosen"]]
    charts.dots(ax, places, ".-", "within reach", charts.GREY, 6)
    charts.dots(ax, chosen, "*", "chosen", charts.BLUE, 14)
    charts.trade_off(ax, target)


def _coscfair(details: Data) -> Iterator[Block]:
    tried = details["cluster_choice"]
    if tried:
        caption = "Higher scores mean more distinct clusters."
        yield Plot("clusters", "The choice of the number of clusters", partial(_choice, tried=tried), caption)
    cells = [cell for cell in details["cells"] if cell["before"] or cell["after"]]
    yield _cell_sizes(cells)

    count = "1 cluster" if details["clusters"] == 1 else f"{details['clusters']} clusters"
    before, after = (sum(cell[side] for cell in cells) for side in ("before", "after"))
    growth = f"went from {before:,} training rows to {after:,}"
    yield Text(f"COSCFair found {count} and, by oversampling within them, {growth}.")
    yield Grid("Each number of clusters tried", usual("clusters", *_SCORES, "chosen"), tried).tucked()

    clusters: dict[str, list[Data]] = {}
    for cell in cells:
        label = "favourable label" if cell["favourable"] else "unfavourable label"
        clusters.setdefault(f"Cluster {cell['cluster']}", []).append(named(cell, label))
    sizes = [GROUP, Column("Rows before", "before", COUNT), Column("Rows after", "after", COUNT)]
    yield Grid("Each cluster's cells before and after", sizes, clusters).tucked()


def _choice(ax: Any, tried: list[Data]) -> None:
    series = {header(key).lower(): [(each["clusters"], each[key]) for each in tried] for key in _SCORES}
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


def _plain(details: Data) -> Iterator[Block]:
    """Any other method: a table for each list of subgroups, and one for everything else."""
    listed = {key: value for key, value in details.items() if _lists_groups(value)}
    rest = [{"name": header(key), "value": _words(details[key])} for key in details if key not in listed]
    yield Grid("What the method found", [Column("Figure", "name"), Column("Value", "value")], rest)
    for key, records in listed.items():
        columns = [Column(header(name), name, NUMBER) for name in records[0] if name != "group"]
        yield Grid(header(key), [GROUP, *columns], [named(record) for record in records])


def _lists_groups(value: Any) -> bool:
    first = value[0] if isinstance(value, list | tuple) and value else None
    return isinstance(first, Mapping) and "group" in first


def _words(value: Any) -> str:
    if isinstance(value, Mapping):
        return "; ".join(f"{key.replace('_', ' ')} {_words(item)}" for key, item in value.items())
    if isinstance(value, list | tuple):
        return ", ".join(map(_words, value)) or "none"
    return NUMBER.text(value) if value is None or isinstance(value, float) else str(value)

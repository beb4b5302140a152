"""The report of an examination. It names rows by number, and shows no person's values."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Any

from evenhand.diagnostics.balance import THIN
from evenhand.diagnostics.finding import RATE_WORDS
from evenhand.groups import group_label
from evenhand.report import charts
from evenhand.report.charts import MOST_PAIRS, Mark, Row
from evenhand.report.columns import COUNT, DECIMAL, FINE, P_VALUE, PERCENT, POINTS, YES_NO, Column
from evenhand.report.document import Block, Document, Plot, Section, Table, Text
from evenhand.report.layouts.groups import GROUP, PEOPLE, Data, favourable, title

_MOST_PROXIES = 6
_METHOD = {
    "subgroups": "Each sensitive group is tried under every pair of conditions on the other columns, in a "
    "random half of the rows. Its peers are the others who meet the same conditions. The best rules are "
    "then tested on the unseen rows by Fisher's test, at 5% over all of them together. Rates, gaps and 95% "
    "intervals come from the unseen rows, and sizes from all rows.",
    "proxies": "Boosting predicts each group from the other columns, and is scored on rows it did not train "
    "on. An AUC of 0.5 and a balanced error rate (Feldman et al. 2015) of 50% mean that it learnt nothing.",
    "data": "The prejudice index (Kamishima et al. 2012) is the mutual information of the outcome and the "
    "attribute, in nats. It is 0 if they are independent; normalised, it is at most 1.",
    "individuals": "Distance is Euclidean over the non-sensitive columns, with numbers scaled from 0 "
    "to 1 and categories one-hot. People who tie for the last of the nearest places share them.",
    "causes": "A path is unresolved unless it passes a resolving variable, and may show proxy bias if "
    "it passes a proxy (Kilbertus et al. 2017). Counterfactuals follow Kusner et al. (2017). Their intervals "
    "allow for the sampling of people, not for error in the graph or in the fitted equations.",
}


def layout(data: Data) -> Document:
    parts: dict[str, tuple[str, Callable[[Any], list[Block]]]] = {
        "subgroups": ("Hidden subgroups", _subgroups),
        "proxies": ("Proxies", _proxies),
        "data": ("The data", _data),
        "individuals": ("Similar people", _individuals),
        "flip_test": ("Flip test", _flip_test),
        "causes": ("Causes", _causes),
    }
    source = data["provenance"]
    return Document(
        "Where bias hides",
        favourable(data["favourable"]) or "No outcome was named, so none was taken as favourable.",
        data["finding"],
        sections=[Section(name, blocks(data[part])) for part, (name, blocks) in parts.items() if data[part]],
        notes=data["notes"],
        method=[text for part, text in _METHOD.items() if data[part]],
        provenance={
            "Made by": f"evenhand {source['version']}, from {data['rows']:,} rows; seed {source['seed']}",
            **({"Rerun": source["command"]} if "command" in source else {}),
            "Columns examined": ", ".join(source["features"]) or "none",
        },
    )


def _subgroups(part: Data) -> list[Block]:
    columns = [
        Column("Rule", "rule"),
        Column("People", "size", COUNT),
        Column("Rate", "rate", PERCENT, interval=False),
        Column("Peers", "peer_rate", PERCENT, interval=False),
        Column("Gap, points", "gap", POINTS),
        Column("Adjusted p", "p_adjusted", P_VALUE, terminal=False),
    ]
    counts = f"Searched {part['rows_searched']:,} rows and kept {part['rows_unseen']:,} for confirmation."
    blocks: list[Block] = [Text(counts if part["findings"] else f"Nothing was confirmed. {counts}")]
    for measure in part["measures"]:
        if found := [finding for finding in part["findings"] if finding["measure"] == measure]:
            heading = f"Share of {RATE_WORDS[measure]}"
            rows = [Row(f["rule"], _marks(f)) for f in found[:MOST_PAIRS]]
            name = "subgroups" if len(blocks) == 1 else f"subgroups_{measure}"
            draw = partial(charts.intervals, rows=rows, label="Rate in the unseen rows")
            note = "Peers meet the same conditions but are outside the sensitive group."
            blocks += [Table(heading, columns, found, note), Plot(name, heading, draw)]
    return blocks


def _marks(finding: Data) -> list[Mark]:
    looks = {"rate": "subgroup", "peer_rate": "peers"}
    return [Mark(finding[name], finding[f"{name}_ci"], look) for name, look in looks.items()]


def _proxies(entries: list[Data]) -> list[Block]:
    groups = [
        {**group, "name": f"{entry['attribute']} = {group['group']}", "top": group["features"][0]["column"]}
        for entry in entries
        for group in entry["groups"]
    ]
    small = [
        {"name": e["attribute"], "name_note": "too few", "area": None} for e in entries if not e["groups"]
    ]
    overview = [
        GROUP,
        Column("AUC", "area", DECIMAL),
        Column("Balanced error", "balanced_error_rate", PERCENT),
    ]
    groups = [{**group, "area": group["auc"], "area_ci": group["auc_ci"]} for group in groups]
    heading = "How well the other columns predict each group"
    blocks: list[Block] = [Table(heading, [*overview, Column("Main proxy", "top")], groups + small)]
    columns = [
        Column("Column", "column"),
        Column("AUC alone", "alone", DECIMAL),
        Column("Lost if shuffled", "loss", FINE),
    ]
    for entry in (entry for entry in entries if entry["features"]):
        heading = f"What gives away {entry['attribute']} = {entry['group']}"
        shown = [{**feature, "alone": feature["auc"]} for feature in entry["features"][:_MOST_PROXIES]]
        rows = [Row(f["column"], [Mark(f["auc"])], f"{f['auc']:.2f}") for f in shown]
        draw = partial(charts.intervals, rows=rows, label="AUC alone", style=DECIMAL, target=(0.5, "chance"))
        blocks += [Table(heading, columns, shown), Plot(f"proxies_{entry['attribute']}", heading, draw)]
    return blocks


def _data(part: Data) -> list[Block]:
    columns, heading = [GROUP, PEOPLE, Column("Share", "share", PERCENT)], "Subgroups"
    if part["outcome"]:
        heading = f"Subgroups and their {part['outcome']}s"
        columns += [
            Column("Favourable", "favourable", COUNT),
            Column("Unfavourable", "unfavourable", COUNT, terminal=False),
            Column("Rate", "rate", PERCENT),
            Column("Gap to the rest", "gap", POINTS, terminal=False),
        ]
    cells = [{**cell, "name": group_label(cell["group"]), "name_note": _lack(cell)} for cell in part["cells"]]
    thin = f"A thin subgroup has fewer than {THIN} rows." * any(cell["thin"] for cell in cells)
    blocks: list[Block] = [Table(heading, columns, cells, thin)]
    if part["empty"]:
        more = part["empty_count"] - len(part["empty"])
        names = "; ".join(map(group_label, part["empty"])) + f"; and {more:,} more" * (more > 0)
        blocks.append(Text(f"Nobody is in: {names}."))
    indexes = [
        Column("Attribute", "name"),
        Column("Nats", "index", FINE),
        Column("Normalised", "normalised", FINE),
    ]
    blanks = {
        f"{entry['column']}, by {entry['attribute']}": [{**g, "name": g["group"]} for g in entry["groups"]]
        for entry in part["missing"]
    }
    missing = Table("Blanks by group", [GROUP, PEOPLE, Column("Blank", "rate", PERCENT)], blanks)
    return [
        *blocks,
        Table("Prejudice index", indexes, [{**entry, "name": title(entry)} for entry in part["prejudice"]]),
        missing if len(blanks) <= 6 else missing.tucked(),
    ]


def _lack(cell: Data) -> str:
    empty = [f"none {side}" for side in ("favourable", "unfavourable") if cell.get(side) == 0]
    return ", ".join(["thin"] * cell["thin"] + empty)


def _individuals(part: Data) -> list[Block]:
    low, high = part["consistency_ci"]
    sampled = (
        "" if part["exact"] else f" (95% interval {low:.3f} to {high:.3f}, from {part['asked']:,} people)"
    )
    columns = [
        Column("Better off", "better"),
        Column("Worse off", "worse"),
        Column("Distance", "distance", FINE),
        Column("Difference", "gap", FINE),
    ]
    pairs = [{**p, "better": f"row {p['rows'][0]}", "worse": f"row {p['rows'][1]}"} for p in part["pairs"]]
    return [
        Text(
            f"Consistency of {part['outcome']}s with each person's {part['neighbours']} nearest neighbours: "
            f"{part['consistency']:.3f}{sampled}."
        ),
        Table(f"Neighbours whose {part['pairs_by']}s differ by most beyond their distance", columns, pairs),
    ]


def _changes(attributes: Data, heading: str, note: str = "") -> list[Block]:
    totals = [
        Column("Attribute", "name"),
        PEOPLE,
        Column("Changed", "changed", COUNT),
        Column("Share", "share", PERCENT),
    ]
    turns = [Column("Gained", "gained", COUNT), Column("Lost", "lost", COUNT)]
    moves = {
        name: [{**move, "name": f"{move['from']} to {move['to']}"} for move in entry["moves"]]
        for name, entry in attributes.items()
        if entry["changed"]
    }
    return [
        Table(heading, totals, [{**entry, "name": name} for name, entry in attributes.items()], note),
        Table("Who gains and who loses", [Column("Change", "name"), PEOPLE, *turns], moves),
    ]


def _flip_test(part: Data) -> list[Block]:
    note = "A model that never reads an attribute has no flips, whatever proxies it uses."
    return _changes(part, "Decisions that change with the sensitive value alone", note)


def _causes(part: Data) -> list[Block]:
    columns = [
        Column("Path", "name"),
        Column("Unresolved", "unresolved", YES_NO),
        Column("By a proxy", "proxy", YES_NO),
    ]
    paths = {
        f"From {name}: {entry['count']:,} in all, {entry['unresolved']:,} unresolved": [
            {**path, "name": " -> ".join(path["path"])} for path in entry["paths"]
        ]
        for name, entry in part["paths"].items()
    }
    counterfactual = part["counterfactual"]
    return [
        Table(f"Paths to {part['outcome']}", columns, paths),
        *_changes(counterfactual["attributes"], "Outcomes that change with the value and all that it causes"),
        Text("These counterfactuals rest on assumptions. " + " ".join(counterfactual["assumptions"])),
    ]

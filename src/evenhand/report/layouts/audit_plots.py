"""An audit's plots: rates against the target, the intersection, and calibration."""

from __future__ import annotations

from functools import partial
from typing import Any

import numpy as np

from evenhand.groups import group_label
from evenhand.measures.verdicts import FAILS
from evenhand.report import charts
from evenhand.report.columns import NUMBER, PERCENT
from evenhand.report.document import Plot
from evenhand.report.layouts.groups import Data, title

_GRID = (12, 4)  #: the most rows and columns of a heat map
_FEWEST_IN_BAND = 10


def plots(data: Data) -> list[Plot]:
    """The main plot is of the last table, which is the intersection if there is one."""
    *others, last = tables = data["tables"]
    found = [_rates(last, "rates", data["target"])]
    found += [_heat_map(last)] if others else []
    found += [_rates(table, f"rates:{title(table)}", data["target"]) for table in others]
    if "calibration" in last["groups"][0]:
        for position, table in enumerate(others or tables):
            name = f"calibration:{title(table)}" if position else "calibration"
            found.append(_calibration(table, name, data["score"]["column"]))
    return found


def _rates(table: Data, name: str, target: float) -> Plot:
    shown = sorted(table["rows"][: charts.MOST_ROWS], key=lambda row: -(row["selection_rate"] or 0))
    rows = [
        charts.Row(
            row["name"] + " (small)" * (not row["sizeable"]),
            [charts.Mark(row["selection_rate"], row["selection_rate_ci"], row["verdict"])],
            f"{row['selected']:,} of {row['n']:,}",
        )
        for row in shown
    ]
    best = table["groups"][table["best"]]
    floor = target * (best["selection_rate"] or 0)
    line = (floor, "target") if table["comparable"] and floor else None
    caption = "Lines are 95% intervals."
    if line:
        caption += f" The target, {floor:.1%}, is {target:g} of the rate for “{group_label(best['group'])}”."
    if len(shown) < len(table["rows"]):
        caption += f" Of {len(table['rows']):,} groups, the best and those of most concern are shown."
    draw = partial(charts.intervals, rows=rows, label="Selection rate", target=line)
    return Plot(name, f"Selection rate by {title(table)}", draw, caption)


def _heat_map(table: Data) -> Plot:
    """The attribute with the fewest values runs across, and all the others down."""
    groups = table["rows"]
    across = min(table["by"], key=lambda column: len({group["group"][column] for group in groups}))

    def place(group: Data) -> tuple[str, str]:
        rest = {column: value for column, value in group["group"].items() if column != across}
        return group_label(rest), group_label({across: group["group"][across]})

    def side(axis: int) -> list[str]:
        """The names down or across, in their own order. Of too many, those of most concern are kept."""
        kept = list(dict.fromkeys(place(group)[axis] for group in groups))[: _GRID[axis]]
        return [name for name in dict.fromkeys(place(g)[axis] for g in table["groups"]) if name in kept]

    def draw(ax: Any) -> None:
        rows, columns = side(0), side(1)
        values, texts = np.full((len(rows), len(columns)), np.nan), {}
        for group in groups:
            row, column = place(group)
            if row in rows and column in columns and group["selection_rate"] is not None:
                cell = rows.index(row), columns.index(column)
                values[cell] = group["selection_rate"]
                size = f"of {group['n']:,}" + "*" * (not group["sizeable"])
                texts[cell] = [f"{group['selection_rate']:.0%}", size, "fails" * (group["verdict"] == FAILS)]
        charts.heat_map(ax, rows, columns, values, texts)

    caption = "Darker is a higher selection rate. A star marks a small group."
    if any(len({place(group)[axis] for group in groups}) > most for axis, most in enumerate(_GRID)):
        caption += " Only the rows and columns of the best group and those of most concern are shown."
    return Plot("heatmap", f"Heat map of {title(table)}", draw, caption)


def _calibration(table: Data, name: str, score: str) -> Plot:
    large = sorted((row for row in table["rows"] if row["sizeable"]), key=lambda row: -row["n"])
    series = {
        row["name"]: [
            (band["mean_score"], band["base_rate"])
            for band in row["calibration"]
            if band["n"] >= _FEWEST_IN_BAND
        ]
        for row in large[: charts.MOST_SERIES]
    }
    labels = (score, "Share with a favourable label")
    caption = (
        "Where the lines agree, a score means the same in every group. The largest sizeable groups are "
        f"shown, in bands of {_FEWEST_IN_BAND} people or more."
    )
    draw = partial(charts.lines, series=series, labels=labels, styles=(NUMBER, PERCENT))
    return Plot(name, f"Calibration by {title(table)}", draw, caption)

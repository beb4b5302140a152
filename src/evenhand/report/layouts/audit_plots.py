"""An audit's plots: rates against the target, the intersection, and calibration."""

from collections.abc import Iterator
from functools import partial

from evenhand.auditing.figures import ScoreSummary
from evenhand.groups import group_label
from evenhand.measures.verdicts import FAILS
from evenhand.report import charts
from evenhand.report.columns import PERCENT
from evenhand.report.document import Plot
from evenhand.report.layouts.groups import Listing, quoted

_FEWEST_IN_BAND = 10


def plots(tables: list[Listing], target: float, score: ScoreSummary | None) -> Iterator[Plot]:
    """The main plot is of the last table, which is the intersection if there is one."""
    *others, last = tables
    yield _rates(last, "rates", target)
    if others:
        yield _heat_map(last)
    yield from (_rates(listing, f"rates:{listing.title}", target) for listing in others)
    if score and last.labelled:
        for position, listing in enumerate(others or tables):
            yield _calibration(listing, f"calibration:{listing.title}" if position else "calibration", score)


def _rates(listing: Listing, name: str, target: float) -> Plot:
    rows = []
    for group in sorted(listing.groups[: charts.MOST_ROWS], key=lambda group: -(group.selection_rate or 0)):
        label = group_label(group.group) + ("" if group.sizeable else " (small)")
        mark = charts.Mark(group.selection_rate, group.selection_rate_ci, group.verdict)
        rows.append(charts.Row(label, [mark], f"{group.selected:,} of {group.n:,}"))
    floor = target * (listing.best.selection_rate or 0)
    line = (floor, "target") if listing.table.comparable and floor else None
    caption = "Lines are 95% intervals."
    if line:
        caption += f" The target, {floor:.1%}, is {target:g} of the rate for {quoted(listing.best.group)}."
    if len(rows) < len(listing.groups):
        caption += f" Of {len(listing.groups):,} groups, the best and those of most concern are shown."
    draw = partial(charts.intervals, rows=rows, label="Selection rate", target=line)
    return Plot(name, f"Selection rate by {listing.title}", draw, caption)


def _heat_map(listing: Listing) -> Plot:
    """The attribute with the fewest values runs across, and all the others down."""
    groups = listing.table.groups
    across = min(listing.table.by, key=lambda column: len({group.group[column] for group in groups}))
    down = [column for column in listing.table.by if column != across]

    def side(columns: list[str], most: int) -> tuple[list[str], list[str]]:
        """Each group's name on one side, and the names shown. Of too many, those of most concern are."""
        names = [group_label({column: group.group[column] for column in columns}) for group in groups]
        kept = list(dict.fromkeys(names[position] for position in listing.order))[:most]
        return names, sorted(kept, key=names.index)

    row_of, rows = side(down, 12)
    column_of, columns = side([across], 4)
    cells = {}
    for group, row, column in zip(groups, row_of, column_of, strict=True):
        if row in rows and column in columns and group.selection_rate is not None:
            size = f"of {group.n:,}" if group.sizeable else f"of {group.n:,}*"
            mark = FAILS if group.verdict == FAILS else ""
            cells[rows.index(row), columns.index(column)] = group.selection_rate, size, mark
    caption = "Darker is a higher selection rate. A star marks a small group."
    if set(row_of) != set(rows) or set(column_of) != set(columns):
        caption += " Only the rows and columns of the best group and those of most concern are shown."
    draw = partial(charts.heat_map, rows=rows, columns=columns, cells=cells)
    return Plot("heatmap", f"Heat map of {listing.title}", draw, caption)


def _calibration(listing: Listing, name: str, score: ScoreSummary) -> Plot:
    largest = sorted((group for group in listing.groups if group.sizeable), key=lambda group: -group.n)
    series = {}
    for group in largest[: charts.MOST_SERIES]:
        bands = [band for band in group.measures["calibration"] if band["n"] >= _FEWEST_IN_BAND]
        series[group_label(group.group)] = [(band["mean_score"], band["base_rate"]) for band in bands]
    caption = (
        "Where the lines agree, a score means the same in every group. The largest sizeable groups are "
        f"shown, in bands of {_FEWEST_IN_BAND} people or more."
    )
    labels = (score.column, "Share with a favourable label")
    draw = partial(charts.lines, series=series, labels=labels, style=PERCENT)
    return Plot(name, f"Calibration by {listing.title}", draw, caption)

"""The kinds of plot that layouts share. Each draws on an ``Axes`` and so needs no import of matplotlib.

They are narrow, with names above the marks, so that they stay legible on a phone. Every difference of
colour is also one of shape or words.
"""

import textwrap
from collections.abc import Mapping, Sequence
from itertools import product
from typing import Any, NamedTuple

import numpy as np

from evenhand.report.columns import COUNT, NUMBER, PERCENT, Style, visible

INK = "#1c2430"
GREY = "#5b6675"
BLUE = "#1f5fa8"
MOST_ROWS = 16  #: layouts give a plot no more rows than this
MOST_PAIRS = 12  #: or than this, where each has two marks
#: A marker and a colour for each verdict, and for the two sides of a change.
LOOKS = {
    "passes": ("o", "#1a7048"),
    "fails": ("v", "#b3261e"),
    "inconclusive": ("D", "#946200"),
    "before": ("s", "#8a94a1"),
    "after": ("o", BLUE),
}
SERIES = list(zip("os^DvP", [BLUE, "#c4510a", "#1a7048", "#8b4a9c", GREY, "#946200"], strict=True))
MOST_SERIES = len(SERIES)
Points = Sequence[tuple[float | None, float | None]]
_GROUND = {"facecolor": "white", "edgecolor": "none", "linewidth": 1, "pad": 0.6}


class Mark(NamedTuple):
    """A value with its interval. ``look`` is a key of ``LOOKS``, or any series name; it is the legend."""

    value: float | None
    ends: Sequence[float | None] | None = None
    look: str = ""


class Row(NamedTuple):
    name: str
    marks: Sequence[Mark]
    text: str = ""  #: the figures in words, set at the right


def short(name: object, most: int = 38) -> str:
    """A name that fits a plot. Its middle goes, since names often differ only at the end."""
    text = visible(name)
    text = text if len(text) <= most else f"{text[: most // 2]}…{text[1 - most // 2 :]}"
    return f" {text}" if text.startswith("_") else text  # a legend would drop it


def _write(ax: Any, x: float, y: float, text: str, **look: Any) -> None:
    ax.text(x, y, text, **{"size": 9, "weight": "normal", "color": INK, "va": "center", **look})


def dots(ax: Any, points: Points, form: str, label: str, colour: str, size: float, **look: Any) -> None:
    """A series of (x, y) points, if it has any. ``form`` is matplotlib's: a marker, a line or both."""
    if points:
        x, y = np.array(points, dtype=float).T
        ax.plot(x, y, form, color=colour, markersize=size, label=label, **{"linewidth": 1.2, **look})


def threshold(ax: Any, x: float, label: str) -> None:
    """A dashed upright line, such as the target."""
    ax.axvline(x, color=INK, linestyle=(0, (3.7, 1.6)), linewidth=1, label=label, zorder=1)


def intervals(
    ax: Any,
    rows: Sequence[Row],
    label: str,
    style: Style = PERCENT,
    target: tuple[float, str] | None = None,
    looks: Mapping[str, tuple[str, str]] = LOOKS,
) -> None:
    """Each row's marks with their intervals, against an optional line given as (value, legend)."""
    depth = max(len(row.marks) for row in rows)
    step = 1 + 0.3 * (depth - 1)
    _name_rows(ax, rows, step, label, style)
    series: dict[str, list[tuple[float, Mark]]] = {}
    for position, row in enumerate(rows):
        for offset, mark in enumerate(row.marks):
            if mark.value is not None:
                series.setdefault(mark.look, []).append((position * step + 0.3 * offset, mark))
    for number, (look, marks) in enumerate(series.items()):
        marker, colour = looks.get(look, SERIES[number % MOST_SERIES])
        spans = [(y, *mark.ends) for y, mark in marks if mark.ends and None not in mark.ends]
        if spans:
            ax.hlines(*zip(*spans, strict=True), color=colour, linewidth=1.6)
        dots(ax, [(mark.value, y) for y, mark in marks], marker, short(look), colour, 6.5, clip_on=False)
    if target:
        threshold(ax, *target)
    if style in (PERCENT, COUNT):
        ax.set_xlim(0, min(ax.get_xlim()[1] * 1.03, 1 if style is PERCENT else np.inf))


def bars(ax: Any, names: Sequence[str], values: Sequence[float], label: str, style: Style = NUMBER) -> None:
    """One bar for each name. Values may be negative."""
    rows = [Row(name, [], style.write(value)) for name, value in zip(names, values, strict=True)]
    _name_rows(ax, rows, 1, label, style)
    colours = [BLUE if value >= 0 else "#c4510a" for value in values]
    ax.barh(range(len(rows)), values, height=0.32, color=colours, linewidth=0)
    ax.axvline(0, color=GREY, linewidth=0.8)


def _name_rows(ax: Any, rows: Sequence[Row], step: float, label: str, style: Style) -> None:
    ax.figure.set_figheight(1.05 + 0.39 * step * len(rows))
    place = {"transform": ax.get_yaxis_transform(), "bbox": _GROUND, "in_layout": False}
    for position, row in enumerate(rows):
        y = position * step - 0.39
        _write(ax, 0, y, short(row.name, max(54 - len(row.text), 20)), **place)
        _write(ax, 1, y, row.text, ha="right", color=GREY, **place)
    edges = np.arange(len(rows)) * step - 0.72
    ax.hlines(edges, 0, 1, transform=ax.get_yaxis_transform(), color="#c5ccd5", linewidth=0.6)
    ax.set(ylim=(len(rows) * step - 0.72, -0.73), yticks=[])
    ax.spines["left"].set_visible(False)
    _scale(ax.xaxis, visible(label), style)


def lines(ax: Any, series: Mapping[str, Points], labels: tuple[str, str], style: Style = NUMBER) -> None:
    """Up to ``MOST_SERIES`` lines of (x, y) points. ``labels`` are for x and y, and ``style`` is for y."""
    for (name, points), (marker, colour) in zip(series.items(), SERIES, strict=False):
        dots(ax, points, f"{marker}-", short(name, 26), colour, 4)
    _axes(ax, labels, style)


def heat_map(ax: Any, rows: Sequence[str], columns: Sequence[str], cells: Mapping[Any, Any]) -> None:
    """A grid of rates, darker where higher, from (row, column) to a rate, a count in words and a mark."""
    ax.figure.set_figheight(0.5 + (0.7 if len(rows) < 7 else 0.56) * len(rows))
    values = np.full((len(rows), len(columns)), np.nan)
    for (row, column), (rate, count, mark) in cells.items():
        values[row, column] = rate
        y = row + (0.26 if mark else 0.37)
        _write(ax, column + 0.5, y, f"{rate:.0%}", ha="center", size=10)
        _write(ax, column + 0.5, y + 0.27, count, ha="center", size=8)
        _write(ax, column + 0.5, y + 0.52, mark, ha="center", size=8.5, weight="bold")
    top = np.nanmax(values, initial=1e-9)
    ax.pcolormesh(values, cmap="Blues", vmin=0, vmax=top * 1.7, edgecolors="white", linewidth=2)
    for axis, names, width in ((ax.xaxis, columns, 36 // len(columns)), (ax.yaxis, rows, 16)):
        wrapped = [textwrap.fill(short(name, 2 * width), width) for name in names]
        axis.set_ticks(np.arange(len(names)) + 0.5)  # given labels, it would change the warning filters
        axis.set_major_formatter(lambda place, _, labels=wrapped: labels[min(int(place), len(labels) - 1)])
    ax.invert_yaxis()
    ax.tick_params(labelcolor=INK, labeltop=True, labelbottom=False)
    ax.spines[:].set_visible(False)


def trade_off(ax: Any, target: float) -> None:
    """Finish a plot of accuracy against the worst ratio."""
    threshold(ax, target, "target")
    low, high = ax.get_ylim()
    room = max(0.03 - (high - low), 0) / 2  # or a trifling difference would look like a cliff
    ax.set_ylim(low - room, high + room)
    _axes(ax, ("Worst ratio", "Accuracy"), PERCENT)


def name_points(ax: Any, points: Mapping[str, tuple[float, float]]) -> None:
    """Write each name beside its point, first come first served, wherever it covers nothing."""
    ax.autoscale_view()
    places = ax.transLimits.transform(list(points.values()))
    taken = [(x - 0.012, y - 0.012, x + 0.012, y + 0.012) for x, y in places]
    height = 0.036
    for name, (x, y) in zip(points, places, strict=True):
        width = 0.0165 * len(name)
        lefts = (x + 0.03, x - 0.03 - width, x - width / 2)
        bottoms = (y - height / 2, y + 0.016, y - 0.016 - height)
        for bottom, left in product(bottoms, lefts):
            right = left + width
            top = bottom + height
            covers = any(left < r and right > a and bottom < t and top > b for a, b, r, t in taken)
            if not covers and left >= 0 and right <= 1 and bottom >= 0 and top <= 1:
                at, align = (left, "left") if left > x else (right, "right") if right < x else (x, "center")
                look = {"transform": ax.transAxes, "size": 8, "bbox": _GROUND, "zorder": 1.9}
                _write(ax, at, bottom + height / 2, name, ha=align, **look)
                taken.append((left, bottom, right, top))
                break


def _axes(ax: Any, labels: tuple[str, str], style: Style) -> None:
    _scale(ax.xaxis, short(labels[0], 60), NUMBER)
    _scale(ax.yaxis, short(labels[1], 60), style)


def _scale(axis: Any, label: str, style: Style) -> None:
    """A label and round ticks, with faint grid lines."""
    axis.set_label_text(label)
    axis.get_major_locator().set_params(nbins=6, steps=[1, 2, 5, 10])
    write = (lambda value: f"{100 * value:zg}%") if style is PERCENT else style.write
    axis.set_major_formatter(lambda value, _: write(round(value, 10)))
    axis.grid(color="#dde2e8", linewidth=0.6, linestyle="-", solid_capstyle="projecting", alpha=1)

"""A document's plots as matplotlib figures and as SVG, without pyplot and its global state."""

from __future__ import annotations

import io
import re
import textwrap
import warnings
from collections.abc import Iterable
from typing import Any

import matplotlib
from matplotlib.figure import Figure
from matplotlib.text import Text

from evenhand.errors import InputError, require_choice
from evenhand.report.charts import GREY, INK, short
from evenhand.report.document import Plot

_SIZE = (4.8, 3.4)
_LOOK: Any = {
    "font.size": 9,
    "text.color": INK,
    "text.parse_math": False,
    "text.usetex": False,
    "figure.facecolor": "white",
    "axes.facecolor": "white",
    "axes.axisbelow": True,
    "axes.edgecolor": GREY,
    "axes.labelcolor": GREY,
    "axes.grid": False,
    "axes.spines.right": False,
    "axes.spines.top": False,
    "legend.frameon": False,
    "legend.fontsize": 8.5,
    "legend.columnspacing": 1.0,
    "legend.handlelength": 1.6,
    "legend.handletextpad": 0.4,
    "xtick.color": GREY,
    "xtick.major.size": 0,
    "ytick.color": GREY,
    "ytick.major.size": 0,
    "svg.fonttype": "none",
}


class ReportFigure(Figure):
    """A figure that a notebook displays even though pyplot has never heard of it."""

    def _repr_png_(self) -> bytes:
        buffer = io.BytesIO()
        self.savefig(buffer, format="png", dpi=130)
        return buffer.getvalue()


def figure(plots: Iterable[Plot], name: str | None) -> Figure:
    """The plot of that name, or the first, with its title."""
    known = {plot.name: plot for plot in plots}
    if not known:
        raise InputError("There is nothing to plot for this result.")
    name = next(iter(known)) if name is None else name
    require_choice("plot", name, known)
    with matplotlib.rc_context(_LOOK):
        drawn = _draw(known[name])
        title = textwrap.fill(short(known[name].title, 100), 52)
        drawn.suptitle(title, x=0.02, ha="left", size=10, weight="bold")
        drawn.set_figheight(drawn.get_figheight() + 0.3)
        for text in drawn.findobj(Text):  # this makes the tick labels now, while $ is still plain text
            text.set_parse_math(False)
    return drawn


def svg(plot: Plot) -> str:
    """An ``<svg>`` element for use inside a page, with no style sheet, address or repeated id."""
    buffer = io.StringIO()
    with matplotlib.rc_context({**_LOOK, "svg.hashsalt": ascii(plot.name)}), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        nothing = dict.fromkeys(["Creator", "Date", "Format", "Type"])
        _draw(plot).savefig(buffer, format="svg", metadata=nothing)
    text = buffer.getvalue()
    text = re.sub(r'^.*?<svg [^>]*(viewBox="[^"]*")[^>]*>', r"<svg \1>", text, count=1, flags=re.DOTALL)
    return re.sub(r'<style.*?</style>|(?<=<g) id="[^"]*"', "", text)


def _draw(plot: Plot) -> Figure:
    drawn = ReportFigure(figsize=_SIZE, layout="constrained")
    plot.draw(drawn.add_subplot())
    return drawn

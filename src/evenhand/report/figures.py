"""A document's plots as matplotlib figures.

The look is set on each artist. Matplotlib's ``rcParams`` belong to the whole process, so they are left alone.
"""

import io
import textwrap
from collections.abc import Iterable
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.layout_engine import ConstrainedLayoutEngine
from matplotlib.text import Text

from evenhand.errors import InputError, require_choice
from evenhand.report.charts import GREY, INK, short
from evenhand.report.document import Block, Plot

_PLAIN: Any = {"parse_math": False, "usetex": False}
_LINE: Any = {"solid_capstyle": "projecting", "markeredgewidth": 1, "markeredgecolor": "auto"}
_LEGEND_SPACING: Any = {"columnspacing": 1, "handlelength": 1.6, "handletextpad": 0.4, "borderpad": 0.4}
_LEGEND: Any = {"frameon": False, "prop": {"size": 8.5, "weight": "normal"}, "labelcolor": INK}


class ReportFigure(Figure):
    """A figure that a notebook displays even though pyplot has never heard of it."""

    def _repr_png_(self) -> bytes:
        buffer = io.BytesIO()
        self.savefig(buffer, format="png", dpi=130)
        return buffer.getvalue()


def figure(blocks: Iterable[Block], name: str | None) -> Figure:
    """The plot of that name, or the first, with its title."""
    known = {block.name: block for block in blocks if isinstance(block, Plot)}
    if not known:
        raise InputError("There is nothing to plot for this result.")
    name = next(iter(known)) if name is None else name
    require_choice("plot", name, known)
    drawn = draw(known[name])
    title = textwrap.fill(short(known[name].title, 100), 52)
    drawn.suptitle(title, x=0.02, ha="left", size=10, weight="bold", color=INK, **_PLAIN)
    drawn.set_figheight(drawn.get_figheight() + 0.3)
    return drawn


def draw(plot: Plot) -> Figure:
    layout = ConstrainedLayoutEngine(h_pad=0.04167, w_pad=0.04167)
    drawn = ReportFigure(figsize=(4.8, 3.4), facecolor="white", edgecolor="white", layout=layout)
    ax = _blank_axes(drawn)
    plot.draw(ax)
    for line in ax.lines:
        line.set(**_LINE)
    for label in ax.get_xticklabels() + ax.get_yticklabels():
        label.set_fontweight("normal")
    _legend(drawn, ax)
    for text in drawn.findobj(Text):  # this also makes the tick labels, which may hold names
        text.set(**_PLAIN)
    return drawn


def _blank_axes(drawn: Figure) -> Axes:
    grid = drawn.add_gridspec(left=0.125, bottom=0.11, right=0.9, top=0.88)  # where the layout starts from
    ax = drawn.add_subplot(grid[0], facecolor="white", axisbelow=True, xmargin=0.05, ymargin=0.05)
    ax.grid(False, which="both")
    ax.minorticks_off()
    ax.spines[:].set(color=GREY, linewidth=0.8, visible=False)
    ax.spines[["left", "bottom"]].set_visible(True)
    ax.tick_params(colors=GREY, labelsize=9, length=0, pad=3.5)
    for axis in (ax.xaxis, ax.yaxis):
        axis.label.set(color=GREY, size=9, weight="normal")
        axis.labelpad = 4
    return ax


def _legend(drawn: Figure, ax: Axes) -> None:
    """A legend of whatever has a label, under the plot, where it covers nothing."""
    handles, names = ax.get_legend_handles_labels()
    if names:
        across = max((n for n in (2, 3, 4) if _legend_width(names, n) <= 62), default=1)
        drawn.legend(handles, names, loc="outside lower center", ncols=across, **_LEGEND, **_LEGEND_SPACING)
        drawn.set_figheight(drawn.get_figheight() + 0.17 * ((len(names) - 1) // across))


def _legend_width(names: list[str], across: int) -> int:
    """In characters. A legend fills its columns one by one."""
    return sum(max(map(len, part)) + 6 for part in np.array_split(np.array(names), across) if len(part))

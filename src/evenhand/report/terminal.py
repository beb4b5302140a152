"""A document as lines of at most 100 columns. Names wrap and wide tables split; a figure is never cut."""

import sys
from collections.abc import Iterator
from itertools import groupby, islice

import rich.table
import rich.text
from rich.cells import cell_len
from rich.console import Console, Group, JustifyMethod, RenderableType, detect_legacy_windows
from rich.padding import Padding
from rich.segment import Segment, Segments
from rich.style import Style

from evenhand.report.columns import Cell, Column, visible
from evenhand.report.document import Document, Grid, Text

WIDTH = 100
MOST_ROWS = 40
_GAP = 2
_NARROWEST_WORDS = 18
_COLOURS = {"passes": "green", "fails": "bold red", "inconclusive": "yellow"}
_ASCII = str.maketrans("–“”×", '-""x')


def render(document: Document, colour: bool = False) -> str:
    """With ``colour``, the text is styled if standard output is a terminal."""
    console = Console(color_system="auto" if colour else None, force_jupyter=False, legacy_windows=False)
    console.size = (WIDTH, MOST_ROWS)
    with console.capture() as captured:
        console.print(Group(*_paragraphs(document)), crop=False)
    return "\n".join(line.rstrip() for line in captured.get().splitlines())


def show(document: Document) -> None:
    text = render(document, colour=not detect_legacy_windows())
    encoding = sys.stdout.encoding or "utf-8"
    if not encoding.lower().startswith("utf"):
        text = text.translate(_ASCII).encode(encoding, "replace").decode(encoding)
    print(text, flush=True)


def _paragraphs(document: Document) -> Iterator[RenderableType]:
    yield from _paragraph(document.favourable)
    yield from _paragraph(document.finding, _COLOURS.get(document.verdict or "", "bold"))
    for section in document.sections:
        for block in section.blocks:
            if isinstance(block, Text) and block.terminal:
                yield ""
                yield from _paragraph(block.text)
            elif isinstance(block, Grid) and block.terminal:
                yield from _table(block)
    if document.notes or document.provenance:
        yield ""
    for note in document.notes:
        yield from _paragraph(f"Note: {note}")
    for name, value in islice(document.provenance.items(), 1):
        yield from _paragraph(f"{name}: {value}", "dim")


def _paragraph(text: str, style: str = "") -> list[rich.text.Text]:
    """Rich would read a plain string as markup."""
    return [rich.text.Text(visible(text), style)] if text else []


class _SizedColumn:
    """A column's cells, with the least width that they need and the width at which nothing wraps."""

    def __init__(self, column: Column, cells: list[Cell], gap: int) -> None:
        self.column = column
        self.cells = cells
        self.gap = gap
        self.lengths = [cell_len(str(cell)) for cell in cells]
        word = min(max(map(cell_len, column.header.split()), default=1), _NARROWEST_WORDS)
        unbroken = WIDTH - 2 * _NARROWEST_WORDS if column.numeric else _NARROWEST_WORDS
        self.width = self.least = max(word, min(max(self.lengths), unbroken))
        self.full = max(*self.lengths, cell_len(column.header))

    def wrapped(self, text: str, style: str = "") -> RenderableType:
        return Padding(rich.text.Text(visible(text), style), (0, 0, 0, self.gap))

    def stacked(self, rows: list[int]) -> RenderableType:
        """Cells that fit, as the lines of one, since rich takes five times as long over separate cells."""
        lines = []
        for row in rows:
            cell = self.cells[row]
            colour = _COLOURS.get(cell.verdict, "")
            if self.lengths[row] > self.width:
                return self.wrapped(str(cell), colour)
            indent = self.width - self.lengths[row] if self.column.numeric else 0
            lines.append(Segment(" " * (self.gap + indent) + str(cell), Style.parse(colour)))
        return Segments(lines, new_lines=True)


def _table(table: Grid) -> Iterator[RenderableType]:
    """Rich has no subheadings, so the header and each part are tables of their own with the same widths."""
    parts = table.parts(MOST_ROWS)
    records = [record for _, part in parts for record in part]
    columns = [
        _SizedColumn(column, [column.cell(record) for record in records], _GAP if position else 0)
        for position, column in enumerate(table.columns)
        if column.terminal
    ]
    for number, panel in enumerate(_panels(columns)):
        yield ""
        yield from _paragraph(f"{table.title}, continued" if number else table.title, "bold")
        yield _rich_table(panel, [], show_header=True)
        yield from _paragraph("".join(" " * sized.gap + "-" * sized.width for sized in panel), "dim")
        rows = iter(range(len(records)))
        for heading, part in parts:
            yield from _paragraph(heading and f"[{heading}]", "cyan")
            yield _rich_table(panel, list(islice(rows, len(part))), show_header=False)
    yield from _paragraph(f"{table.left_out(MOST_ROWS)} {table.note}".strip(), "dim")


def _panels(columns: list[_SizedColumn]) -> Iterator[list[_SizedColumn]]:
    """The columns in as few runs as fit, each led by the first column."""
    panel = columns[:1]
    for sized in columns[1:]:
        if sum(each.gap + each.least for each in [*panel, sized]) > WIDTH:
            yield _widened(panel)
            panel = columns[:1]
        panel.append(sized)
    yield _widened(panel)


def _widened(panel: list[_SizedColumn]) -> list[_SizedColumn]:
    """Names get the spare room first, up to a point; then every column that wants more shares the rest."""
    names = panel[0]
    names.width = names.least
    for _ in range(WIDTH - sum(sized.gap + sized.width for sized in panel)):
        if names.width < min(names.full, 2 * _NARROWEST_WORDS):
            names.width += 1
        elif wanting := [sized for sized in panel if sized.width < sized.full]:
            min(wanting, key=lambda sized: sized.width).width += 1
    return panel


def _rich_table(panel: list[_SizedColumn], rows: list[int], show_header: bool) -> rich.table.Table:
    table = rich.table.Table(box=None, padding=0, show_header=show_header, header_style=None)
    for sized in panel:
        header = sized.wrapped(sized.column.header)
        justify: JustifyMethod = "right" if sized.column.numeric else "left"
        table.add_column(header, width=sized.gap + sized.width, justify=justify, overflow="fold")
    for fits, run in groupby(rows, lambda row: all(sized.lengths[row] <= sized.width for sized in panel)):
        for batch in [list(run)] if fits else [[row] for row in run]:
            table.add_row(*(sized.stacked(batch) for sized in panel))
    return table

"""A document as lines of at most 100 columns. Names wrap and wide tables split; a figure is never cut."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import islice, zip_longest

from rich.cells import cell_len
from rich.console import Console
from rich.text import Text as Line

from evenhand.report.columns import Cell, Column, visible
from evenhand.report.document import Document, Table, Text

WIDTH = 100
MOST_ROWS = 40
_GAP = "  "
_NARROWEST_WORDS = 18
_COLOURS = {"passes": "green", "fails": "bold red", "inconclusive": "yellow"}
_WRAPPER = Console(width=WIDTH)


def render(document: Document) -> Line:
    """Styled text. Names are only ever appended to it, never parsed as markup."""
    lines = list(_lines(document))
    for line in lines:
        line.rstrip()
    return Line("\n").join(lines)


def show(document: Document) -> None:
    console = Console(force_jupyter=False, highlight=False)
    text = render(document)
    if not console.encoding.startswith("utf"):
        plainer = text.plain.translate(str.maketrans("–“”×", '-""x'))
        text.plain = plainer.encode(console.encoding, "replace").decode(console.encoding)
    console.print(text, soft_wrap=True)


def _lines(document: Document) -> Iterator[Line]:
    yield from _wrap(document.favourable)
    yield from _wrap(document.finding, _COLOURS.get(document.verdict or "", "bold"))
    for section in document.sections:
        for block in section.blocks:
            if isinstance(block, Text) and block.terminal:
                yield Line()
                yield from _wrap(block.text)
            elif isinstance(block, Table) and block.terminal:
                yield from _table(block)
    if document.notes or document.provenance:
        yield Line()
    for note in document.notes:
        yield from _wrap(f"Note: {note}")
    for name, value in islice(document.provenance.items(), 1):
        yield from _wrap(f"{name}: {value}", "dim")


def _wrap(text: str, style: str = "", width: int = WIDTH) -> list[Line]:
    line = Line(visible(text), style)
    if line.cell_len <= width:
        return [line] if text else []
    lines = list(line.wrap(_WRAPPER, width, overflow="fold"))
    for part in lines:
        part.rstrip()
    return lines


def _table(table: Table) -> Iterator[Line]:
    columns = [column for column in table.columns if column.terminal]
    parts = [
        (heading, [[column.cell(record) for column in columns] for record in records])
        for heading, records in table.parts(MOST_ROWS)
    ]
    rows = [row for _, part in parts for row in part]
    sizes = [_sizes(column, [row[i] for row in rows]) for i, column in enumerate(columns)]
    for number, chosen in enumerate(_panels([least for least, _ in sizes])):
        widths = dict(zip(chosen, _widths([sizes[i] for i in chosen]), strict=True))
        yield Line()
        yield from _wrap(table.title + ", continued" * bool(number), "bold")
        yield from _row([Cell(column.header) for column in columns], columns, widths, header=True)
        yield Line(_GAP.join("-" * width for width in widths.values()), "dim")
        for heading, part in parts:
            yield from _wrap(heading and f"[{heading}]", "cyan")
            for row in part:
                yield from _row(row, columns, widths)
    yield from _wrap(f"{table.left_out(MOST_ROWS)} {table.note}".strip(), "dim")


def _sizes(column: Column, cells: list[Cell]) -> tuple[int, int]:
    """The least width that a column needs, and the width at which nothing in it wraps."""
    widest = max(cell_len(str(cell)) for cell in cells)
    word = min(max(map(cell_len, column.header.split()), default=1), _NARROWEST_WORDS)
    least = max(word, min(widest, WIDTH - 2 * _NARROWEST_WORDS if column.numeric else _NARROWEST_WORDS))
    return least, max(widest, cell_len(column.header), 1)


def _panels(least: list[int]) -> list[list[int]]:
    """The columns in as few runs as fit the width, each led by the first column."""
    panels = [[0]]
    for position in range(1, len(least)):
        if sum(least[i] + len(_GAP) for i in panels[-1]) + least[position] > WIDTH:
            panels.append([0])
        panels[-1].append(position)
    return panels


def _widths(sizes: list[tuple[int, int]]) -> list[int]:
    """Names get the spare room first, up to a point; then every column that wants more shares the rest."""
    widths = [least for least, _ in sizes]
    spare = WIDTH - sum(widths) - len(_GAP) * (len(sizes) - 1)
    for _ in range(spare):
        wanting = [position for position, (_, full) in enumerate(sizes) if widths[position] < full]
        if wanting:
            first = wanting[0] == 0 and widths[0] < 2 * _NARROWEST_WORDS
            widths[0 if first else min(wanting, key=widths.__getitem__)] += 1
    return widths


def _row(
    cells: Sequence[Cell], columns: Sequence[Column], widths: dict[int, int], header: bool = False
) -> Iterator[Line]:
    stacks = []
    for position, width in widths.items():
        stack = _wrap(str(cells[position]), _COLOURS.get(cells[position].verdict, ""), width)
        for line in stack:
            line.align("right" if columns[position].numeric else "left", width)
        stacks.append(stack[::-1] if header else stack)
    lines = [
        Line(_GAP).join(part or Line(" " * w) for part, w in zip(parts, widths.values(), strict=True))
        for parts in zip_longest(*stacks)
    ]
    return iter(lines[::-1] if header else lines)

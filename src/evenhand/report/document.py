"""What a report says, apart from how it looks. A layout builds one; every format renders it.

All text here is plain. Each renderer escapes it for its own format.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self, TypeVar

from evenhand.measures.meanings import MEANINGS, Meaning
from evenhand.report.columns import Column, Record

MOST_PAGE_ROWS = 250  #: in each part of a table that is not ``complete``


@dataclass
class Text:
    """A paragraph."""

    text: str
    terminal: bool = True


@dataclass
class Grid:
    """One row for each record. The first column names the row.

    ``records`` may be a mapping from subheadings to records. A format that has to cut a long table keeps
    the first rows of each part, so put the rows that matter most first.
    """

    title: str
    columns: Sequence[Column]
    records: Sequence[Record] | Mapping[str, Sequence[Record]]
    note: str = ""
    terminal: bool = True
    complete: bool = False  #: True keeps every row on the page, however many there are
    folded: bool = False  #: True shows only the title on a screen, until the reader opens it

    def tucked(self) -> Self:
        """The table as supporting detail: folded on the page, and left out of the terminal."""
        return replace(self, terminal=False, folded=True)

    def parts(self, most: int | None = None) -> list[tuple[str, Sequence[Record]]]:
        parts = self.records if isinstance(self.records, Mapping) else {"": self.records}
        return [(heading, records[:most]) for heading, records in parts.items() if records]

    def left_out(self, most: int | None) -> str:
        """A sentence on the rows beyond ``most`` in each part; empty if there are none."""
        count = sum(max(len(records) - most, 0) for _, records in self.parts()) if most else 0
        return f"{count:,} more rows are in the .xlsx report and the JSON." if count else ""


@dataclass
class Slider(Grid):
    """A table that a page can move through ``steps``, each a label and a function that gives its rows."""

    terminal: bool = False
    steps: Sequence[tuple[str, Callable[[], Iterable[Record]]]] = ()
    start: int = 0
    page_title: str = ""  #: unlike ``title``, it does not name the step


@dataclass
class Plot:
    """``draw`` is given a matplotlib ``Axes``; ``report.charts`` has the usual ones ready."""

    name: str  #: what ``result.plot(name)`` takes; a document's first plot is its main one
    title: str
    draw: Callable[[Any], None]
    caption: str = ""
    terminal = False


Block = Text | Grid | Plot
B = TypeVar("B", Text, Grid, Plot)


@dataclass
class Section:
    """Tables without rows are left out."""

    title: str
    blocks: Iterable[Block]

    def __post_init__(self) -> None:
        self.blocks = [block for block in self.blocks if not isinstance(block, Grid) or block.parts()]


@dataclass
class Document:
    title: str
    favourable: str  #: a sentence on what was taken as favourable; every format starts with it
    finding: str
    verdict: str | None = None
    sections: Sequence[Section] = ()
    facts: Mapping[str, str] = field(default_factory=dict)  #: a few headline figures, for the page's top
    notes: Sequence[str] = ()  #: what a reader must know about this data
    method: Sequence[str] = ()  #: how the figures were made; not shown in the terminal
    provenance: Mapping[str, str] = field(default_factory=dict)  #: the terminal shows only the first

    def blocks(self, kind: type[B]) -> Iterator[B]:
        return (block for section in self.sections for block in section.blocks if isinstance(block, kind))

    def meanings(self) -> list[Meaning]:
        """The meaning of each measure that some table shows."""
        keys = {column.key for table in self.blocks(Grid) for column in table.columns}
        return [meaning for key, meaning in MEANINGS.items() if key in keys]

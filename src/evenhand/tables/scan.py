"""What each kind of file hands to `Table`."""

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

from evenhand.tables.engine import literals

Row = list[str]

PARQUET_MAGIC = b"PAR1"

#: What a spreadsheet shows where a formula failed.
_ERROR_CELLS = ("#N/A", "#DIV/0!", "#VALUE!", "#REF!", "#NAME?", "#NUM!", "#NULL!", "#SPILL!", "#CALC!")


class File:
    """What is known of a file, apart from its cells."""

    unit = "row"
    separator: str | None = None
    needs_bom = False  #: it came from a program that takes unmarked text for a Windows code page

    def __init__(self, name: str) -> None:
        self.name = name
        self.notes: list[str] = []
        self.true_numbers: set[int] = set()  #: columns with decimals that a workbook stored as numbers

    def at(self, line: int) -> str:
        return f"{self.name}, {self.unit} {line}"

    def cell(self, position: int) -> str:
        """SQL for a column's cells."""
        return f"c{position}"


class TextRows(File):
    """A text file or a worksheet, whose rows can be read again from the start."""

    padded = False  #: a row may leave out its last cells when they are empty
    direct: Path | None = None  #: the file itself, if DuckDB would split it as `__iter__` does
    with_errors: frozenset[int] = frozenset()  #: columns with a workbook's error cells

    def __iter__(self) -> Iterator[tuple[int, Row]]:
        """The rows that are not empty, each with the number that its user would see."""
        raise NotImplementedError

    def cell(self, position: int) -> str:
        """SQL for a column's cells: text is trimmed, and a blank is NULL."""
        cell = super().cell(position)
        if position in self.with_errors:
            cell = f"CASE WHEN NOT list_contains({literals(_ERROR_CELLS)}, {cell}) THEN {cell} END"
        return f"nullif(trim({cell}), '')"


class Scan(NamedTuple):
    """A query for a file's data rows. Its columns are c0, c1, …, so no name can confuse it."""

    file: File
    query: str
    header: list[str]  #: the names as typed
    rows: int
    locate: Callable[[int, str], int]  #: the line on which a column first holds a text

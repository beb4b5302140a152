"""What each kind of file hands to `Table`."""

from __future__ import annotations

from collections.abc import Callable, Collection
from dataclasses import dataclass, field

from evenhand.tables.engine import literals

#: What a spreadsheet shows where a formula failed.
ERROR_CELLS = ("#N/A", "#DIV/0!", "#VALUE!", "#REF!", "#NAME?", "#NUM!", "#NULL!", "#SPILL!", "#CALC!")


@dataclass
class Scan:
    """A query for a file's data rows. Its columns are c0, c1, …, so no name can confuse it."""

    query: str
    header: list[str]  #: the names as typed
    rows: int
    locate: Callable[[int, str], str]  #: where a column first holds a text, as "a.csv, line 7"
    is_text: bool = True
    notes: list[str] = field(default_factory=list)
    separator: str | None = None
    needs_bom: bool = False  #: the file came from a program that takes unmarked text for Windows-1252
    true_numbers: Collection[int] = ()  #: columns with decimals that a workbook stored as numbers
    with_errors: Collection[int] = ()  #: columns with a workbook's error cells

    def cell(self, position: int) -> str:
        """SQL for a column's cells: text is trimmed, and a blank is NULL."""
        cell = f"c{position}"
        if position in self.with_errors:
            cell = f"CASE WHEN NOT list_contains({literals(ERROR_CELLS)}, {cell}) THEN {cell} END"
        return trimmed(cell) if self.is_text else cell


def trimmed(cell: str) -> str:
    return f"nullif(trim({cell}), '')"

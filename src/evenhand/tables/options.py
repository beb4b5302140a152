"""What a user can say about a file, and the limits on what is read."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from evenhand.errors import InputError

MAX_COLUMNS = 2_000
MAX_LINE_BYTES = 2_000_000
MAX_WORKBOOK_BYTES = 250_000_000  # unpacked


@dataclass(frozen=True)
class ReadOptions:
    """Settles what a file cannot say about itself."""

    sheet: str | None = None  #: a sheet's name, or its number from 1
    columns: Sequence[str] | None = None  #: the names, for a file with no header row
    decimal: str | None = None  #: the decimal mark, "." or ","
    text: Sequence[str] = ()  #: columns to keep as text, whatever they hold
    day_first: bool | None = None  #: whether 01/02/2024 is in February
    encoding: str | None = None  #: of a text file; by default it is detected

    def __post_init__(self) -> None:
        if self.decimal not in (None, ".", ","):
            raise InputError(f"The decimal mark must be '.' or ','; got {self.decimal!r}.")
        if isinstance(self.columns, str) or isinstance(self.text, str):
            raise InputError("Give `columns` and `text` as lists of column names.")


def require_few_columns(name: str, count: int) -> None:
    """Refuse a table that is wider than the limit."""
    if count > MAX_COLUMNS:
        raise InputError(f"{name} has {count:,} columns; the limit is {MAX_COLUMNS:,}.")

"""What a user can say about a file, and the limits on what is read."""

from collections.abc import Sequence
from dataclasses import dataclass

from evenhand.errors import InputError
from evenhand.options import option

MAX_COLUMNS = 2_000
MAX_LINE_BYTES = 2_000_000
MAX_SHEET_ROWS = 1_048_576
MAX_WORKBOOK_BYTES = 250_000_000  # unpacked


@dataclass(frozen=True)
class ReadOptions:
    """What a file cannot say about itself.

    Parameters
    ----------
    sheet : str, default=None
        A workbook's sheet, by name or by number from 1. By default, the only one that holds a table.
    columns : sequence of str, default=None
        The names of the columns, for a file with no header row.
    decimal : {".", ","}, default=None
        The decimal mark, where ``1.234`` could mean either.
    text : sequence of str, default=()
        Columns to keep as text, whatever they hold.
    day_first : bool, default=None
        Whether ``01/02/2024`` is in February. By default, dates that could be either stay text.
    encoding : str, default=None
        The encoding of a text file, by any name that Python knows. By default it is detected.

    Examples
    --------
    >>> from evenhand.tables import ReadOptions
    >>> ReadOptions(decimal=",", encoding="cp1250").decimal
    ','
    """

    sheet: str | None = None
    columns: Sequence[str] | None = None
    decimal: str | None = None
    text: Sequence[str] = ()
    day_first: bool | None = None
    encoding: str | None = None

    def __post_init__(self) -> None:
        if self.decimal not in (None, ".", ","):
            raise InputError(f"{option('decimal')} must be '.' or ','; got {self.decimal!r}.")
        if isinstance(self.columns, str) or isinstance(self.text, str):
            raise InputError(f"Give {option('columns')} and {option('text')} as lists of column names.")
        try:
            "".encode(self.encoding or "utf-8")
        except (LookupError, ValueError):
            example = option("encoding", "cp1250")
            raise InputError(f"There is no encoding {self.encoding!r}. Give one such as {example}.") from None


def require_few_columns(name: str, count: int) -> None:
    """Refuse a table that is wider than the limit."""
    if count > MAX_COLUMNS:
        raise InputError(f"{name} has {count:,} columns; the limit is {MAX_COLUMNS:,}.")

"""What text files and worksheets have in common: numbered rows of text."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterator
from pathlib import Path

Record = tuple[int, list[str]]


class Records(ABC):
    """Rows that can be read again from the start, each with the number that its user would see."""

    unit = "line"
    padded = False  #: a row may leave out its last cells when they are empty
    separator: str | None = None
    needs_bom = False
    direct: Path | None = None  #: the file itself, if DuckDB would split it as `__iter__` does

    def __init__(self, name: str) -> None:
        self.name = name
        self.notes: list[str] = []
        self.true_numbers: set[int] = set()
        self.with_errors: set[int] = set()

    @abstractmethod
    def __iter__(self) -> Iterator[Record]:
        """The rows that are not empty."""

    def at(self, line: int) -> str:
        return f"{self.name}, {self.unit} {line}"

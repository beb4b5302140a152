"""From a request to what a verb works on: counts in the table's own engine, or people in memory."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import TYPE_CHECKING

from evenhand.preparing.counting import Counting
from evenhand.preparing.request import PeopleRequest, Request
from evenhand.preparing.selection import Selection
from evenhand.preparing.source import Source, open_source

if TYPE_CHECKING:
    from evenhand.preparing.people import People

__all__ = ["PeopleRequest", "Prepared", "Request", "open_source", "prepare"]


@dataclass(frozen=True)
class Prepared:
    """An open source, and the request's rules read against its columns."""

    request: PeopleRequest
    source: Source
    selection: Selection

    def counting(self) -> Counting:
        """The rows counted where they are, by one GROUP BY in their own engine."""
        return Counting(self.source, self.selection)

    def people(self) -> People:
        """The rows in memory."""
        from evenhand.preparing.people import People

        return People.of(self.request, self.source, self.selection)


@contextmanager
def prepare(request: PeopleRequest) -> Iterator[Prepared]:
    """The one way from a request to its rows. A file stays open until the block ends."""
    with open_source(request.table, request.reading) as source:
        yield Prepared(request, source, Selection.of(request, source.columns))

"""From the header as typed to one name for each column."""

from __future__ import annotations

import unicodedata
from collections import defaultdict
from collections.abc import Container
from typing import TYPE_CHECKING

from evenhand.errors import listing
from evenhand.tables.engine import only_row
from evenhand.tables.scan import Scan

if TYPE_CHECKING:
    from duckdb import DuckDBPyRelation


def name_columns(scan: Scan, source: DuckDBPyRelation) -> tuple[dict[str, int], list[str]]:
    """Each column's name and position, and notes on the names that were repeated.

    Copies that differ all lose the bare name, so that asking for it never picks one of them. Names
    that differ only in letter case count as repeated, because SQL cannot tell them apart.
    """
    names = [unicodedata.normalize("NFC", " ".join(name.split())) for name in scan.header]
    copies = defaultdict(list)
    for position, name in enumerate(names):
        copies[name.lower()].append(position)
    unnamed = copies.pop("", [])
    repeated = [positions for positions in copies.values() if len(positions) > 1]
    tests = {i: f"{scan.cell(i)} IS NOT NULL" for i in unnamed}
    for first, *others in repeated:
        pairs = (f"{scan.cell(first)}::VARCHAR IS DISTINCT FROM {scan.cell(i)}::VARCHAR" for i in others)
        tests[first] = " OR ".join(pairs)
    answers = only_row(source.aggregate(", ".join(f"bool_or({t})" for t in tests.values()))) if tests else ()
    holds = dict(zip(tests, answers, strict=True))

    taken, notes = set(copies), []
    for i in unnamed:
        names[i] = unused_name(f"column {i + 1}", taken) if holds[i] else ""
    for positions in repeated:
        name = names[positions[0]]
        if holds[positions[0]]:
            for copy, i in enumerate(positions, 1):
                names[i] = unused_name(f"{names[i]} ({copy})", taken)
            renamed = listing(names[i] for i in positions)
            notes.append(f"The name {name!r} is repeated with different values; the columns are {renamed}.")
        else:
            for i in positions[1:]:
                names[i] = ""
            notes.append(f"The column {name!r} is repeated with equal values, and was read once.")
    return {name: position for position, name in enumerate(names) if name}, notes


def unused_name(name: str, taken: Container[str]) -> str:
    """The name, lengthened until its lower case is not among ``taken``."""
    while name.lower() in taken:
        name += "_"
    return name

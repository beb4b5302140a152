"""From the header as typed to one name for each column."""

import unicodedata
from collections import Counter, defaultdict
from collections.abc import Collection, Sequence

from evenhand.errors import InputError, listing, suggestion
from evenhand.tables.engine import Workspace, only_row
from evenhand.tables.scan import Scan


def name_columns(scan: Scan, space: Workspace) -> dict[str, int]:
    """Each column's name and position. The file gets a note on each name that was repeated.

    Copies that differ all lose the bare name, so that asking for it never picks one of them. Names
    that differ only in letter case count as repeated, because SQL cannot tell them apart.
    """
    names = [unicodedata.normalize("NFC", " ".join(name.split())) for name in scan.header]
    copies = defaultdict(list)
    for position, name in enumerate(names):
        copies[name.lower()].append(position)
    unnamed = copies.pop("", [])
    repeated = [positions for positions in copies.values() if len(positions) > 1]
    cell = scan.file.cell
    tests = {i: f"bool_or({cell(i)} IS NOT NULL)" for i in unnamed}
    for first, *others in repeated:
        pairs = (f"{cell(first)}::VARCHAR IS DISTINCT FROM {cell(i)}::VARCHAR" for i in others)
        tests[first] = f"bool_or({' OR '.join(pairs)})"
    answers = only_row(space.connection.sql(scan.query).aggregate(", ".join(tests.values()))) if tests else ()
    needed = dict(zip(tests, answers, strict=True))

    for i in unnamed:
        names[i] = unused_name(f"column {i + 1}", copies) if needed[i] else ""
    for first, *others in repeated:
        name = names[first]
        if needed[first]:
            for copy, i in enumerate([first, *others], 1):
                names[i] = unused_name(f"{names[i]} ({copy})", copies)
            renamed = listing(names[i] for i in [first, *others])
            note = f"The name {name!r} is repeated with different values; the columns are {renamed}."
        else:
            names = ["" if i in others else kept for i, kept in enumerate(names)]
            note = f"The column {name!r} is repeated with equal values, and was read once."
        scan.file.notes.append(note)
    return {name: position for position, name in enumerate(names) if name}


def require_columns(owner: str, names: Sequence[str], columns: Sequence[str] | None) -> list[str]:
    """The ``columns`` without repeats, or all ``names``. Each must be among ``names`` exactly once."""
    counts = Counter(names)
    wanted = list(dict.fromkeys(names if columns is None else columns))
    for column in wanted:
        if column not in counts:
            raise InputError(f"{owner} has no column {column!r}. {suggestion(column, names)}")
        if counts[column] > 1:
            raise InputError(f"More than one column is named {column!r}. Give each its own name.")
    return wanted


def unused_name(name: str, taken: Collection[str]) -> str:
    """The name, lengthened until it is not among ``taken`` in any letter case."""
    lowered = set(map(str.lower, taken))
    while name.lower() in lowered:
        name += "_"
    return name

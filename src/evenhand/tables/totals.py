"""Rows that sum up a table, or comment on it, and must not be counted as people.

A word alone is no proof, since "Total" can be a kind of loss or an employer. The row must also
differ from data: by its gaps, by a word among numbers, or by adding up.
"""

from __future__ import annotations

import re
from collections import deque
from typing import TYPE_CHECKING

from evenhand.errors import InputError, listing
from evenhand.tables.engine import literal, only_row
from evenhand.tables.layout import Layout, Sample, filled
from evenhand.tables.numerals import NUMBER_LIKE
from evenhand.tables.records import Record

if TYPE_CHECKING:
    from duckdb import DuckDBPyRelation

_WORDS = (
    "(?:grand |sub-? ?)?totals?|totale|totaal|totalt|total général|sum|summe|zwischensumme|gesamt|gesamtsumme"
    "|insgesamt|gesamtergebnis|somme|suma|razem|итого|合计|合計|average|mean|overall|all"
)
_LABEL = rf"(?i)^\s*(?:(?:{_WORDS})\s*(?:[:(].*)?|(?:sub)?total .*|.* total\s*)$"
_LABEL_COLUMNS = 3  # labels are looked for in the first columns, and anywhere in the last row
_MOST_JUDGED = 200


def labelled_sql(width: int) -> str:
    """SQL that is true for a row with a word such as "Total" near its start."""
    tests = (f"regexp_matches(c{i}, {literal(_LABEL)})" for i in range(min(width, _LABEL_COLUMNS)))
    return f"coalesce({' OR '.join(tests)}, false)"


def refuse_totals(
    layout: Layout, source: DuckDBPyRelation, rows: int, labelled: int | None, last: list[str]
) -> None:
    """``labelled`` is the number of rows that `labelled_sql` picks, if they have been counted."""
    if labelled != 0 and (cells := _labelled_total(layout, source, rows)):
        same = (record for record in layout.data() if filled(record[1]) == filled(cells))
        _refuse(layout, next(same, (layout.first_line, cells)), "a totals row")
    if len(last) != len(layout.header) or rows < 3:
        return
    sample = Sample(layout.head[: rows - 1])
    if _is_last_total(last, sample, source):
        _refuse(layout, deque(layout.data(), 1)[0], "a totals row")
    if _is_footnote(last, sample):
        _refuse(layout, deque(layout.data(), 1)[0], "a note below the table")


def _refuse(layout: Layout, record: Record, what: str) -> None:
    line, cells = record
    shown = listing(filled(cells).values(), 4)
    raise InputError(f"{layout.records.at(line)} looks like {what}, not data: {shown}. Remove it.")


def _labels(row: list[str]) -> list[int]:
    return [i for i, text in filled(row).items() if re.match(_LABEL, text)]


def _is_unlike_data(row: list[str], sample: Sample) -> bool:
    """Its label is among numbers, or it has no other word and lacks some that every other row has."""
    cells, labels = filled(row), _labels(row)
    words = [i for i in sample.columns if i not in labels and not sample.is_numeric(i)]
    usual = [i for i in words if sample.is_always_filled(i)] or list(
        filter(sample.is_always_filled, range(len(row)))
    )
    lacking = sum(i not in cells for i in usual)
    return any(map(sample.is_numeric, labels)) or (lacking > 0 and lacking >= len(usual) / 2)


def _labelled_total(layout: Layout, source: DuckDBPyRelation, rows: int) -> list[str] | None:
    test = labelled_sql(len(layout.header))
    found = [[cell or "" for cell in row] for row in source.filter(test).limit(_MOST_JUDGED).fetchall()]
    if not found:
        return None
    sample = Sample([row for row in layout.head if not _labels(row[:_LABEL_COLUMNS])])
    odd = [row for row in found if _is_unlike_data(row, sample)]
    if len(odd) > len(found) / 2:
        return odd[0]
    if len(found) > rows / 2:
        return None
    for i in filter(sample.is_numeric, sample.columns):
        sums = [
            f"{how}({_amount(i)}) FILTER ({side}{test})" for how in ("sum", "max") for side in ("", "NOT ")
        ]
        total, rest, top, rest_top = (x or 0 for x in only_row(source.aggregate(", ".join(sums))))
        # With subtotals and a grand total, or totals both ways, each row is counted two or three times.
        if top > rest_top > 0 and any(_close(total, times * rest) for times in (1, 2, 3)[: len(found)]):
            return found[0]
    return None


def _is_last_total(last: list[str], sample: Sample, source: DuckDBPyRelation) -> bool:
    """Labelled or not: a last row with no familiar word, whose numbers are the sums of those above."""
    cells = filled(last)
    numbers = [i for i, text in cells.items() if NUMBER_LIKE.fullmatch(text) and sample.is_numeric(i)]
    if any(sample.has(i, text) for i, text in cells.items() if i not in numbers):
        return False
    if _labels(last) and _is_unlike_data(last, sample):
        return True
    new = [i for i in numbers if not sample.has(i, cells[i])]
    if not new or len(new) < len(numbers) / 2:
        return False
    tests = [
        f"[sum({_amount(i)}), any_value({_amount(i, literal(cells[i]))}), count_if({_amount(i)} <> 0)]"
        for i in new
    ]
    found = only_row(source.aggregate(", ".join(tests)))
    parts = [count - 1 for total, own, count in found if own and _close(total - own, own)]
    hinted = len(cells) < len(sample.columns) or bool(_labels(last))
    return bool(parts) and (max(parts) >= (2 if hinted else 10) or (len(parts) > 1 and min(parts) > 2))


def _is_footnote(last: list[str], sample: Sample) -> bool:
    (position, text), *others = filled(last).items()
    if others or len(sample.columns) < 2 or sample.has(position, text):
        return False
    return sample.words_among_numbers(last) or ":" in text or text.count(" ") > 2 or text[0] in "*`©"


def _amount(position: int, cell: str | None = None) -> str:
    """SQL for a cell's size, good enough to spot a sum: a mark before three digits is dropped."""
    bare = f"regexp_replace({cell or f'c{position}'}, '[^-0-9.,]', '', 'g')"
    return rf"TRY_CAST(replace(regexp_replace({bare}, '[.,](\d{{3}})\b', '\1', 'g'), ',', '.') AS DOUBLE)"


def _close(one: float, other: float) -> bool:
    return abs(one - other) <= 0.005 + 1e-9 * abs(other)

"""Rows that sum up a table, or comment on it, and must not be counted as people.

A word alone is no proof, since "Total" can be a kind of loss or an employer. The row must also
differ from data: by its gaps, by a word among numbers, or by adding up.
"""

from __future__ import annotations

import re
from collections import deque
from collections.abc import Iterable
from itertools import islice, product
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
_MOST_SUMMED = 12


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
    if len(last) != len(layout.header) or rows < 3 or not filled(last):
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
    """Its label is among numbers, or it has gaps and counts in most places where other rows have words."""
    cells, labels = filled(row), _labels(row)
    usual = [i for i in sample.columns if i not in labels and sample.is_always_filled(i)]
    worded = [i for i in usual if not any(map(NUMBER_LIKE.fullmatch, sample.columns[i]))]
    odd = [i for i in worded if i not in cells or NUMBER_LIKE.fullmatch(cells[i])]
    return any(map(sample.is_numeric, labels)) or len(odd) >= max(1, len(worded) / 2)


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
    figures = []
    for i, mark in _readings(filter(sample.is_numeric, sample.columns)):
        sides = product(("sum", "max"), (test, f"NOT {test}"))
        figures.append([f"{how}({_amount(f'c{i}', mark)}) FILTER ({side})" for how, side in sides])
    for total, rest, top, rest_top in _aggregate(source, figures):
        # With subtotals and a grand total, or totals both ways, each row is counted two or three times.
        if top > rest_top > 0 and any(_close(total, times * rest) for times in (1, 2, 3)[: len(found)]):
            return found[0]
    return None


def _is_last_total(last: list[str], sample: Sample, source: DuckDBPyRelation) -> bool:
    """Labelled or not: a last row with no familiar word, whose numbers are the sums of those above."""
    cells = filled(last)
    numbers = [i for i, text in cells.items() if NUMBER_LIKE.fullmatch(text) and sample.is_numeric(i)]
    if any(sample.has(i, text) for i, text in cells.items() if i not in numbers and i not in _labels(last)):
        return False
    if _labels(last) and _is_unlike_data(last, sample):
        return True
    hinted = len(cells) < len(sample.columns) or bool(_labels(last))
    # Summing takes a pass over the file, so a row with neither gaps nor a label has to stand out.
    new = numbers if hinted else [i for i in numbers if _size(cells[i]) > max(map(_size, sample.columns[i]))]
    if len(new) < len(numbers) / 2:
        return False
    readings, figures = _readings(new), []
    for i, mark in readings:
        amount, own = _amount(f"c{i}", mark), _amount(literal(cells[i]), mark)
        figures.append([f"sum({amount})", f"any_value({own})", f"count_if({amount} <> 0) - 1"])
    found = zip(readings, _aggregate(source, figures), strict=True)
    terms = {i: count for (i, _), (total, own, count) in found if own and _close(total - own, own)}
    # One sum of a few terms can be chance, unless the row also has gaps or a label.
    return max(terms.values(), default=0) >= (2 if hinted else 3 if len(terms) > 1 else 10)


def _is_footnote(last: list[str], sample: Sample) -> bool:
    (position, text), *others = filled(last).items()
    if others or len(sample.columns) < 2 or sample.has(position, text):
        return False
    return sample.words_among_numbers(last) or ":" in text or text.count(" ") > 2 or text[0] in "*`©"


def _size(text: str) -> float:
    """Roughly how large a number is: its last mark is taken as the decimal one."""
    *whole, last = re.findall(r"\d+", text) or ["0"]
    return float(f"{''.join(whole)}.{last}" if whole else last)


def _readings(positions: Iterable[int]) -> list[tuple[int, str]]:
    """Columns to add up, under each decimal mark: the wrong one gives nonsense that matches nothing."""
    return list(product(islice(positions, _MOST_SUMMED), ".,"))


def _amount(cell: str, mark: str) -> str:
    return f"TRY_CAST(replace(regexp_replace({cell}, '[^-0-9{mark}]', '', 'g'), ',', '.') AS DOUBLE)"


def _aggregate(source: DuckDBPyRelation, figures: list[list[str]]) -> tuple[list[float], ...]:
    lists = [f"[{', '.join(f'coalesce({figure}, 0)::DOUBLE' for figure in group)}]" for group in figures]
    return only_row(source.aggregate(", ".join(lists))) if lists else ()


def _close(one: float, other: float) -> bool:
    return abs(one - other) <= 0.005 + 1e-9 * abs(other)

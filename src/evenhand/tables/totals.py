"""Rows that sum up a table, or comment on it, and must not be counted as people.

A word alone is no proof, since "Total" can be a kind of loss or an employer. The row must also be
unlike the data, or add it up.
"""

import re

from duckdb import DuckDBPyRelation

from evenhand.tables.engine import literal, only_row
from evenhand.tables.layout import Layout, Sample, filled, is_word
from evenhand.tables.scan import Row

_WORDS = (
    "(?:grand |sub-? ?)?totals?|totale|totaal|totalt|total général|sum|summe|zwischensumme|gesamt|gesamtsumme"
    "|insgesamt|gesamtergebnis|somme|suma|razem|итого|合计|合計|average|mean|overall|all"
)
_LABEL = rf"(?i)^\s*(?:(?:{_WORDS})\s*(?:[:(].*)?|(?:sub)?total .*|.* total\s*)$"
_NOTE = r"^[*`©]|:|( [^ ]*){3}"
_LABEL_COLUMNS = 3  # labels are looked for in the first columns, and anywhere in the last row
_MOST_JUDGED = 200
_SUMMED = 12  # columns


def labelled_sql(width: int) -> str:
    """SQL that is true for a row with a word such as "Total" near its start."""
    tests = (f"regexp_matches(c{i}, {literal(_LABEL)})" for i in range(min(width, _LABEL_COLUMNS)))
    return f"coalesce({' OR '.join(tests)}, false)"


def refuse_totals(layout: Layout, source: DuckDBPyRelation, rows: int, any_label: bool, last: Row) -> None:
    """``any_label`` is false if `labelled_sql` is known to pick no row."""
    labelled = labelled_sql(len(layout.header))
    found = source.filter(labelled).limit(_MOST_JUDGED).fetchall() if any_label else []
    if found:
        sample = Sample([row for row in layout.head if not _labels(row[:_LABEL_COLUMNS])])
        suspects = [[cell or "" for cell in row] for row in found]
        odd = [row for row in suspects if _is_unlike(row, sample)]
        if len(odd) > len(found) / 2 or _cells_summed(source, labelled, sample) >= 2:
            _refuse(layout, (odd or suspects)[0], "a totals row")
    if rows < 3 or len(last) != len(layout.header):
        return
    sample = Sample(layout.head[: rows - 1])
    if _is_last_total(last, sample, source, rows):
        _refuse(layout, last, "a totals row")
    is_lone = len(filled(last)) == 1 and len(last) > 1 and not sample.shared(last)
    if is_lone and (sample.has_word_among_numbers(last) or re.search(_NOTE, "".join(last).strip())):
        _refuse(layout, last, "a note below the table")


def _refuse(layout: Layout, row: Row, what: str) -> None:
    for line, cells in layout.data():
        if filled(cells) == filled(row):
            raise layout.fault(line, row, f"{what}, not data", "Remove it.")


def _labels(row: Row) -> list[int]:
    return [i for i, text in filled(row).items() if re.match(_LABEL, text)]


def _is_unlike(row: Row, sample: Sample) -> bool:
    """Its label is among numbers, or it has no word in half of the columns that always hold one."""
    labels = _labels(row)
    worded = [i for i in range(len(row)) if i not in labels and all(map(is_word, sample.values[i] or [""]))]
    wordless = [i for i in worded if not is_word(row[i].strip())]
    return any(i in sample.numeric for i in labels) or len(wordless) >= max(1, len(worded) / 2)


def _is_last_total(last: Row, sample: Sample, source: DuckDBPyRelation, rows: int) -> bool:
    """It has no word of the rows above, and is either labelled and unlike them, or their sum."""
    if any(is_word(text) and not _labels([text]) for text in sample.shared(last)):
        return False
    if _labels(last) and _is_unlike(last, sample):
        return True
    hinted = _labels(last) or any(not cell.strip() and any(sample.values[i]) for i, cell in enumerate(last))
    # Summing takes a pass over the file, and one sum of a few cells can be chance. So a row with neither
    # a label nor a gap must have the largest numbers, and must sum more cells.
    largest = [_size(last[i]) > max(map(_size, sample.values[i])) for i in sample.numeric if i < len(last)]
    if not hinted and sum(largest) < len(largest) / 2:
        return False
    return _cells_summed(source, f"row_number() OVER () = {rows}", sample) >= (2 if hinted else 6)


def _size(text: str) -> float:
    """Roughly how large a number is: its last mark is taken as the decimal one."""
    *whole, last = re.findall(r"\d+", text) or ["0"]
    return float(f"{''.join(whole)}.{last}" if whole else last)


def _cells_summed(source: DuckDBPyRelation, picked: str, sample: Sample) -> int:
    """How many other cells, zeros aside, lie in the columns that the ``picked`` rows add up.

    Each column is read under both decimal marks: the wrong one gives nonsense that matches nothing.
    """
    counts = [f"greatest({_summed_sql(i, '.')}, {_summed_sql(i, ',')})" for i in sample.numeric[:_SUMMED]]
    return sum(only_row(source.select(f"*, {picked} AS picked").aggregate(", ".join(counts) or "min(0)")))


def _summed_sql(position: int, mark: str) -> str:
    """With subtotals and a grand total, or totals both ways, the picked rows sum the rest 2 or 3 times."""
    amount = f"TRY_CAST(replace(regexp_replace(c{position}, '[^-0-9{mark}]', '', 'g'), ',', '.') AS DOUBLE)"
    own = f"if(picked, {amount}, NULL)"
    rest = f"if(picked, NULL, {amount})"
    times = f"if(count_if(picked) = 1, 1, if(max({own}) > max({rest}), round(sum({own}) / sum({rest})), 0))"
    equal = f"abs(sum({own}) - {times} * sum({rest})) <= 0.005 + 1e-9 * abs(sum({own}))"
    return f"if({times} IN (1, 2, 3) AND sum({own}) <> 0 AND {equal}, count_if({rest} <> 0), 0)"

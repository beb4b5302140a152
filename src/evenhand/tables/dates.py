"""Whether a column of text holds dates, and in which order their day and month come."""

from __future__ import annotations

import re
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

from evenhand.tables.engine import literals, only_row
from evenhand.tables.numerals import GAPS

if TYPE_CHECKING:
    import pandas as pd
    from duckdb import DuckDBPyRelation

_MONTH = "(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
_DATE_LIKE = re.compile(
    rf"(\d{{4}}([-/.])\d\d?\2\d\d?|\d\d?([-/.])\d\d?\3(\d\d){{1,2}}"
    rf"|(\d\d?[-/. ]+{_MONTH}|{_MONTH}[-/. ]+\d\d?)[-/., ]+(\d\d){{1,2}})([T, ]+\d\d?:\d\d.*)?",
    re.IGNORECASE,
)
DATE_SAMPLE = 200  #: a column is judged by this many of its first values
_NAMED = ["%d %b", "%d %B", "%b %d", "%B %d"]
_TIMES = ["", " %H:%M", " %H:%M:%S", " %I:%M %p", " %I:%M:%S %p"]
_LAST_SHORT_YEAR = 2039  # "55" could be a birth in 1955 or a loan's end in 2055


def looks_like_dates(series: pd.Series) -> bool:
    """Whether a column is text that spells dates, which is how an ambiguous column is left."""
    if series.dtype.kind != "O":
        return False
    return mostly_dates((series.dropna() if series.hasnans else series).iloc[:DATE_SAMPLE].tolist())


def mostly_dates(cells: Iterable[Any]) -> bool:
    texts = (cell.strip().lower() if isinstance(cell, str) else "other" for cell in cells if cell is not None)
    dated = [bool(_DATE_LIKE.fullmatch(text)) for text in texts if text not in GAPS]
    return bool(dated) and sum(dated) >= 0.9 * len(dated)


def date_sql(rows: DuckDBPyRelation, cell: str, day_first: bool | None) -> str | None:
    """SQL that converts ``cell``, or None unless all of ``rows`` can be read in exactly one way."""
    orders = (True, False) if day_first is None else (day_first, day_first)
    cells = rows.select(f"{cell} AS cell").filter(f"NOT list_contains({literals(GAPS)}, lower(cell))")
    dates = cells.distinct().select(f"{_parse('cell', orders[0])} AS a, {_parse('cell', orders[1])} AS b")
    one, other, same = only_row(dates.aggregate("bool_and(a NOTNULL), bool_and(b NOTNULL), bool_and(a = b)"))
    if one == other and not (one and same):
        return None
    return _parse(cell, orders[0] if one else orders[1])


def _parse(cell: str, day_first: bool) -> str:
    days = ["%d %m" if day_first else "%m %d", *_NAMED]
    words = f"regexp_replace({cell}, '[-/., ]+', ' ', 'g')"
    formats = [f"{day} YEAR{time}" for day in days for time in _TIMES]
    short = f"try_strptime({words}, {literals(formats).replace('YEAR', '%y')})"
    full = f"try_strptime({words}, {literals(formats).replace('YEAR', '%Y')})"
    iso = rf"TRY_CAST(regexp_replace({cell}, '^(\d+)[./](\d+)[./]', '\1-\2-') AS TIMESTAMP)"
    return (
        rf"CASE WHEN regexp_matches({cell}, '^\d{{4}}[-/.]') THEN {iso}"
        rf" WHEN regexp_matches({cell}, '\d{{4}}') THEN {full}"
        rf" WHEN regexp_matches({cell}, '\d') AND year({short}) <= {_LAST_SHORT_YEAR} THEN {short} END"
    )

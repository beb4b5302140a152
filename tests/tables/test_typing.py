from datetime import datetime

import pandas as pd
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from evenhand.errors import InputError
from evenhand.tables import ReadOptions, looks_like_dates, open_table


@pytest.fixture
def column(saved):
    """A table whose column x holds the cells."""

    def make(cells, separator=";", other="a", **options):
        lines = [f'"{other}"{separator}"{cell}"\n' for cell in cells]
        return open_table(saved(f"other{separator}x\n" + "".join(lines)), ReadOptions(**options))

    return make


def listed(series):
    return [None if pd.isna(value) else value for value in series]


@pytest.mark.parametrize(
    ("cells", "numbers"),
    [
        (["1", "-2", "+3"], [1, -2, 3]),
        (["1.5", ".5", "2e3", "?", "N/A", "nan", "None", "-", ""], [1.5, 0.5, 2000, *[None] * 6]),
        (["1,5", "1.234", "1.234,5", "-1,5E-2", "n.a.", "."], [1.5, 1234, 1234.5, -0.015, None, None]),
        (["1,234", "1,234.5", "1,23,456"], [1234, 1234.5, 123456]),
        (["0.123", "1.234"], [0.123, 1.234]),
        (["1 234", "1\u00a0234\u00a0567", "1'234", "--"], [1234, 1234567, 1234, None]),
        (["$5", "-$1,200.50", "($3)", "7", "$-2"], [5, -1200.5, -3, 7, -2]),
        (["5,50 €", "1.200 €"], [5.5, 1200]),
        (["−1.5", "2.5-", "(4)"], [-1.5, -2.5, -4]),
        (["45%", "12.3 %", "-5%", "?"], [0.45, 0.123, -0.05, None]),
        ([f"{n} kg" for n in range(30)], list(range(30))),
    ],
)
def test_numbers_are_the_same_by_every_route(column, cells, numbers):
    table = column(cells)
    assert listed(table.frame()["x"]) == numbers
    assert [row[1] for row in table.relation(["x"]).fetchall()] == numbers
    assert table.type_values("x", [row[1] for row in table.relation().fetchall()]) == numbers
    assert listed(pd.concat(ready for _, ready in table.batches(["x"], ["x"], 2))["x"]) == numbers


@pytest.mark.parametrize(
    "cells",
    [
        ["NA", "None", "EU"],
        ["F", "T", "female", "FEMALE"],
        ["01234", "90210"],
        ["12345678901234567890", "12345678901234567891"],
        ["0", "1", "2", "3+"] * 3,
        ["36 months", "60 months"],
        ["(5", "-5-", "5)"],
        ["18-25", "26-35"],
    ],
)
def test_text_stays_as_it_is_spelled(column, cells):
    table = column(cells)
    assert table.frame()["x"].tolist() == cells
    assert table.type_values("x", cells) == cells


def test_whole_numbers_stay_exact(column):
    table = column(["9007199254740993", "1"])
    assert table.frame()["x"].tolist() == [2**53 + 1, 1]
    assert table.relation(["x"]).types == ["VARCHAR", "BIGINT"]


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        ([*"123456789", "about 5"], "line 11: 'about 5' in column 'x' is not a number"),
        (["1", "0"] * 60 + ["#DIV/0!"], "line 122: '#DIV/0!'"),
        (["12", "1.234"], "line 3: '1.234'.*decimal="),
        (["1.5", "2,5", "3.5"], "line 3: '2,5'.*another decimal mark"),
        (["$5", "€5"], "line 3: '€5'.*another unit"),
        (["45", "45%"], "line 3: '45%'.*unit"),
    ],
)
def test_doubtful_numbers_are_refused_only_where_used(column, cells, message):
    table = column(cells)
    for read in (table.frame, lambda: table.relation(["x"])):
        with pytest.raises(InputError, match=message):
            read()
    assert len(table.frame(["other"])) == len(cells)
    assert column(cells, text=["x"]).frame()["x"].tolist() == cells


@pytest.mark.parametrize(
    ("setting", "numbers"),
    [
        ({"decimal": "."}, [1.234, 2500]),
        ({"decimal": ","}, [1234, 2.5]),
        ({"other": "0,5"}, [1234, 2.5]),
        ({"separator": ","}, [1.234, 2500]),
        ({"separator": ",", "other": "0,5"}, [1234, 2.5]),
    ],
)
def test_what_settles_an_ambiguous_mark(column, setting, numbers):
    assert column(["1.234", "2,500"], **setting).frame()["x"].tolist() == numbers


def test_a_stated_mark_never_turns_decimals_into_thousands(column):
    with pytest.raises(InputError, match=r"line 2: '1\.5'"):
        column(["1.5"], decimal=",").frame()


@settings(max_examples=15, derandomize=True, deadline=None, suppress_health_check=list(HealthCheck))
@given(st.lists(st.integers(-(10**11), 10**11), min_size=1, max_size=8), st.sampled_from([",.", ".,", " ,"]))
def test_formatted_amounts_are_read_back(column, cents, marks):
    cells = [f"{c / 100:,.2f}".translate(str.maketrans(",.", marks)) for c in cents]
    assert column(cells).frame()["x"].tolist() == [c / 100 for c in cents]


@pytest.mark.parametrize(
    "style",
    [
        "%Y-%m-%d",
        "%Y/%m/%d",
        "%d/%m/%Y",
        "%m/%d/%y",
        "%d.%m.%Y %H:%M",
        "%d-%b-%y",
        "%B %d, %Y",
        "%m/%d/%Y %I:%M %p",
    ],
)
def test_dates_in_any_ordinary_spelling(column, style):
    days = [datetime(2024, 2, 1), datetime(1999, 1, 31)]
    table = column([day.strftime(style) for day in days] + ["N/A"])
    assert listed(table.frame()["x"]) == [*days, None]
    assert listed(pd.concat(ready for _, ready in table.batches(["x"], [], 1))["x"]) == [*days, None]


@pytest.mark.parametrize("cells", [["01/02/2024", "03/04/2024"], ["31/01/2024", "01/31/2024"], ["31/01/55"]])
def test_ambiguous_dates_are_not_guessed(column, cells):
    frame = column(cells).frame()
    assert frame["x"].tolist() == cells
    assert looks_like_dates(frame["x"])
    assert not looks_like_dates(frame["other"])


@pytest.mark.parametrize(("day_first", "month"), [(True, 2), (False, 1)])
def test_the_order_of_day_and_month_can_be_stated(column, day_first, month):
    assert column(["01/02/2024"], day_first=day_first).frame()["x"][0].month == month


def test_a_column_of_placeholders_has_no_numbers(column):
    assert column(["?", "nan"]).relation(["x"]).select("x").fetchall() == [(None,), (None,)]

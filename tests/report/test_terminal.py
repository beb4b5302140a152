import re
import subprocess
import sys

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from rich.cells import cell_len

import evenhand as eh
from evenhand import report
from evenhand.report import terminal
from evenhand.report.columns import COUNT, POINTS, Column, ratio_style
from evenhand.report.document import Document, Grid, Section


def row(text, start):
    return " ".join(next(line for line in text.splitlines() if line.startswith(start)).split())


def test_it_leads_with_the_favourable_outcome_and_the_finding(hires):
    lines = repr(hires).splitlines()
    assert lines[0] == "Favourable decision: hired is yes."
    assert lines[1].startswith("Fails the 0.8 target")


def test_counts_stand_beside_rates_and_small_and_unknown_groups_are_marked(hires):
    text = repr(hires)
    assert row(text, "F ").startswith("F 100 30 30.0% (21.9–39.6) 0.50 (")  # Wilson's interval by hand
    assert row(text, "F ").endswith("fails")
    assert row(text, "M ") == "M (reference) 100 60 60.0% (50.2–69.1) 1.00 passes"
    assert row(text, "X ").startswith("X (small) 5 0 0.0%")
    assert "7 unknown" in text


def test_every_part_of_an_audit_is_shown_within_the_width(full):
    text = repr(full)
    for words in ("True positive rate", "AUC", "same job", "Fisher's", "fewest decisions", "fingerprint"):
        assert words in text
    assert max(map(len, text.splitlines())) <= 100


def test_names_are_neither_markup_nor_escapes(awkward, capsys):
    report.show(awkward)
    text = capsys.readouterr().out
    assert "[bold red]a[/]" in text
    assert "\\x1b[2Jwiped\\x07" in text
    assert "\x1b" not in text
    assert max(map(cell_len, text.splitlines())) <= 100


@settings(derandomize=True, max_examples=20, deadline=None)
@given(st.text(max_size=150), st.text(max_size=60), st.lists(st.integers(0, 10**15), min_size=1, max_size=14))
def test_no_table_is_too_wide_or_loses_a_figure(name, header, counts):
    columns = [Column("Name", "name"), *(Column(header, str(i), COUNT) for i in range(len(counts)))]
    record = {"name": name, **{str(i): count for i, count in enumerate(counts)}}
    text = terminal.render(Document("", "", "", None, [Section("", [Grid("T", columns, [record])])]))
    assert max(map(cell_len, text.split("\n"))) <= 100
    assert {f"{count:,}" for count in counts} <= set(text.split())


def test_a_cut_table_keeps_the_failing_group_and_counts_the_rest():
    frame = pd.DataFrame(
        [
            (f"office {i:03}", hired, 1 if (i, hired) == (150, "yes") else 100)
            for i in range(200)
            for hired in ("yes", "no")
        ],
        columns=["office", "hired", "n"],
    )
    text = repr(eh.audit(frame, "office", "hired=yes", count="n"))
    assert row(text, "office 150 ").endswith("fails")
    assert "160 more rows" in text


@pytest.mark.parametrize(
    ("style", "record", "expected"),
    [
        (ratio_style(0.8), {"x": 0.79996}, "0.7999"),
        (ratio_style(0.8), {"x": 2, "x_ci": [0.5, None]}, "2.00 (0.50–inf)"),
        (POINTS, {"x": -1e-9, "x_ci": [-0.1, 0.1]}, "0.0 (-10.0 to +10.0)"),
        (COUNT, {"x": None}, "n/a"),
    ],
)
def test_figures_are_written_without_misleading(style, record, expected):
    assert str(Column("", "x", style).cell(record)) == expected


def test_printing_an_audit_loads_no_slow_library_and_survives_an_ascii_terminal():
    code = (
        "import sys, pyarrow, evenhand, evenhand.report; sys.stdout.reconfigure(encoding='ascii');"
        "table = pyarrow.table({'g': ['\\u6771', 'b'], 'd': [1, 0]});"
        "evenhand.report.show(evenhand.audit(table, 'g', 'd=1'));"
        "assert not {'matplotlib', 'jinja2', 'openpyxl', 'sklearn'} & set(sys.modules)"
    )
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert done.stdout.startswith("Favourable decision: d is 1.")


def test_a_long_name_wraps_beside_its_figures_and_its_neighbours_stay_in_line():
    names = ["short", "a very long name " * 8, "last"]
    records = [{"name": name, "n": 10**power} for power, name in enumerate(names)]
    table = Grid("T", [Column("Name", "name"), Column("People", "n", COUNT)], {"one": records})
    text = terminal.render(Document("", "", "", None, [Section("", [table])]))
    *_, heading, first, wrapped, rest, last = text.splitlines()
    assert heading == "[one]"
    assert [line[-4:] for line in (first, wrapped, last)] == ["   1", "  10", " 100"]
    assert len(first) == len(wrapped) == len(last) == 100
    assert (wrapped[:-4] + rest).split() == names[1].split()


def test_colour_is_only_for_a_terminal(hires, capsys, monkeypatch):
    for name in ("NO_COLOR", "FORCE_COLOR", "TTY_COMPATIBLE"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setenv("COLUMNS", "30")
    report.show(hires)
    plain = capsys.readouterr().out
    assert plain == repr(hires) + "\n"
    assert "\x1b" not in plain

    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    report.show(hires)
    coloured = capsys.readouterr().out
    assert re.search(r"\x1b\[1;31m *fails", coloured)
    assert re.sub(r"\x1b\[[\d;]*m", "", coloured).split() == plain.split()
    assert "\x1b" not in repr(hires)

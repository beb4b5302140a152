import datetime
import time
import warnings
import zipfile
from concurrent.futures import ThreadPoolExecutor

import openpyxl
import pytest

from evenhand.errors import InputError
from evenhand.tables import ReadOptions, as_frame, open_table, require_small_zip

ROWS = [["sex", "score"], ["F", 1.234], ["M", 2.345], ["F", 7]]


def rewrite(path, old, new):
    with zipfile.ZipFile(path) as archive:
        parts = {name: archive.read(name) for name in archive.namelist()}
    assert any(old in part for part in parts.values())
    with zipfile.ZipFile(path, "w") as archive:
        for name, part in parts.items():
            archive.writestr(name, part.replace(old, new))
    return path


def test_cells_are_read_as_shown(workbook):
    def pad(sheet):
        sheet["C4"].number_format = "00000"

    day = datetime.datetime(2024, 2, 1)
    rows = [["Report"], [], [None, "score", "zip", "day", "ok"], [None, 1.234, 501, day, True]]
    table = open_table(workbook(rows, pad), ReadOptions(decimal=","))
    assert table.frame().to_dict("records") == [{"score": 1.234, "zip": "00501", "day": day, "ok": "TRUE"}]


def test_choosing_a_sheet(workbook):
    assert open_table(workbook([["Read me"], ["first"]], Data=ROWS)).columns == ["sex", "score"]
    path = workbook(ROWS, Later=ROWS[:2])
    with pytest.raises(InputError, match=r"'Sheet', 'Later'.*sheet="):
        open_table(path)
    assert [open_table(path, ReadOptions(sheet=sheet)).rows for sheet in ("later", "2", "1")] == [1, 1, 3]
    with pytest.raises(InputError, match="Did you mean 'Later'"):
        open_table(path, ReadOptions(sheet="Latre"))


def test_a_merged_cell_counts_in_each_of_its_rows(workbook):
    rows = [["sex", "n"], ["F", 1], [None, 5], [None, 3], ["M", 4]]
    frame = as_frame(workbook(rows, lambda sheet: sheet.merge_cells("A2:A3")))
    assert frame["sex"].fillna("blank").tolist() == ["F", "F", "blank", "M"]


def test_formulas_need_their_saved_results(workbook):
    for saved_as in (b"<v />", b"", b"<v>0</v>"):
        path = rewrite(workbook([*ROWS, ["M", "=2+3"]]), b"<v />", saved_as)
        with pytest.raises(InputError, match="cell B5 has a formula with no saved result"):
            open_table(path)
    assert as_frame(rewrite(path, b"<v>0</v>", b"<v>5</v>"))["score"].tolist() == [1.234, 2.345, 7, 5]


def test_an_error_is_a_blank_and_not_a_group(workbook):
    table = open_table(workbook([*ROWS, ["#N/A", 1], ["M", "#DIV/0!"]]))
    assert table.relation(["score"]).fetchall()[3:] == [(None, 1), ("M", None)]
    assert "A5" in table.notes[0]


def test_a_wrong_declared_size_loses_no_row(workbook):
    assert open_table(rewrite(workbook(ROWS), b'ref="A1:B4"', b'ref="A1:A2"')).rows == 3


def test_messages_name_the_row_of_the_sheet(workbook):
    with pytest.raises(InputError, match="row 7 looks like a totals row"):
        open_table(workbook([["Title"], [], *ROWS, ["Total", 10.579]]))


def test_damaged_and_oversized_archives(workbook, saved):
    with pytest.raises(InputError, match="damaged"):
        open_table(rewrite(workbook(ROWS), b"</sheetData>", b""))
    with pytest.raises(InputError, match="damaged"):
        open_table(saved(workbook(ROWS).read_bytes()[:500], "cut.xlsx"))
    with zipfile.ZipFile(path := saved(b"", "big.zip"), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("zeros", bytes(3_000_000))
    with pytest.raises(InputError, match=r"unpacks to 3\.0 MB; the limit for a model file is 2 MB"):
        require_small_zip(path, 2_000_000, "model file")
    with pytest.raises(InputError, match="not an xlsx workbook"):
        open_table(path)


def test_workbooks_opened_at_once_leave_the_warnings_filters_alone(workbook, monkeypatch):
    """The second to start is the last to finish, so it would put back the first one's filter."""
    path = workbook(ROWS)
    open_table(path)  # importing a library may add filters
    pauses = [0.3, 0.2]

    def slowly(*arguments, **keywords):
        time.sleep(pauses.pop())
        return openpyxl.load_workbook(*arguments, **keywords)

    monkeypatch.setattr("evenhand.tables.workbook.load_workbook", slowly)
    before = list(warnings.filters)
    with ThreadPoolExecutor(2) as pool:
        assert [table.rows for table in pool.map(open_table, [path, path])] == [3, 3]
    assert warnings.filters == before

import csv
import errno
import gzip
import io
import os

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from evenhand.errors import InputError
from evenhand.tables import atomic_output, check_output, open_table, write_table

TYPED = 'zip;pay;zip; note\n01234;-1.200,50;01234;"a;""b""\nc"\n90210;?;90210; NA \n00501;7,0;00501;\n'


def copy(source, target):
    with open_table(source) as table:
        write_table((raw for raw, _ in table.batches([], [], 2)), target, like=table)


def cells(text, separator=";"):
    return list(csv.reader(io.StringIO(text), delimiter=separator))


def written(tmp_path, table):
    write_table([table], tmp_path / "o.csv")
    with open(tmp_path / "o.csv", newline="", encoding="utf-8") as file:
        return list(csv.reader(file))


def test_rows_come_back_as_typed(saved, tmp_path, capfd):
    source = saved(TYPED)
    for target in ("o.csv", "o.csv.gz", "o.tsv", "o.parquet"):
        copy(source, tmp_path / target)
    copy(source, "-")
    text = (tmp_path / "o.csv").read_text()
    assert cells(text) == cells((tmp_path / "o.tsv").read_text(), "\t") == cells(TYPED)
    assert gzip.decompress((tmp_path / "o.csv.gz").read_bytes()).decode() == capfd.readouterr().out == text
    assert pq.read_table(tmp_path / "o.parquet")["zip_"].to_pylist() == ["01234", "90210", "00501"]


def test_a_file_that_needs_no_quotes_comes_back_byte_for_byte(saved, tmp_path):
    plain = TYPED.replace('"a;""b""\nc"', "a, b")
    copy(saved(plain), tmp_path / "o.csv")
    assert (tmp_path / "o.csv").read_text() == plain


def test_any_type_can_be_written_as_text(tmp_path):
    table = pa.table({"list": [[1, 2], None], "flag": [True, None], "nothing": [None, None]})
    assert written(tmp_path, table)[1:] == [["[1, 2]", "true", ""], ["", "", ""]]


def test_added_numbers_take_the_decimal_mark_of_the_input(saved, tmp_path):
    added = pa.table({"score": [0.25, float("nan"), -1.5], "n": [1, None, -3]})
    write_table([added], tmp_path / "o.csv", like=open_table(saved(TYPED)))
    assert (tmp_path / "o.csv").read_text() == "score;n\n0,25;1\n;\n-1,5;-3\n"


def test_accents_survive_for_those_who_use_excel(saved, tmp_path):
    copy(saved("a,b\nJosé,1\n", encoding="cp1252"), tmp_path / "o.csv")
    assert (tmp_path / "o.csv").read_bytes() == "a,b\nJosé,1\n".encode("utf-8-sig")


@pytest.mark.parametrize(
    "text", ["=1+1", "+cmd|x", "-2+3", "-2-3", "@SUM(A1)", " =A1", "\tx", "\r=1", "-1\n=2"]
)
def test_formulas_are_guarded(tmp_path, text):
    assert written(tmp_path, pa.table({text: ["-1", text]})) == [["'" + text], ["-1"], ["'" + text]]


@pytest.mark.parametrize(
    "text", ["-5", "+5", "-1.234,5", "-1\u00a0234", "-1e-5", "-5%", "-$5", "-", "a=b", ""]
)
def test_signed_numbers_are_not_guarded(tmp_path, text):
    assert written(tmp_path, pa.table({"a": [text]})) == [["a"], [text]]


@settings(max_examples=60, derandomize=True, deadline=None, suppress_health_check=list(HealthCheck))
@given(st.lists(st.text('=+-@1a,"\n\r\t é', max_size=4), min_size=2, max_size=6), st.integers(1, 2))
def test_the_csv_module_reads_back_the_guarded_text(tmp_path, texts, width):
    rows = written(tmp_path, pa.table([texts[1:]] * width, names=[texts[0]] * width))
    assert [[cell.removeprefix("'") for cell in row] for row in rows] == [[text] * width for text in texts]
    assert not any(row[0].lstrip().startswith(("=", "@", "-a", "+a")) for row in rows)


def test_a_workbook_holds_text_as_text(saved, tmp_path):
    copy(saved("=h,zip,n,day,e,c\n=1+1,007,-2.5,2024-02-01,#N/A,a\x1bb\n"), tmp_path / "o.xlsx")
    header, row = openpyxl.load_workbook(tmp_path / "o.xlsx").active.iter_rows()
    assert [cell.data_type for cell in (header[0], *row)] == list("sssndss")
    assert [cell.value for cell in row[:3]] == ["=1+1", "007", -2.5]
    assert open_table(tmp_path / "o.xlsx").frame()["c"][0] == "a\x1bb"


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("ending", ["csv", "csv.gz", "parquet", "xlsx"])
@pytest.mark.parametrize(
    ("failure", "seen"),
    [(KeyboardInterrupt(), KeyboardInterrupt), (OSError(errno.ENOSPC, "Full"), InputError)],
)
def test_a_failure_keeps_the_old_output_and_leaves_nothing_else(saved, tmp_path, ending, failure, seen):
    def batches():
        yield pa.table({"a": [1]})
        raise failure

    target = saved("old", f"o.{ending}")
    with pytest.raises(seen):
        write_table(batches(), target)
    assert (target.read_text(), list(tmp_path.iterdir())) == ("old", [target])


def test_a_private_output_stays_private(saved):
    (target := saved("old")).chmod(0o600)
    with atomic_output(target) as temporary:
        temporary.write_text("new")
        assert target.read_text() == "old"
    assert (target.read_text(), target.stat().st_mode & 0o777) == ("new", 0o600)


def test_places_that_are_refused(saved, tmp_path):
    source = saved(TYPED, "in/t.csv")
    os.link(source, tmp_path / "hard.csv")
    os.symlink(source, tmp_path / "soft.csv")
    os.mkfifo(tmp_path / "pipe.csv")
    for target, message in {
        "in/../in/t.csv": "also an input",
        "hard.csv": "also an input",
        "soft.csv": "also an input",
        "in/new.csv": "inside the input folder",
        "in": "is a folder",
        "none/o.csv": "no folder",
        "pipe.csv": "not an ordinary file",
    }.items():
        with pytest.raises(InputError, match=message):
            check_output(tmp_path / target, ["-", None, source, source.parent])
    with pytest.raises(InputError, match="also an input"):
        copy(source, source)
    with pytest.raises(InputError, match="must end in"):
        copy(source, tmp_path / "o.doc")

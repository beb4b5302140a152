import csv
import gc
import gzip
import io
import subprocess
import sys
import tempfile

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from evenhand.errors import InputError
from evenhand.tables import ReadOptions, as_frame, open_table

HEADER = "name,sex,age,hired\n"
BODY = "José,F,30,yes\nBo,M,41,no\nZoë,F,52,no\nAl,M,28,yes\n"
PLAIN = HEADER + BODY
EXPECTED = {
    "name": ["José", "Bo", "Zoë", "Al"],
    "sex": ["F", "M", "F", "M"],
    "age": [30, 41, 52, 28],
    "hired": ["yes", "no", "no", "yes"],
}
SAME_TABLE = {
    "plain": PLAIN,
    "semicolons": PLAIN.replace(",", ";"),
    "tabs": PLAIN.replace(",", "\t"),
    "bars": PLAIN.replace(",", "|"),
    "spaces": PLAIN.replace(",", "  "),
    "stray spaces": PLAIN.replace(",", " , "),
    "quotes after spaces": "".join('"' + line.replace(",", '", "') + '"\n' for line in PLAIN.split()),
    "windows": PLAIN.replace("\n", "\r\n"),
    "old mac": PLAIN.replace("\n", "\r"),
    "mixed line ends": PLAIN.replace("no\n", "no\r\n"),
    "bom": "\ufeff" + PLAIN,
    "utf-16": PLAIN.encode("utf-16"),
    "windows-1252": PLAIN.encode("cp1252"),
    "utf-16 with no mark": PLAIN.encode("utf-16-le"),
    "gzip": gzip.compress(PLAIN.encode()),
    "nul": PLAIN.replace("F,", "F\0,"),
    "declared separator": "sep=;\n" + PLAIN.replace(",", ";"),
    "title": "Hiring, 2024\n\n" + PLAIN,
    "padded details": "Hiring,,,\nExported by,Ann,,\n,,,\n" + PLAIN,
    "group names": "Person,Person,Person,Result\n" + PLAIN,
    "empty rows": PLAIN.replace("no\n", "no\n,,,\n\n \n"),
    "empty last column": PLAIN.replace("\n", ",\n"),
    "header again": PLAIN.replace("Zoë", HEADER + "Zoë"),
}


@pytest.mark.parametrize("form", SAME_TABLE)
def test_every_ordinary_form_gives_the_same_table(saved, form):
    with open_table(saved(SAME_TABLE[form], "t.txt")) as table:
        assert table.rows == 4
        assert table.frame().to_dict("list") == EXPECTED


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (PLAIN + "Cy,F,33\n", "line 6 has 3 cells where the header has 4"),
        ("Title\n\n" + HEADER + '"A\nB",F,1,no\n\nCy,F,3,no,x\n' + BODY, "line 7 has 5 cells"),
        (PLAIN + 'Cy,F,33,"no\nDi,F,34,no\n', "line 6 has a quote that is never closed"),
        (HEADER + ",,years,\n" + BODY, "line 2 looks like units"),
        (HEADER + ",,-,\n" + BODY, "line 2 looks like units"),
        (BODY, "line 1 looks like data.*columns="),
        (PLAIN + "Total,,151,\n", "line 6 looks like a totals row"),
        (PLAIN + "Total,,,\n", "line 6 looks like a totals row"),
        (PLAIN + ",,151,\n", "line 6 looks like a totals row"),
        (PLAIN + "Yhteensä,,151,\n", "line 6 looks like a totals row"),
        (PLAIN + "Subtotal,,151,\n" + BODY, "line 6 looks like a totals row"),
        ("sex,hired,n\nF,y,4\nM,y,5\nTotal,y,9\nF,n,6\nM,n,7\nTotal,n,13\n", "line 4 looks like a totals"),
        ("a,b\n1,10\n2,20\n4,30\n7,60\n", "line 5 looks like a totals row"),
        ("sex,hired\nF,y\nM,n\nF,n\nTotal,3\n", "line 5 looks like a totals row"),
        ("a;b\nx;1.200,5\ny;3\nx;1,25\n;1.204,75\n", "line 5 looks like a totals row"),
        ("a,b,c,sex\n1,2,3,F\n4,5,6,M\n7,8,9,F\n12,15,18,Total\n", "line 5 looks like a totals row"),
        ("sex,n\nF,1\nF,2\nTotal,3\nM,4\nM,5\nTotal,9\nTotal,12\n", "line 4 looks like a totals row"),
        ("sex,net\nF,-10\nM,4\nF,3\n,-3\n", "line 5 looks like a totals row"),
        (PLAIN + "Source: payroll,,,\n", "line 6 looks like a note"),
        (HEADER, "no data rows"),
        ("", "is empty"),
        ("\n \n", "is empty"),
        (gzip.compress(PLAIN.encode())[:-9], "damaged or unfinished gzip"),
        (b"\xd0\xcf\x11\xe0 and so on", "old .xls"),
        (",".join(f"c{i}" for i in range(2001)) + "\n", "2,001 columns; the limit is 2,000"),
        ("a,b\n" + "x" * 4_100_000, "longer than the limit"),
    ],
    ids=lambda value: repr(value)[-30:],
)
def test_a_doubtful_file_is_refused_by_line_and_cause(saved, content, message):
    with pytest.raises(InputError, match=message):
        open_table(saved(content))


@pytest.mark.parametrize(
    "content",
    [
        "loss,paid\n" + "Partial,1\nTotal,1\nPartial,0\nTotal,0\n" * 3,
        "loss,sex,amount\n" + "Partial,F,10\nPartial,M,25\n" * 4 + "Total,F,900\n",
        "employer,hired\n" + "Shell,yes\nBP,no\n" * 4 + "Total,yes\n",
        "sex,hired,n\nF,y,1\nF,n,2\nM,y,3\nM,n,6\n",
        "sex,hired\nF,1\nM,0\nF,0\nM,0\n,1\n",
        "id,name\n1,Ann\n2,Bo\n3,Cy\n",
        "0,1,2\n0,1,1\n1,0,2\n0,0,1\n",
        "sex,2019,2020\nF,1,2\nM,3,4\nF,5,7\n",
    ],
)
def test_real_rows_are_not_taken_for_totals_or_titles(saved, content):
    assert open_table(saved(content)).rows == content.count("\n") - 1


def test_what_comes_late_in_a_large_file_counts(saved):
    early = HEADER + "Bo,M,41,no\nAl,F,28,yes\n" * 100_000
    frame = as_frame(saved(early + "José,F,30.5,NA\n", encoding="cp1252"))
    assert frame.iloc[-1].tolist() == ["José", "F", 30.5, "NA"]
    with pytest.raises(InputError, match="line 200002 has 2 cells"):
        open_table(saved(early + "Cy,F\nBo,M,41,no\n"))


def test_a_comma_in_every_row_does_not_hide_the_separator(saved):
    frame = as_frame(saved("Hiring, 2024\nname;pay, EUR\nLee, Ann;1,5\nRoe, Bo;2,5\n"))
    assert frame.to_dict("list") == {"name": ["Lee, Ann", "Roe, Bo"], "pay, EUR": [1.5, 2.5]}


def test_a_long_cell_is_read_without_changing_the_csv_module(saved):
    limit = csv.field_size_limit(1_000)
    try:
        assert len(as_frame(saved(f"Title\na,b\nx,{'y' * 300_000}\nx,z\n"))["b"][0]) == 300_000
        assert csv.field_size_limit() == 1_000
    finally:
        csv.field_size_limit(limit)


def test_names_for_a_file_with_no_header(saved):
    options = ReadOptions(columns=list(EXPECTED))
    for content in (BODY, "\ufeff" + BODY, "|a remark\n" + BODY, PLAIN):
        assert open_table(saved(content), options).frame().to_dict("list") == EXPECTED
    with pytest.raises(InputError, match="line 1 looks like column names"):
        open_table(saved("a,b,c,d\n" + BODY), options)
    with pytest.raises(InputError, match=r"line 1 has 4 cells where ReadOptions\(columns=…\) names 2"):
        open_table(saved(BODY), ReadOptions(columns=["a", "b"]))


def test_a_skipped_title_is_noted(saved):
    table = open_table(saved("Report,Hiring\nBy,Ann\n\nsex,hired\nF,y\nM,n\nF,n\n"))
    assert (table.columns, table.rows) == (["sex", "hired"], 3)
    assert "above line 4" in table.notes[0]


def test_repeated_names(saved):
    table = open_table(saved("a,b,a,B,\nx,1,x,2,p\ny,3,y,3,q\n"))
    assert table.columns == ["a", "b (1)", "B (2)", "column 5"]
    with pytest.raises(InputError, match="no column 'b'"):
        table.frame(["b"])
    raw, _ = next(table.batches(["a"], []))
    assert raw.column_names == ["a", "b", "a", "B", ""]


def test_a_mistyped_column_gets_a_suggestion(saved):
    with pytest.raises(InputError, match="Did you mean 'hired'"):
        as_frame(saved(PLAIN), ["hierd"])


@pytest.mark.parametrize("name", ["t*.csv", "t[1].csv", "t?.csv", "it's.csv", "sex=X/t.csv", "t.csv.gz"])
def test_paths_are_literal(saved, name):
    saved(HEADER + "Other,F,1,no\n", "t1.csv")
    assert as_frame(saved(PLAIN, name)).to_dict("list") == EXPECTED


def test_column_names_are_literal(saved):
    names = ['a" FROM x; --', "it's", "*", "t.c1", "c0"]
    table = open_table(saved('"a"" FROM x; --",it\'s,*,t.c1,c0\n1,2,3,4,5\n'))
    assert table.relation(names).columns == names
    assert table.frame().to_dict("records") == [dict(zip(names, range(1, 6), strict=True))]


def test_standard_input(monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(gzip.compress(PLAIN.encode()))))
    assert as_frame("-").to_dict("list") == EXPECTED


def test_addresses_and_missing_files_are_refused(tmp_path):
    with pytest.raises(InputError, match="Only local files"):
        open_table(f"file://{tmp_path}/t.csv")
    with pytest.raises(InputError, match="There is no file"):
        open_table(tmp_path / "t.csv")


def test_temporary_files_never_outlive_the_table(saved, tmp_path, monkeypatch):
    (scratch := tmp_path / "scratch").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(scratch))
    with open_table(saved("Title\n" + PLAIN)) as table:
        assert open_table(table) is table
        assert list(scratch.iterdir())
    with pytest.raises(InputError):
        open_table(saved(PLAIN + "x\n"))
    open_table(saved(PLAIN))
    gc.collect()
    assert not list(scratch.iterdir())


def test_importing_loads_no_slow_library():
    slow = "{'duckdb', 'pandas', 'openpyxl', 'chardet', 'pyarrow'}"
    code = f"import sys, evenhand.tables; print({slow} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


def test_a_plain_file_is_copied_without_the_libraries_of_other_formats(saved, tmp_path):
    code = (
        "import sys; from evenhand.tables import open_table, write_table; table = open_table(sys.argv[1]);"
        "write_table((raw for raw, _ in table.batches(['a'], ['a'])), sys.argv[2], like=table);"
        "print({'chardet', 'openpyxl', 'pyarrow.parquet', 'scipy'} & set(sys.modules))"
    )
    command = [sys.executable, "-c", code, saved("a,b\n1,x\n"), tmp_path / "o.csv"]
    assert subprocess.check_output(command, text=True).strip() == "set()"


CELLS = st.text('ab,;"\n\t é1', max_size=6).map(lambda text: f"x{text}x")


@settings(max_examples=30, derandomize=True, deadline=None, suppress_health_check=list(HealthCheck))
@given(st.lists(st.tuples(CELLS, CELLS), min_size=1, max_size=6), st.sampled_from(",;\t"), st.booleans())
def test_whatever_the_csv_module_writes_is_read_back(saved, cells, separator, titled):
    rows, text = [["same", *pair] for pair in cells * 2], io.StringIO()
    csv.writer(text, delimiter=separator).writerows([["Title"]] * titled + [["p", "q", "r"], *rows])
    assert as_frame(saved(text.getvalue())).to_numpy().tolist() == rows


def test_the_last_line_may_be_the_end_of_a_quoted_cell(saved):
    assert as_frame(saved('g,d\na,x\nb,y\na,"p\n,"\n'))["d"].tolist() == ["x", "y", "p\n,"]


def test_a_rare_first_value_in_a_lone_column_is_data(saved):
    assert len(as_frame(saved("role\npilot\n" + "clerk\ndriver\n" * 20))) == 41


@pytest.mark.parametrize("form", ["£{}", "£ {}", "¥{}", "{} €"])
@pytest.mark.parametrize("encoding", ["cp1252", "utf-8"])
def test_money_is_money_in_a_file_with_no_accent(saved, form, encoding):
    text = "name,pay\n" + "".join(f"p{i},{form.format(100 + i)}\n" for i in range(30))
    assert as_frame(saved(text, encoding=encoding))["pay"].tolist() == list(range(100, 130))

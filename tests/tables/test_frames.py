import datetime
from decimal import Decimal

import duckdb
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from evenhand.errors import InputError
from evenhand.tables import as_frame, is_path, open_table

DATA = {"sex": ["F", "M"], "a.b": [1, 2], "code": ["1", "2"]}
ENGINES = {
    "pandas": lambda: pd.DataFrame(DATA, index=[7, 3]),
    "polars": lambda: pl.DataFrame(DATA),
    "lazy": lambda: pl.LazyFrame(DATA),
    "arrow": lambda: pa.table(DATA),
    "duckdb": lambda: duckdb.from_arrow(pa.table(DATA)),
}


def save(path, table):
    path.parent.mkdir(parents=True, exist_ok=True)
    pq.write_table(pa.table(table), path)
    return path


@pytest.mark.parametrize("engine", ENGINES)
def test_every_engine_gives_the_same_frame(engine):
    data = ENGINES[engine]()
    assert not is_path(data)
    pd.testing.assert_frame_equal(as_frame(data), pd.DataFrame(DATA))
    pd.testing.assert_frame_equal(as_frame(data, ["code", "a.b"]), pd.DataFrame(DATA)[["code", "a.b"]])
    with pytest.raises(InputError, match="Did you mean 'sex'"):
        as_frame(data, ["sexx"])


def test_a_pandas_frame_is_neither_copied_nor_changed():
    data = pd.DataFrame(np.ones((2, 2)), index=[5, 6])
    frame = as_frame(data)
    assert list(frame.columns) == ["0", "1"]
    assert np.shares_memory(frame["0"].to_numpy(), data[0].to_numpy())
    assert (list(data.columns), list(data.index)) == ([0, 1], [5, 6])


def test_what_is_not_a_table_is_refused():
    with pytest.raises(InputError, match="More than one column is named '1'"):
        as_frame(pd.DataFrame([[1, 2]], columns=[1, "1"]))
    for data in ([1], None, pd.Series([1]), np.ones((2, 2))):
        with pytest.raises(InputError, match="must be a pandas"):
            as_frame(data)


def test_parquet_keeps_its_types(tmp_path):
    more = {"day": [datetime.date(2024, 2, 1)] * 2, "pay": [Decimal("1.10"), None]}
    table = open_table(save(tmp_path / "year=1" / "t[1].parquet", DATA | more))
    frame = table.frame()
    assert (table.is_text, table.columns) == (False, [*DATA, *more])
    assert frame.iloc[0].tolist() == ["F", 1, "1", datetime.datetime(2024, 2, 1), 1.1]
    assert table.type_values("code", ["1"]) == ["1"]
    assert table.relation(["code"]).select("code").fetchall() == [(1,), (2,)]
    with pytest.raises(InputError, match="row 1: 'F' in column 'sex' is not a number"):
        table.relation(["sex"])
    with pytest.raises(InputError, match="holds date values"):
        table.relation(["day"])


def test_a_partitioned_folder(tmp_path):
    folder = tmp_path / "run=1" / "data"
    save(folder / "zip=01" / "sex=F" / "part-2.parquet", {"x": [1]})
    save(folder / "zip=01" / "sex=F" / "part-10.parquet", {"x": [0.6]})
    save(folder / "zip=02" / "sex=__HIVE_DEFAULT_PARTITION__" / "part-0", {"x": [3]})
    save(folder / "zip=03" / "sex=NULL%20X" / "part-0", {"x": [4]})
    save(folder / "_temporary" / "part-0.parquet", {"x": [9]})
    (folder / "_SUCCESS").touch()
    assert as_frame(folder).fillna("blank").to_dict("list") == {
        "x": [1, 0.6, 3, 4],
        "sex": ["F", "F", "blank", "NULL X"],
        "zip": ["01", "01", "02", "03"],
    }
    (folder / "_delta_log").mkdir()
    with pytest.raises(InputError, match="Delta"):
        open_table(folder)


def test_parquet_names_that_differ_only_in_case_are_both_kept(tmp_path):
    frame = as_frame(save(tmp_path / "t.parquet", {"x": [1], "X": [2]}))
    assert frame.to_dict("list") == {"x (1)": [1], "X (2)": [2]}


def test_a_query_reads_only_the_columns_it_uses(tmp_path):
    table = open_table(save(tmp_path / "t.parquet", {"wanted": [1, 2], "unused": [3, 4]}))
    plan = table.relation().aggregate("wanted, count(*)").explain()
    assert "wanted" in plan
    assert "unused" not in plan


def test_damaged_parquet_and_empty_folders(tmp_path, saved):
    with pytest.raises(InputError, match="no Parquet files"):
        open_table(tmp_path)
    with pytest.raises(InputError, match="damaged or unfinished Parquet"):
        open_table(saved(save(tmp_path / "t.parquet", DATA).read_bytes()[:-20], "cut.parquet"))

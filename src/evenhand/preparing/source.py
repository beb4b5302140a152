"""Any engine's table, or a file, as a narwhals frame to count or a pandas frame to learn from."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext
from typing import TYPE_CHECKING, Any

import narwhals as nw

from evenhand.errors import InputError
from evenhand.rules import find_column
from evenhand.tables import ReadOptions, Table, as_frame, is_path, open_table, reading
from evenhand.tables.engine import identifier

if TYPE_CHECKING:
    import pandas as pd


class Source:
    """A table held by pandas, Polars, PyArrow, DuckDB, Dask or Spark."""

    huge = False  #: whether it is known to have so many rows that a look before counting pays

    def __init__(self, native: Any) -> None:
        if nw.dependencies.is_pandas_dataframe(native):
            native = as_frame(native)
        self.native = native
        self.notes: list[str] = []
        frame = nw.from_native(native, pass_through=True)
        if not isinstance(frame, nw.DataFrame | nw.LazyFrame):
            raise InputError(
                "Give a pandas, Polars or PyArrow table, a DuckDB relation, a Dask or Spark frame, or a "
                f"path; got a {type(native).__name__}."
            )
        self.columns: list[str] = frame.collect_schema().names()

    def select(self, columns: Sequence[str], numeric: Sequence[str]) -> Any:
        """The columns, renamed c0, c1 and so on, so that no engine has to parse a user's name."""
        names = {column: f"c{position}" for position, column in enumerate(columns)}
        frame = nw.from_native(self.native)
        if frame.implementation.is_spark_like():
            quoted = ["`" + column.replace("`", "``") + "`" for column in columns]
            return nw.from_native(self.native.select(*quoted).toDF(*names.values()))
        if frame.implementation.is_duckdb():
            return _with_nan_as_null(_renamed(self.native, columns), [names[column] for column in numeric])
        frame = frame.select(*columns).rename(names)
        if frame.implementation.is_pandas() and len(frame) > 50_000 and _is_arrow_text(frame.to_native()):
            frame = nw.from_native(frame.to_arrow())  # no copy is needed, and Arrow counts faster
        return nw.from_native(_groupable(frame.to_native())) if frame.implementation.is_pyarrow() else frame

    def typed(self, column: str, values: Any) -> tuple[Any, bool]:
        """A column's different values with their true type, and whether this made them numbers."""
        return values, False

    def frame(self, columns: Sequence[str]) -> pd.DataFrame:
        """The columns in memory."""
        return as_frame(self.native, columns)


def _renamed(relation: Any, columns: Sequence[str]) -> Any:
    return nw.from_native(
        relation.select(", ".join(f"{identifier(name)} AS c{i}" for i, name in enumerate(columns)))
    )


def _with_nan_as_null(frame: Any, numeric: Sequence[str]) -> Any:
    """Parquet statistics leave NaN out, and from them DuckDB concludes that isnan(x) is never true.

    It cannot reason through a remainder, so that finds them.
    """
    floats = [nw.col(name) for name in numeric if frame.collect_schema()[name].is_float()]
    cleaned = [nw.when(~(x % 1).is_nan() | (x.abs() == float("inf"))).then(x) for x in floats]
    return frame.with_columns(cleaned) if cleaned else frame


def _is_arrow_text(frame: Any) -> bool:
    """Whether a pandas frame holds text in Arrow's memory, and beside it only plain numbers."""
    others = [dtype for dtype in frame.dtypes if getattr(dtype, "storage", None) != "pyarrow"]
    return len(others) < frame.shape[1] and all(dtype.kind in "biuf" for dtype in others)


def _groupable(table: Any) -> Any:
    """Arrow groups text with 32-bit offsets three times as fast, and categories only if chunks agree."""
    import pyarrow as pa

    for position, column in enumerate(table.columns):
        if pa.types.is_large_string(column.type) and column.get_total_buffer_size() < 2**31:
            table = table.set_column(position, table.field(position).name, column.cast(pa.string()))
    return table.unify_dictionaries()


class FileSource(Source):
    """A file, streamed by DuckDB. Its text is typed after counting, when few values are left."""

    def __init__(self, table: Table, options: ReadOptions) -> None:
        self.table = table
        self.options = options
        self.huge = table.rows > 2_000_000
        self.columns = list(table.columns)
        self.notes = table.notes

    def select(self, columns: Sequence[str], numeric: Sequence[str]) -> Any:
        return _renamed(self.table.relation(numeric), columns)

    def typed(self, column: str, values: Any) -> tuple[Any, bool]:
        if not self.table.is_text or not any(isinstance(value, str) for value in values):
            return values, False
        values = self.table.type_values(column, list(values))
        return values, all(value is None or type(value) in (int, float) for value in values)

    def frame(self, columns: Sequence[str]) -> pd.DataFrame:
        as_text = {find_column(name, self.columns) for name in self.options.text} & set(columns)
        return self.table.frame(columns).astype(dict.fromkeys(as_text, "category"))


@contextmanager
def open_source(data: Any, options: ReadOptions) -> Iterator[Source]:
    """The only place where a verb opens its input."""
    if not is_path(data):
        yield Source(data)
        return
    table = open_table(data, options)
    with nullcontext() if table is data else table, reading(table.name):
        yield FileSource(table, options)

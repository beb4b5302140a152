"""Any supported table as a pandas frame."""

from __future__ import annotations

import os
from collections import Counter
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from evenhand.errors import InputError, listing, suggestion
from evenhand.tables.engine import identifier
from evenhand.tables.opening import open_table
from evenhand.tables.table import Table, arrow_to_pandas

if TYPE_CHECKING:
    import pandas as pd


def is_path(data: Any) -> bool:
    """Whether `open_table` takes it."""
    return isinstance(data, str | os.PathLike | Table)


def as_frame(data: Any, columns: Sequence[str] | None = None) -> pd.DataFrame:
    """The table, or just ``columns`` of it, with text for names and rows numbered from 0."""
    import pandas as pd

    if isinstance(data, Table):
        return data.frame(columns)
    if is_path(data):
        with open_table(data) as table:
            return table.frame(columns)
    frame = data if isinstance(data, pd.DataFrame) else _collect(data, columns)
    names = [str(name) for name in frame.columns]
    wanted = _wanted(names, columns)
    frame = frame.copy(deep=False)
    frame.columns, frame.index = pd.Index(names), pd.RangeIndex(len(frame))
    return frame if columns is None else frame[wanted]


def _wanted(names: list[str], columns: Sequence[str] | None) -> list[str]:
    counts = Counter(names)
    wanted = list(dict.fromkeys(names if columns is None else columns))
    for column in wanted:
        if column not in counts:
            raise InputError(f"There is no column {column!r}. {suggestion(column, names)}")
    if repeated := [column for column in wanted if counts[column] > 1]:
        raise InputError(f"More than one column is named {listing(repeated)}. Give each its own name.")
    return wanted


def _collect(data: Any, columns: Sequence[str] | None) -> pd.DataFrame:
    """Bring only the wanted columns into memory."""
    import narwhals as nw
    import pyarrow as pa

    if isinstance(data, pa.Table | pa.RecordBatch):
        return arrow_to_pandas(pa.table(data.select(_wanted(data.schema.names, columns))))
    try:
        frame = nw.from_native(data)
    except TypeError:
        raise InputError(
            "The data must be a pandas, Polars or PyArrow table, a DuckDB relation, a Dask or Spark frame,"
            f" or a path; got {type(data).__name__}."
        ) from None
    except nw.exceptions.DuplicateError:
        raise InputError("Some columns have the same name. Give each its own.") from None
    names = list(frame.collect_schema())
    wanted = _wanted([str(name) for name in names], columns)
    if frame.implementation.is_duckdb():  # narwhals would take a dot in a name for a table's name
        return arrow_to_pandas(data.select(", ".join(map(identifier, wanted))).to_arrow_table())
    frame = frame.drop([name for name in names if str(name) not in wanted])
    if isinstance(frame, nw.LazyFrame):
        frame = frame.collect()
    return frame.to_native() if frame.implementation.is_pandas() else arrow_to_pandas(frame.to_arrow())

"""Any supported table as a pandas frame."""

from __future__ import annotations

import os
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from evenhand.errors import InputError
from evenhand.tables.engine import identifier
from evenhand.tables.names import require_columns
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
    wanted = require_columns("The data", names, columns)
    frame = frame.copy(deep=False)
    frame.columns = pd.Index(names)
    frame.index = pd.RangeIndex(len(frame))
    return frame if columns is None else frame[wanted]


def _collect(data: Any, columns: Sequence[str] | None) -> pd.DataFrame:
    """Bring only the wanted columns into memory."""
    import narwhals as nw
    import pyarrow as pa

    if isinstance(data, pa.Table | pa.RecordBatch):
        return arrow_to_pandas(pa.table(data.select(require_columns("The data", data.schema.names, columns))))
    try:
        frame = nw.from_native(data)
    except TypeError:
        kinds = "a pandas, Polars or PyArrow table, a DuckDB relation, a Dask or Spark frame, or a path"
        raise InputError(f"The data must be {kinds}; got {type(data).__name__}.") from None
    except nw.exceptions.DuplicateError:
        raise InputError("Some columns have the same name. Give each its own.") from None
    names = list(frame.collect_schema())
    wanted = require_columns("The data", [str(name) for name in names], columns)
    if frame.implementation.is_duckdb():  # narwhals would take a dot in a name for a table's name
        return arrow_to_pandas(data.select(", ".join(map(identifier, wanted))).to_arrow_table())
    frame = frame.drop([name for name in names if str(name) not in wanted])
    if isinstance(frame, nw.LazyFrame):
        frame = frame.collect()
    return frame.to_native() if frame.implementation.is_pandas() else arrow_to_pandas(frame.to_arrow())

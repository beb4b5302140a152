"""A fitted model's decisions added to a table: in memory, on a cluster, or streamed from file to file."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

import narwhals as nw
import numpy as np
import pandas as pd
import pyarrow as pa

from evenhand.errors import InputError
from evenhand.methods.base import FairClassifier
from evenhand.progress import track
from evenhand.rules import free_name
from evenhand.tables import Table, as_frame, write_table

_BATCH = 100_000


def predict(model: FairClassifier, df: Any, *, reasons: bool = False) -> Any:
    """The table with ``decision`` and ``score`` added, and with ``reasons`` the four main ones for a refusal.

    A Dask or Spark frame is scored lazily, partition by partition, and comes back as one. Any other
    table comes back as a pandas frame. On a clash of names, ours are prefixed with ``evenhand_``.
    """
    spread = nw.dependencies.is_pyspark_dataframe(df) or nw.dependencies.is_pyspark_connect_dataframe(df)
    dask = nw.dependencies.is_dask_dataframe(df)
    frame = df if spread or dask else as_frame(df)
    needed = model.find_columns(frame.columns)
    if not (spread or dask):
        scored = _with_decisions(frame, model, reasons)
        return scored.set_axis(df.index) if isinstance(df, pd.DataFrame) else scored
    added = _added(pd.DataFrame(columns=needed), model, reasons, list(frame.columns))
    if dask:
        meta = pd.concat([frame._meta, added.to_pandas().set_axis(frame._meta.index)], axis=1)
        return frame.map_partitions(partial(_with_decisions, model=model, reasons=reasons), meta=meta)
    return _on_spark(frame, model, reasons, needed, added.schema)


def _added(features: pd.DataFrame, model: FairClassifier, reasons: bool, taken: Sequence[str]) -> pa.Table:
    """Our columns for some rows, with the same types whatever the rows are."""
    scores = model.score_rows(model.encode(features))
    columns = {
        "decision": pa.array(model.classes_.tolist()).take(model.class_positions(scores)),
        "score": pa.array(scores),
    }
    if reasons:
        from evenhand.explaining import main_reasons

        found = main_reasons(model, features)
        columns.update({name: pa.array(found[name], pa.string(), from_pandas=True) for name in found})
    return pa.table({free_name(name, taken): column for name, column in columns.items()})


def _with_decisions(frame: pd.DataFrame, model: FairClassifier, reasons: bool) -> pd.DataFrame:
    added = _added(frame, model, reasons, list(frame.columns)).to_pandas()
    return pd.concat([frame, added.set_axis(frame.index)], axis=1)


def _joined(rows: pa.Table, added: pa.Table) -> pa.Table:
    return pa.Table.from_arrays([*rows.columns, *added.columns], [*rows.column_names, *added.column_names])


def _on_spark(frame: Any, model: FairClassifier, reasons: bool, needed: list[str], added: pa.Schema) -> Any:
    from pyspark.sql.pandas.types import from_arrow_schema
    from pyspark.sql.types import StructType

    names = list(frame.columns)

    def score(batches: Iterator[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        for batch in batches:
            rows = pa.Table.from_batches([batch]).rename_columns(names)
            yield from _joined(
                rows, _added(as_frame(rows.select(needed)), model, reasons, names)
            ).to_batches()

    plain = frame.toDF(*(f"c{position}" for position in range(len(names))))  # Spark trips on dots in names
    return plain.mapInArrow(score, StructType([*frame.schema.fields, *from_arrow_schema(added).fields]))


def predict_file(
    model: FairClassifier,
    table: Table,
    out: str | os.PathLike[str],
    *,
    reasons: bool = False,
    inputs: Sequence[Any] = (),
) -> dict[str, Any]:
    """Stream a file's rows to ``out`` with our columns added, and count what was decided."""
    needed = dict(zip(model.required_columns_, model.find_columns(table.columns), strict=True))
    numeric = [needed[name] for name in model.numeric_columns_]
    if not table.rows:
        raise InputError(f"{table.name} has no rows.")
    summary: dict[str, Any] = {"rows": 0, "favourable_decisions": 0}
    unknown = dict.fromkeys((f.name for f in model.encoder_.features if f.is_category), 0)

    def batches() -> Iterator[pa.Table]:
        stream = table.batches(list(needed.values()), numeric, _BATCH)
        for rows, features in track(stream, "Deciding", -(-table.rows // _BATCH)):
            added = _added(features, model, reasons, table.columns)
            summary["rows"] += len(rows)
            summary["favourable_decisions"] += int((added.column(1).to_numpy() >= 0.5).sum())
            summary["columns"] = added.column_names
            for feature in model.encoder_.features:
                if feature.is_category:
                    column = features[needed[feature.name]]
                    unknown[feature.name] += int((np.isnan(feature.encode(column)) & column.notna()).sum())
            yield _joined(rows, added)

    write_table(batches(), out, inputs, like=table)
    notes = [
        f"In {name!r}, {count:,} row(s) hold a category that the model does not know; it was taken as a gap."
        for name, count in unknown.items()
        if count
    ]
    return {"schema": 1, "favourable": model.favorable_, **summary, "notes": [*table.notes, *notes]}

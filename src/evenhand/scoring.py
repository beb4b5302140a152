"""A fitted model's decisions added to a table: in memory, on a cluster, or streamed from file to file."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, TypedDict, Unpack, overload

import narwhals as nw
import numpy as np
import pandas as pd
import pyarrow as pa

from evenhand.errors import InputError
from evenhand.predictor import Predictor, predictor_of
from evenhand.preparing.request import Request
from evenhand.preparing.source import FileSource, Source, open_source
from evenhand.progress import track
from evenhand.results import Result
from evenhand.rules import find_column, free_name
from evenhand.store import load_predictor
from evenhand.tables import ReadOptions, as_frame, check_output, is_path, write_table
from evenhand.tables.output import Place

_BATCH = 100_000


@dataclass(frozen=True, kw_only=True)
class PredictRequest(Request):
    """The arguments of ``predict``."""

    model: Any
    reasons: bool = False
    out: Place | None = None
    n_jobs: int | None = -1


class PredictResult(Result):
    """What was decided for the rows that were written to a file.

    Attributes
    ----------
    finding : str
        The outcome in one sentence.
    favourable : label
        The favourable decision.
    rows : int
        How many rows were decided on.
    favourable_decisions : int
        How many got the favourable decision.
    columns : sequence of str
        The names of the added columns.
    notes : sequence of str
        What the reader found, and the categories that the model does not know.
    """

    favourable: Any
    rows: int
    favourable_decisions: int
    columns: Sequence[str]

    @property
    def favourable_in_words(self) -> str:
        """A sentence on which decision is the favourable one."""
        return f"Favourable: the decision is {self.favourable!r}."


class _Options(TypedDict, total=False):
    reasons: bool
    read: ReadOptions | None
    encoding: str | None
    n_jobs: int | None


@overload
def predict(model: Any, df: Any, *, out: Place, **options: Unpack[_Options]) -> PredictResult: ...
@overload
def predict(model: Any, df: Any, *, out: None = None, **options: Unpack[_Options]) -> Any: ...
def predict(
    model: Any,
    df: Any,
    *,
    reasons: bool = False,
    out: Place | None = None,
    read: ReadOptions | None = None,
    encoding: str | None = None,
    n_jobs: int | None = -1,
) -> Any:
    """Add a model's ``decision`` and ``score`` to each row of a table.

    On a clash of names, ours are prefixed with ``evenhand_``.

    Parameters
    ----------
    model : classifier, Predictor or path
        One of evenhand's fitted models, or a saved one.
    df : table or path
        The rows, in any engine or file.
    reasons : bool, default=False
        Also add the four main reasons for each unfavourable decision.
    out : str or path, optional
        Write the rows here: .csv, .tsv, .parquet or .xlsx, or "-" for standard output. A file is
        streamed, and any other table is first brought into memory.
    read : ReadOptions, optional
        How to read an ambiguous file.
    encoding : str, optional
        A text file's encoding, in place of the detected one.
    n_jobs : int, default=-1
        How many cores to use; -1 is all. A partition of a Dask or Spark frame gets one.

    Returns
    -------
    table or PredictResult
        With ``out``, a summary. Otherwise the table: a Dask or Spark frame as one that is scored lazily,
        and any other as a pandas frame.

    Examples
    --------
    >>> import evenhand as eh
    >>> data = eh.datasets.load("compas")
    >>> model = eh.ReweighingClassifier(sensitive=data.sensitive).fit(data.X, data.y)
    >>> list(eh.predict(model, data.X).columns[-2:])
    ['decision', 'score']
    """
    request = PredictRequest.of(locals())
    predictor = load_predictor(model) if is_path(model) else predictor_of(model)
    if predictor is None:
        raise InputError(f"The model must be one of evenhand's own; got a {type(model).__name__}.")
    if out is not None:
        check_output(out, request.inputs)
    elif nw.dependencies.is_dask_dataframe(df):
        return Decider(predictor, reasons, list(df.columns)).on_dask(df)
    elif nw.dependencies.is_pyspark_dataframe(df) or nw.dependencies.is_pyspark_connect_dataframe(df):
        return Decider(predictor, reasons, list(df.columns)).on_spark(df)
    with open_source(request.table, request.reading) as source:
        decider = Decider(predictor, reasons, source.columns, n_jobs)
        if out is not None:
            return _write(decider, source, out, request.inputs)
        scored = decider.on_pandas(source.frame(source.columns))
    return scored.set_axis(df.index) if isinstance(df, pd.DataFrame) else scored


@dataclass
class Decider:
    """Adds our columns to the parts of one table."""

    predictor: Predictor
    reasons: bool
    columns: list[str]  #: the table's own
    n_jobs: int | None = 1

    def __post_init__(self) -> None:
        self.needed = self.predictor.find_columns(self.columns)

    def added(self, features: pd.DataFrame) -> pa.Table:
        """Our columns for some rows, with the same types whatever the rows are."""
        scores = self.predictor.score_rows(self.predictor.encode(features), self.n_jobs)
        decisions = pa.array(self.predictor.classes.tolist()).take(self.predictor.class_positions(scores))
        columns = {"decision": decisions, "score": pa.array(scores)}
        if self.reasons:
            from evenhand.explaining.reasons import main_reasons

            found = main_reasons(self.predictor, features, n_jobs=self.n_jobs)
            columns.update({name: pa.array(found[name], pa.string(), from_pandas=True) for name in found})
        return pa.table({free_name(name, self.columns): column for name, column in columns.items()})

    def on_pandas(self, frame: pd.DataFrame) -> pd.DataFrame:
        return pd.concat([frame, self.added(frame).to_pandas().set_axis(frame.index)], axis=1)

    def on_dask(self, frame: Any) -> Any:
        return frame.map_partitions(self.on_pandas, meta=self.on_pandas(frame._meta))

    def on_spark(self, frame: Any) -> Any:
        from pyspark.sql.pandas.types import from_arrow_schema
        from pyspark.sql.types import StructType

        def score(batches: Iterator[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
            for batch in batches:
                rows = pa.Table.from_batches([batch]).rename_columns(self.columns)
                yield from _joined(rows, self.added(as_frame(rows.select(self.needed)))).to_batches()

        added = from_arrow_schema(self.added(pd.DataFrame(columns=self.needed)).schema)
        # Spark trips on dots in names.
        plain = frame.toDF(*(f"c{place}" for place in range(len(self.columns))))
        return plain.mapInArrow(score, StructType([*frame.schema.fields, *added.fields]))


def _joined(rows: pa.Table, added: pa.Table) -> pa.Table:
    return pa.Table.from_arrays([*rows.columns, *added.columns], [*rows.column_names, *added.column_names])


def _batches(decider: Decider, source: Source) -> Iterator[tuple[pa.Table, pd.DataFrame]]:
    """The rows as they are to be written, and as the model reads them."""
    if isinstance(source, FileSource):
        numeric = [find_column(name, source.columns) for name in decider.predictor.numeric_columns]
        stream = source.table.batches(decider.needed, numeric, _BATCH)
        return track(stream, "Deciding", -(-source.table.rows // _BATCH))
    frame = source.frame(source.columns)
    try:
        return iter([(pa.Table.from_pandas(frame, preserve_index=False), frame)])
    except pa.ArrowException as error:
        raise InputError(f"The table cannot be written, as a column mixes types: {error.args[-1]}.") from None


def _write(decider: Decider, source: Source, out: Place, inputs: Sequence[str]) -> PredictResult:
    """Stream the rows to ``out`` with our columns added, and count what was decided."""
    categories = [feature for feature in decider.predictor.encoder.features if feature.is_category]
    counts: Counter[str] = Counter()
    unknown: Counter[str] = Counter()
    names: list[str] = []

    def decided() -> Iterator[pa.Table]:
        for rows, features in _batches(decider, source):
            added = decider.added(features)
            names[:] = added.column_names
            counts.update(rows=len(rows), favourable=int((added.column(1).to_numpy() >= 0.5).sum()))
            for feature in categories:
                column = features[find_column(feature.name, features.columns)]
                unknown[feature.name] += int((np.isnan(feature.encode(column)) & column.notna()).sum())
            yield _joined(rows, added)
        if not counts["rows"]:
            raise InputError("The table has no rows.")

    write_table(decided(), out, inputs, like=getattr(source, "table", None))
    notes = [
        f"In {name!r}, {count:,} row(s) hold a category that the model does not know; it was taken as a gap."
        for name, count in (+unknown).items()
    ]
    return PredictResult(
        finding=f"{counts['favourable']:,} of {counts['rows']:,} decisions are favourable.",
        favourable=decider.predictor.favorable,
        rows=counts["rows"],
        favourable_decisions=counts["favourable"],
        columns=names,
        notes=[*source.notes, *notes],
        inputs=inputs,
    )

"""An open file, seen as named columns whose types are decided by all of their cells."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from evenhand.errors import InputError, suggestion
from evenhand.tables.dates import DATE_SAMPLE, date_sql, mostly_dates
from evenhand.tables.engine import Workspace, identifier, reading
from evenhand.tables.names import name_columns
from evenhand.tables.numerals import Survey, Unreadable
from evenhand.tables.options import ReadOptions
from evenhand.tables.scan import Scan

if TYPE_CHECKING:
    import pandas as pd
    import pyarrow as pa
    from duckdb import DuckDBPyRelation

_SAMPLE_ROWS = 10_000
_BATCH_CELLS = 5_000_000  # so that a wide file needs no more memory than a narrow one


class Table:
    """A file that `open_table` has checked. Keep it open for as long as its relations are in use."""

    def __init__(self, name: str, path: Path | None, scan: Scan, space: Workspace, options: ReadOptions):
        self.name = name
        self.path = path  #: None for standard input
        self.rows = scan.rows
        self.is_text = scan.is_text
        self.separator = scan.separator
        self.needs_bom = scan.needs_bom
        self._scan, self._space, self._options = scan, space, options
        self._source = space.connection.sql(scan.query)
        self._positions, notes = name_columns(scan, self._source)
        self.columns = list(self._positions)
        self.notes = [*scan.notes, *notes]
        self._require(options.text)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Remove the temporary files."""
        self._space.close()

    def relation(self, numeric: Sequence[str] = ()) -> DuckDBPyRelation:
        """All columns, streamed. Text stays text, but for the columns in ``numeric``."""
        with reading(self.name):
            cells = {c: self._cell(c) for c in self.columns} | self._as_numbers(self._require(numeric))
            return self._source.select(_select(cells))

    def type_values(self, column: str, values: list[Any]) -> list[Any]:
        """A column's distinct values as numbers if `frame` would make them numbers, else as they are."""
        import pyarrow as pa

        self._require([column])
        if not (self._is_inferred(column) and all(isinstance(value, str | None) for value in values)):
            return values
        cells = pa.array(values, pa.string())
        survey = Survey([cells])
        if not survey.is_numbers:
            return values
        numbers = self._number_sql(column, "cell", survey)
        return [row[0] for row in self._over(pa.table({"cell": cells})).select(numbers).fetchall()]

    def frame(self, columns: Sequence[str] | None = None) -> pd.DataFrame:
        """The columns in memory, as numbers, dates or text."""
        import pandas as pd

        wanted = self._require(self.columns if columns is None else columns)
        if not wanted:
            return pd.DataFrame(index=pd.RangeIndex(self.rows))
        with reading(self.name):
            loaded = self._source.select(_select({c: self._cell(c) for c in wanted})).to_arrow_table()
            typed = {c: sql for c in wanted if (sql := self._infer(c, loaded.select([c])))}
            if typed:
                converted = self._over(loaded.select(list(typed))).select(_select(typed)).to_arrow_table()
                loaded = loaded.from_pydict({c: (converted if c in typed else loaded)[c] for c in wanted})
            return arrow_to_pandas(loaded)

    def batches(
        self, columns: Sequence[str], numeric: Sequence[str] = (), size: int = 100_000
    ) -> Iterator[tuple[pa.Table, pd.DataFrame]]:
        """The rows in order, a batch at a time: every cell as typed, and ``columns`` ready for use."""
        import pyarrow as pa

        wanted, header = self._require(columns), self._scan.header
        with reading(self.name):
            numbers = self._as_numbers([c for c in wanted if c in numeric])
            typed = {c: f"({sql})::DOUBLE" for c, sql in numbers.items()}
            typed |= self._as_dates([c for c in wanted if c not in numbers])
            cells = [f"c{i}" for i in range(len(header))] + [typed.get(c) or self._cell(c) for c in wanted]
            for batch in self._stream(cells, size):
                raw = pa.Table.from_arrays(batch.columns[: len(header)], header)
                ready = pa.Table.from_arrays(batch.columns[len(header) :], wanted)
                yield raw, arrow_to_pandas(ready).reindex(range(len(raw)))

    @cached_property
    def decimal(self) -> str | None:
        """The file's decimal mark, as stated, as its first rows prove, or as its separator implies."""
        if self._options.decimal:
            return self._options.decimal
        if not self.is_text:
            return None
        cells = {c: self._cell(c) for c, i in self._positions.items() if i not in self._scan.true_numbers}
        sample = self._source.limit(_SAMPLE_ROWS).select(_select(cells) or "''").to_arrow_table()
        surveys = [Survey([cells]) for cells in sample.columns]
        marks = {mark for survey in surveys if survey.is_numbers for mark in survey.marks}
        if len(marks) == 1:
            return marks.pop()
        return "." if self.separator in (",", " ") and not marks else None

    def _require(self, columns: Sequence[str]) -> list[str]:
        for column in columns:
            if column not in self._positions:
                raise InputError(f"{self.name} has no column {column!r}. {suggestion(column, self.columns)}")
        return list(dict.fromkeys(columns))

    def _cell(self, column: str) -> str:
        return self._scan.cell(self._positions[column])

    def _over(self, loaded: pa.Table) -> DuckDBPyRelation:
        return self._space.connection.from_arrow(loaded)

    def _is_inferred(self, column: str) -> bool:
        return self.is_text and column not in self._options.text

    def _infer(self, column: str, loaded: pa.Table) -> str | None:
        """SQL that gives a loaded column its type, or None to leave it as it is."""
        if not self._is_inferred(column):
            return None
        cells, cell = loaded[column], identifier(column)
        if mostly_dates(cells.drop_null()[:DATE_SAMPLE].to_pylist()):
            return date_sql(self._over(loaded), cell, self._options.day_first)
        survey = Survey([cells])
        if survey.is_numbers or survey.has_stray_text or cells.null_count == len(cells):
            return self._number_sql(column, cell, survey, f" To keep it as text, give --text {column!r}.")
        return None

    def _stream(self, cells: Sequence[str], size: int = 100_000) -> Iterator[pa.RecordBatch]:
        query = f"SELECT {_select({f'v{i}': cell for i, cell in enumerate(cells)})} FROM ({self._scan.query})"
        return self._space.stream(query, min(size, _BATCH_CELLS // len(cells)))

    def _as_numbers(self, columns: Sequence[str]) -> dict[str, str]:
        """SQL for each column as numbers. One pass surveys all those that hold text."""
        kinds, numbers, texts = self._source.types, {}, {}
        for column in columns:
            cell, kind = self._cell(column), kinds[self._positions[column]].id
            if kind == "varchar":
                texts[column] = cell if self.is_text else f"trim({cell})"
            elif kind in ("float", "double", "decimal", "boolean") or kind.endswith(("int", "integer")):
                numbers[column] = f"{cell}::DOUBLE" if kind in ("decimal", "boolean") else cell
            else:
                raise InputError(f"Column {column!r} of {self.name} holds {kind} values, not numbers.")
        surveys = {column: Survey() for column in texts}
        for batch in self._stream(list(texts.values())) if texts else ():
            for survey, cells in zip(surveys.values(), batch.columns, strict=True):
                survey.add(cells)
        return numbers | {c: self._number_sql(c, texts[c], survey) for c, survey in surveys.items()}

    def _as_dates(self, columns: Sequence[str]) -> dict[str, str]:
        """SQL for those of the columns that hold dates. One pass finds each one's first values."""
        firsts: dict[str, list[str]] = {column: [] for column in columns if self._is_inferred(column)}
        for batch in self._stream([self._cell(c) for c in firsts], _SAMPLE_ROWS) if firsts else ():
            for first, cells in zip(firsts.values(), batch.columns, strict=True):
                first += cells.drop_null()[: DATE_SAMPLE - len(first)].to_pylist()
            if all(len(first) == DATE_SAMPLE for first in firsts.values()):
                break
        dated, day_first = [c for c, first in firsts.items() if mostly_dates(first)], self._options.day_first
        return {c: sql for c in dated if (sql := date_sql(self._source, self._cell(c), day_first))}

    def _number_sql(self, column: str, cell: str, survey: Survey, way_out: str = "") -> str:
        position = self._positions[column]
        stated = "." if position in self._scan.true_numbers else self._options.decimal
        try:
            return survey.sql(cell, stated, lambda: self.decimal)
        except Unreadable as fault:
            where = self._scan.locate(position, fault.cell)
            stop = "" if fault.problem.endswith(",") else "." + way_out
            raise InputError(
                f"{where}: {fault.cell[:60]!r} in column {column!r} {fault.problem}{stop}"
            ) from None


def _select(cells: dict[str, str]) -> str:
    return ", ".join(f"{cell} AS {identifier(name)}" for name, cell in cells.items())


def arrow_to_pandas(table: pa.Table) -> pd.DataFrame:
    """Convert with dates as datetime64 and decimals as floats, where the default is Python objects."""
    import pyarrow as pa

    for i, field in enumerate(table.schema):
        if pa.types.is_decimal(field.type):  # through text, which rounds correctly
            table = table.set_column(i, field.name, table.column(i).cast(pa.string()).cast(pa.float64()))
    return table.to_pandas(date_as_object=False, ignore_metadata=True)

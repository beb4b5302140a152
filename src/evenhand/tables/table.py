"""An open file, seen as named columns whose types are decided by all of their cells."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from evenhand.errors import InputError
from evenhand.options import option
from evenhand.tables.dates import DATE_SAMPLE, date_sql, mostly_dates
from evenhand.tables.engine import Workspace, identifier, reading
from evenhand.tables.names import name_columns, require_columns
from evenhand.tables.numerals import Survey, Unreadable
from evenhand.tables.options import ReadOptions
from evenhand.tables.scan import Scan, TextRows

if TYPE_CHECKING:
    import pandas as pd
    import pyarrow as pa
    from duckdb import DuckDBPyRelation

_SAMPLE_ROWS = 10_000
_BATCH_CELLS = 5_000_000  # so that a wide file needs no more memory than a narrow one


class Table:
    """A file that `open_table` has checked. Keep it open for as long as its relations are in use.

    Parameters
    ----------
    path : pathlib.Path or None
        Where the file is. None for standard input.
    scan : Scan
        The query for its rows.
    space : Workspace
        The connection and the temporary folder, which the table now owns.
    options : ReadOptions
        What the user said about the file.

    Attributes
    ----------
    name : str
        The file's name, as messages give it.
    columns : list of str
        The names of the columns, each different from the others.
    rows : int
        The number of data rows.
    notes : list of str
        What was skipped, renamed or guessed.
    file : File
        How the file was saved, so that an output can be saved alike.
    is_text : bool
        Whether types come from the cells' text, as in CSV and xlsx. Parquet stores its own.

    Examples
    --------
    >>> import pathlib, tempfile
    >>> from evenhand.tables import open_table
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     path = pathlib.Path(folder, "hires.csv")
    ...     _ = path.write_text("sex,hired\\nF,yes\\nM,no\\n")
    ...     with open_table(path) as table:
    ...         print(table.columns, table.rows)
    ['sex', 'hired'] 2
    """

    def __init__(self, path: Path | None, scan: Scan, space: Workspace, options: ReadOptions) -> None:
        self._scan = scan
        self.file = scan.file
        self._space = space
        self._options = options
        self._source = space.connection.sql(scan.query)
        self._positions = name_columns(scan, space)
        self._cells = {column: scan.file.cell(position) for column, position in self._positions.items()}
        self.path = path
        self.name = scan.file.name
        self.columns = list(self._positions)
        self.rows = scan.rows
        self.notes = scan.file.notes
        self.is_text = isinstance(scan.file, TextRows)
        self._require(options.text)
        self._inferred = set(self.columns) - set(options.text) if self.is_text else set()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Remove the temporary files."""
        self._space.close()

    def relation(self, numeric: Sequence[str] = ()) -> DuckDBPyRelation:
        """Give all columns as a query that streams them.

        Parameters
        ----------
        numeric : sequence of str, default=()
            Columns to convert to numbers. Other text stays text.

        Returns
        -------
        duckdb.DuckDBPyRelation
            Valid until the table is closed.
        """
        with reading(self.name):
            return self._source.select(_select(self._cells | self._as_numbers(self._require(numeric))))

    def type_values(self, column: str, values: list[Any]) -> list[Any]:
        """Make numbers of a column's different values, if `frame` would.

        Parameters
        ----------
        column : str
            The column's name.
        values : list
            All its different values, as `relation` gives them.

        Returns
        -------
        list
            The values as numbers, or as they are.
        """
        import pyarrow as pa

        if column not in self._inferred or not all(isinstance(value, str | None) for value in values):
            return values
        loaded = pa.table({"cell": pa.array(values, pa.string())})
        survey = Survey(loaded["cell"])
        if not survey.is_numbers:
            return values
        numbers = self._space.connection.from_arrow(loaded).select(self._number_sql(column, "cell", survey))
        return [number for (number,) in numbers.fetchall()]

    def frame(self, columns: Sequence[str] | None = None) -> pd.DataFrame:
        """Load columns into memory, as numbers, dates or text.

        Parameters
        ----------
        columns : sequence of str, default=None
            The columns to load. By default, all.

        Returns
        -------
        pandas.DataFrame
            The rows in order, numbered from 0.
        """
        import pandas as pd

        wanted = self._require(columns)
        if not wanted:
            return pd.DataFrame(index=pd.RangeIndex(self.rows))
        with reading(self.name):
            loaded = self._source.select(_select({c: self._cells[c] for c in wanted})).to_arrow_table()
            typed = {c: sql for c in wanted if c in self._inferred and (sql := self._infer(c, loaded))}
            if typed:
                texts = self._space.connection.from_arrow(loaded.select(list(typed)))
                converted = texts.select(_select(typed)).to_arrow_table()
                loaded = loaded.from_pydict({c: (converted if c in typed else loaded)[c] for c in wanted})
            return arrow_to_pandas(loaded)

    def batches(
        self, columns: Sequence[str], numeric: Sequence[str] = (), size: int = 100_000
    ) -> Iterator[tuple[pa.Table, pd.DataFrame]]:
        """Stream the rows in order, a batch at a time.

        Parameters
        ----------
        columns : sequence of str
            The columns to make ready for use.
        numeric : sequence of str, default=()
            Those of them to convert to numbers.
        size : int, default=100_000
            The most rows in a batch.

        Yields
        ------
        raw : pyarrow.Table
            Every cell as it was typed.
        ready : pandas.DataFrame
            The ``columns``, as numbers, dates or trimmed text.
        """
        import pyarrow as pa

        wanted = self._require(columns)
        header = self._scan.header
        with reading(self.name):
            numbers = self._as_numbers([c for c in wanted if c in numeric])
            typed = self._cells | {c: f"({sql})::DOUBLE" for c, sql in numbers.items()}
            typed |= self._as_dates([c for c in wanted if c in self._inferred and c not in numbers])
            cells = [f"c{i}" for i in range(len(header))] + [typed[c] for c in wanted]
            for batch in self._stream(cells, size):
                raw = pa.Table.from_arrays(batch[: len(header)], header)
                ready = pa.Table.from_arrays(batch[len(header) :], wanted)
                yield raw, arrow_to_pandas(ready).reindex(range(len(raw)))

    @cached_property
    def decimal(self) -> str | None:
        """The file's decimal mark, as stated, as its first rows prove, or as its separator implies."""
        import pyarrow.compute as pc

        if self._options.decimal or not self.is_text:
            return self._options.decimal
        cells = {c: self._cells[c] for c, i in self._positions.items() if i not in self.file.true_numbers}
        sample = self._source.limit(_SAMPLE_ROWS).select(_select(cells) or "''").to_arrow_table()
        marked = [c for c in sample.columns if pc.any(pc.match_substring_regex(c, "[.,]")).as_py()]
        marks = {mark for survey in map(Survey, marked) if survey.is_numbers for mark in survey.marks}
        if len(marks) == 1:
            return marks.pop()
        return "." if self.file.separator in (",", " ") and not marks else None

    def _require(self, columns: Sequence[str] | None) -> list[str]:
        return require_columns(self.name, self.columns, columns)

    def _infer(self, column: str, loaded: pa.Table) -> str | None:
        """SQL that gives a loaded column its type, or None to leave it as it is."""
        cells = loaded[column]
        if mostly_dates(cells.drop_null()[:DATE_SAMPLE].to_pylist()):
            rows = self._space.connection.from_arrow(loaded.select([column]))
            return date_sql(rows, identifier(column), self._options.day_first)
        survey = Survey(cells)
        if survey.is_numbers or survey.has_stray_text or cells.null_count == len(cells):
            way_out = f" To keep it as text, give {option('text', [column])}."
            return self._number_sql(column, identifier(column), survey, way_out)
        return None

    def _stream(self, cells: Sequence[str], size: int = 100_000) -> Iterator[list[pa.Array]]:
        if cells:
            query = f"SELECT {_select({f'v{i}': c for i, c in enumerate(cells)})} FROM ({self._scan.query})"
            yield from self._space.stream(query, min(size, _BATCH_CELLS // len(cells)))

    def _as_numbers(self, columns: Sequence[str]) -> dict[str, str]:
        """SQL for each column as numbers. One pass surveys all those that hold text."""
        kinds = self._source.types
        numbers = {}
        texts = {}
        for column in columns:
            cell = self._cells[column]
            kind = kinds[self._positions[column]].id
            if kind == "varchar":
                texts[column] = cell if self.is_text else f"trim({cell})"
            elif kind in ("float", "double", "decimal", "boolean") or kind.endswith(("int", "integer")):
                numbers[column] = f"{cell}::DOUBLE" if kind in ("decimal", "boolean") else cell
            else:
                raise InputError(f"Column {column!r} of {self.name} holds {kind} values, not numbers.")
        surveys = {column: Survey() for column in texts}
        for batch in self._stream(list(texts.values())):
            for survey, cells in zip(surveys.values(), batch, strict=True):
                survey.add(cells)
        return numbers | {c: self._number_sql(c, texts[c], survey) for c, survey in surveys.items()}

    def _as_dates(self, columns: Sequence[str]) -> dict[str, str]:
        """SQL for those of the columns that hold dates. One pass finds each one's first values."""
        firsts: dict[str, list[str]] = {column: [] for column in columns}
        for batch in self._stream([self._cells[c] for c in columns], _SAMPLE_ROWS):
            for first, cells in zip(firsts.values(), batch, strict=True):
                first += cells.drop_null()[: DATE_SAMPLE - len(first)].to_pylist()
            if all(len(first) == DATE_SAMPLE for first in firsts.values()):
                break
        dated = {c: self._cells[c] for c in columns if mostly_dates(firsts[c])}
        return {c: sql for c in dated if (sql := date_sql(self._source, dated[c], self._options.day_first))}

    def _number_sql(self, column: str, cell: str, survey: Survey, way_out: str = "") -> str:
        position = self._positions[column]
        stated = "." if position in self.file.true_numbers else self._options.decimal
        try:
            return survey.sql(cell, stated, lambda: self.decimal)
        except Unreadable as fault:
            text, problem = fault.args
            where = self.file.at(self._scan.locate(position, text))
            raise InputError(f"{where}: {text[:60]!r} in column {column!r} {problem}.{way_out}") from None


def _select(cells: dict[str, str]) -> str:
    return ", ".join(f"{cell} AS {identifier(name)}" for name, cell in cells.items())


def arrow_to_pandas(table: pa.Table) -> pd.DataFrame:
    """Convert with dates as datetime64 and decimals as floats, where the default is Python objects."""
    import pyarrow as pa

    for i, field in enumerate(table.schema):
        if pa.types.is_decimal(field.type):  # through text, which rounds correctly
            table = table.set_column(i, field.name, table.column(i).cast(pa.string()).cast(pa.float64()))
    return table.to_pandas(date_as_object=False, ignore_metadata=True)

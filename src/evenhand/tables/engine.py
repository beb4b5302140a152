"""A private, offline DuckDB connection, and the quoting that keeps users' text out of its SQL."""

from __future__ import annotations

import glob
import shutil
import tempfile
import weakref
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from evenhand.errors import InputError

if TYPE_CHECKING:
    import pyarrow as pa
    from duckdb import DuckDBPyRelation


class Workspace:
    """A connection and a temporary folder that only this user can read. Both go when it does."""

    def __init__(self) -> None:
        import duckdb

        self.folder = Path(tempfile.mkdtemp(prefix="evenhand-"))
        self._remove = weakref.finalize(self, shutil.rmtree, self.folder, ignore_errors=True)
        offline = dict.fromkeys(("autoinstall_known_extensions", "autoload_known_extensions"), "false")
        self.connection = duckdb.connect(config={**offline, "temp_directory": str(self.folder / "spill")})
        self.connection.execute("SET enable_progress_bar = false")

    def stream(self, query: str, size: int) -> Iterator[list[pa.Array]]:
        """The result's columns, a batch at a time, on a cursor of its own so other queries can run."""
        import pyarrow as pa

        with self.connection.cursor() as cursor:
            cursor.execute("SET enable_progress_bar = false")
            relation = cursor.sql(query)
            reader = getattr(relation, "to_arrow_reader", None) or relation.fetch_arrow_reader
            yield from (batch.columns for batch in pa.RecordBatchReader.from_stream(reader(size)))

    def close(self) -> None:
        self.connection.close()
        self._remove()


@contextmanager
def attempt(action: str) -> Iterator[None]:
    """Turn a failure of the disk or of DuckDB into an `InputError`. ``action`` is such as "read a.csv"."""
    try:
        yield
    except Exception as error:
        import duckdb

        if str(error) == "Query interrupted":  # how DuckDB passes on Ctrl-C
            raise KeyboardInterrupt from None
        # A broken pipe means that the reader has seen enough, as `head` does.
        if isinstance(error, BrokenPipeError) or not isinstance(error, OSError | duckdb.Error):
            raise
        cause = str(getattr(error, "strerror", None) or error).partition("\n")[0]
        raise InputError(f"Cannot {action}: {cause.rstrip('.')}.") from None


def reading(name: str) -> AbstractContextManager[None]:
    return attempt(f"read {name}")


def only_row(relation: DuckDBPyRelation) -> tuple:
    """The result of a query that aggregates everything."""
    return relation.fetchall()[0]


def identifier(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def literal(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"


def literals(texts: Iterable[str]) -> str:
    return "[" + ", ".join(map(literal, texts)) + "]"


def path_pattern(path: Path) -> str:
    """The pattern that matches this one file: DuckDB takes every path as a glob."""
    return glob.escape(str(path.absolute()))

"""A private, offline DuckDB connection, and the quoting that keeps users' text out of its SQL."""

from __future__ import annotations

import glob
import os
import shutil
import tempfile
import weakref
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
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
        self.connection = duckdb.connect(
            config={
                "autoinstall_known_extensions": False,
                "autoload_known_extensions": False,
                "temp_directory": str(self.folder / "spill"),
            }
        )
        self.connection.execute("SET enable_progress_bar = false")

    def stream(self, query: str, size: int = 100_000) -> Iterator[pa.RecordBatch]:
        """The result in order, on a cursor of its own so that other queries can run meanwhile."""
        import pyarrow as pa

        with self.connection.cursor() as cursor:
            cursor.execute("SET enable_progress_bar = false")
            relation = cursor.sql(query)
            reader = getattr(relation, "to_arrow_reader", None) or relation.fetch_arrow_reader
            yield from pa.RecordBatchReader.from_stream(reader(size))

    def close(self) -> None:
        self.connection.close()
        self._remove()


@contextmanager
def reading(name: str) -> Iterator[None]:
    """Turn a failure to read the file called ``name`` into an `InputError`."""
    import duckdb

    try:
        yield
    except OSError as error:
        raise InputError(f"Cannot read {name}: {_first_line(error.strerror or error)}.") from None
    except RuntimeError as error:
        if str(error) == "Query interrupted":  # how DuckDB passes on Ctrl-C
            raise KeyboardInterrupt from None
        raise
    except duckdb.Error as error:
        raise InputError(f"Cannot read {name}: {_first_line(error)}.") from None


def _first_line(error: object) -> str:
    return str(error).partition("\n")[0].rstrip(".")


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
    return glob.escape(os.path.abspath(path))

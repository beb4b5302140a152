"""Tables out, a batch at a time, as CSV, TSV, Parquet or xlsx."""

from __future__ import annotations

import gzip
import os
import sys
from collections.abc import Iterable
from typing import TYPE_CHECKING

from evenhand.errors import InputError
from evenhand.tables.engine import attempt
from evenhand.tables.output import Inputs, Place, atomic_output
from evenhand.tables.table import Table

if TYPE_CHECKING:
    import pyarrow as pa

_ENDINGS = (".csv", ".tsv", ".csv.gz", ".tsv.gz", ".parquet", ".xlsx")


def write_table(
    rows: Iterable[pa.Table], path: Place, inputs: Inputs = (), like: Table | None = None
) -> None:
    """Write one batch or more in the format that the ending names; "-" is CSV on standard output.

    Text files keep the separator and the decimal mark of ``like``, the table that the rows came from.
    """
    from evenhand.tables.csv_writing import write_text

    name = os.fspath(path).lower()
    if name != "-" and not name.endswith(_ENDINGS):
        raise InputError(f"Cannot write {path}: the name must end in one of {', '.join(_ENDINGS)}.")
    batches = iter(rows)
    kept = (like.file.separator or "").strip() if like else ""
    separator = "\t" if name.endswith((".tsv", ".tsv.gz")) else kept or ","
    mark = (like and like.decimal) or "."
    if name == "-":
        with attempt("write standard output"):
            sys.stdout.flush()
            write_text(batches, sys.stdout.buffer, separator, mark)
        return
    with atomic_output(path, [*inputs, like]) as temporary, temporary.open("wb") as file:
        if name.endswith(".parquet"):
            from evenhand.tables.parquet import write_parquet

            write_parquet(batches, file)
        elif name.endswith(".xlsx"):
            from evenhand.tables.sheet_writing import write_sheet

            write_sheet(batches, file, restore=bool(like and like.is_text and mark == "."))
        else:
            with gzip.GzipFile("", "wb", 3, file, 0) if name.endswith(".gz") else file as text:
                text.write("\ufeff".encode() if like and like.file.needs_bom else b"")
                write_text(batches, text, separator, mark)

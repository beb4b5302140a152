"""Tables out, a batch at a time, as CSV, TSV, Parquet or xlsx."""

from __future__ import annotations

import gzip
import os
import re
import sys
from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO

from evenhand.errors import InputError
from evenhand.tables.names import unused_name
from evenhand.tables.output import Inputs, Place, atomic_output, writing
from evenhand.tables.table import Table

if TYPE_CHECKING:
    import pyarrow as pa

_ENDINGS = (".csv", ".tsv", ".csv.gz", ".tsv.gz", ".parquet", ".xlsx")

# Both patterns mean the same to Python and to Arrow.
_FORMULA = r"^(?:[ \t\r\n]*[-=+@]|[\t\r])"
_HARMLESS = r"^ *(?:-+|[-+][$€£¥]? ?[.,]?[0-9][0-9.,'’ " "\u00a0\u202f" r"]*(?:[eE][-+]?[0-9]+)?[%$€£¥]?) *$"


def guard_formula(text: str) -> str:
    """Put an apostrophe before text that a spreadsheet would run. Signed numbers are left alone."""
    return "'" + text if re.match(_FORMULA, text) and not re.fullmatch(_HARMLESS, text) else text


def write_table(
    batches: Iterable[pa.Table], path: Place, inputs: Inputs = (), like: Table | None = None
) -> None:
    """Write the batches in the format that the ending names; "-" is CSV on standard output.

    Text files keep the separator and the decimal mark of ``like``, the table that the rows came from.
    """
    name = os.fspath(path).lower()
    if name != "-" and not name.endswith(_ENDINGS):
        raise InputError(f"Cannot write {path}: the name must end in one of {', '.join(_ENDINGS)}.")
    kept = like.separator if like and like.separator and not like.separator.isspace() else ","
    separator = "\t" if name.endswith((".tsv", ".tsv.gz")) else kept
    if name == "-":
        with writing("standard output"):
            sys.stdout.flush()
            _write_text(_started(batches), sys.stdout.buffer, separator, like)
        return
    with atomic_output(path, [*inputs, like]) as temporary:
        if name.endswith(".parquet"):
            _write_parquet(_started(batches), temporary)
        elif name.endswith(".xlsx"):
            from evenhand.tables.sheet_writing import write_sheet

            write_sheet(
                _started(batches), temporary, restore=bool(like and like.is_text and like.decimal != ",")
            )
        else:
            with (
                temporary.open("wb") as raw,
                gzip.GzipFile("", "wb", 3, raw, 0) if name.endswith(".gz") else raw as file,
            ):
                file.write("\ufeff".encode() if like and like.needs_bom else b"")
                _write_text(_started(batches), file, separator, like)


def _started(batches: Iterable[pa.Table]) -> Iterator[pa.Table]:
    rest = iter(batches)
    if (first := next(rest, None)) is None:
        raise InputError("There are no rows to write.")
    return chain([first], rest)


def _write_parquet(batches: Iterator[pa.Table], path: Path) -> None:
    import pyarrow as pa
    import pyarrow.parquet as pq

    first = next(batches)
    names: dict[str, str] = {}  # Parquet readers refuse repeated names
    for name in first.column_names:
        name = unused_name(name, names)
        names[name.lower()] = name
    schema = pa.schema(zip(names.values(), first.schema.types, strict=True))
    with path.open("wb") as file, pq.ParquetWriter(file, schema) as writer:
        for batch in chain([first], batches):
            writer.write_table(batch.rename_columns(schema.names).cast(schema))


def _write_text(
    batches: Iterator[pa.Table], file: BinaryIO | gzip.GzipFile, separator: str, like: Table | None
) -> None:
    """Lines are joined here because Arrow's own writer quotes every piece of text."""
    import pyarrow as pa
    import pyarrow.compute as pc

    decimal = like.decimal if like else None
    for index, batch in enumerate(batches):
        header = [[pa.array([name]) for name in batch.column_names]] if index == 0 else []
        for columns in [*header, *(part.columns for part in batch.to_batches() if len(part))]:
            cells = [_cells(column, separator, decimal) for column in columns]
            lines = (
                pc.binary_join_element_wise(*cells, separator)
                if len(cells) > 1
                else pc.if_else(pc.equal(cells[0], ""), '""', cells[0])
            )
            text = pc.binary_join(pa.ListArray.from_arrays([0, len(lines)], lines), "\n")
            file.write(text[0].as_buffer())
            file.write(b"\n")
    file.flush()


def _as_text(column: pa.Array) -> pa.Array:
    """Any column as strings, including those that Arrow cannot cast, such as lists."""
    import pyarrow as pa

    try:
        return column.cast(pa.string())
    except (pa.ArrowNotImplementedError, pa.ArrowInvalid):
        return pa.array([None if value is None else str(value) for value in column.to_pylist()], pa.string())


def _may_hold_formula(cells: pa.Array, held: bytes) -> bool:
    """False if no cell has a sign that starts a formula, other than the minus of a plain number."""
    import pyarrow.compute as pc

    if not any(sign in held for sign in b"-=+@\t\r"):
        return False
    leading = pc.sum(pc.starts_with(cells, "-")).as_py()
    return held.translate(None, b"0123456789.") != b"-" * leading


def _cells(column: pa.Array, separator: str, decimal: str | None) -> pa.Array:
    import pyarrow as pa
    import pyarrow.compute as pc

    if pa.types.is_floating(column.type):
        cells = _as_text(pc.if_else(pc.is_nan(column), None, column)).fill_null("")
        cells = pc.replace_substring(cells, ".", ",") if decimal == "," else cells
    else:
        cells = _as_text(column).fill_null("")
    # A quick look at all the column's bytes spares most columns the patterns.
    held = (cells.buffers()[2] or pa.py_buffer(b"")).to_pybytes()
    if not pa.types.is_floating(column.type) and _may_hold_formula(cells, held):
        risky = pc.match_substring_regex(cells, _FORMULA)
        if pc.any(risky).as_py():
            risky = pc.and_not(risky, pc.match_substring_regex(cells, _HARMLESS))
            cells = pc.if_else(risky, pc.binary_join_element_wise("'", cells, ""), cells)
    special = f'"\r\n{separator}'
    if any(mark.encode() in held for mark in special):
        quoted = pc.binary_join_element_wise('"', pc.replace_substring(cells, '"', '""'), '"', "")
        cells = pc.if_else(pc.match_substring_regex(cells, f"[{re.escape(special)}]"), quoted, cells)
    return cells

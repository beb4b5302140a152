"""Tables out as CSV or TSV, in which no cell is a formula."""

from collections.abc import Iterator
from gzip import GzipFile
from itertools import chain
from typing import BinaryIO

import pyarrow as pa
import pyarrow.compute as pc
from pyarrow.csv import WriteOptions, write_csv

_FORMULA = r"^(?:[ \t\r\n]*[-=+@]|[\t\r])"
_HARMLESS = r"^ *(?:-+|[-+][$€£¥]? ?[.,]?[0-9][0-9.,'’ \xa0\x{202f}]*(?:[eE][-+]?[0-9]+)?[%$€£¥]?) *$"


def write_text(batches: Iterator[pa.Table], file: BinaryIO | GzipFile, separator: str, mark: str) -> None:
    """Arrow quotes every cell of a batch or none, so a batch is quoted only if one of its cells needs it."""
    first = next(batches)
    header = pa.table([[name] for name in first.column_names], first.column_names)
    for batch in chain([header, first], batches):
        cells = pa.table([_as_text(column, mark) for column in batch.columns], batch.column_names)
        special = f'"\r\n{separator}'.encode()
        held = [_bytes(column) for column in cells.columns]
        is_plain = len(held) > 1 and not any(sign in text for text in held for sign in special)
        style = "none" if is_plain else "needed"
        write_csv(cells, file, WriteOptions(include_header=False, delimiter=separator, quoting_style=style))
    file.flush()


def _as_text(column: pa.ChunkedArray, mark: str) -> pa.ChunkedArray:
    """Any column as strings, with an apostrophe before each that a spreadsheet would run."""
    try:
        cells = column.cast(pa.string()).fill_null("")
    except (pa.ArrowNotImplementedError, pa.ArrowInvalid):  # lists, for example
        cells = pa.chunked_array([["" if value is None else str(value) for value in column.to_pylist()]])
    if pa.types.is_floating(column.type):
        return pc.replace_substring(pc.if_else(pc.equal(cells, "nan"), "", cells), ".", mark)
    # A look at the bytes spares the patterns a column whose only signs are the minuses of plain numbers.
    held = _bytes(cells)
    if not any(sign in held for sign in b"-=+@\t\r"):
        return cells
    if held.translate(None, b"0123456789.") == b"-" * pc.sum(pc.starts_with(cells, "-")).as_py():
        return cells
    risky = pc.and_not(pc.match_substring_regex(cells, _FORMULA), pc.match_substring_regex(cells, _HARMLESS))
    return pc.if_else(risky, pc.binary_join_element_wise("'", cells, ""), cells)


def _bytes(cells: pa.ChunkedArray) -> bytes:
    return b"".join(chunk.buffers()[2] or b"" for chunk in cells.chunks)

"""Tables out as an xlsx workbook, in which text is stored as text and so can never run."""

from __future__ import annotations

import datetime
import math
import re
import zipfile
from collections.abc import Iterator
from contextlib import suppress
from decimal import Decimal
from pathlib import Path
from typing import Any

import pyarrow as pa
from openpyxl import Workbook
from openpyxl.cell import WriteOnlyCell
from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE
from openpyxl.writer.excel import ExcelWriter

from evenhand.errors import InputError
from evenhand.tables.workbook import MAX_SHEET_ROWS

_MAX_CELL_LENGTH = 32_767
_EXACT_DIGITS = 15
_PLAIN_NUMBER = re.compile(r"0|-?[1-9][0-9]*|-?(0|[1-9][0-9]*)\.[0-9]*[1-9]")
_PLAIN_DATE = re.compile(r"(19|20)[0-9]{2}-[0-9]{2}-[0-9]{2}( [0-9]{2}:[0-9]{2}:[0-9]{2})?")


def write_sheet(batches: Iterator[pa.Table], path: Path, restore: bool) -> None:
    """With ``restore``, text that a number or a date would show unchanged is stored as one."""
    book = Workbook(write_only=True)
    sheet, rows = book.create_sheet("Sheet1"), 1
    try:
        for index, batch in enumerate(batches):
            rows += len(batch)
            if rows > MAX_SHEET_ROWS:
                raise InputError(f"A sheet holds at most {MAX_SHEET_ROWS:,} rows. Write CSV or Parquet.")
            if index == 0:
                sheet.append([_text_cell(sheet, name) for name in batch.column_names])
            for row in zip(*(column.to_pylist() for column in batch.columns), strict=True):
                sheet.append([_cell(sheet, _restored(v) if restore else v) for v in row])
        with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
            ExcelWriter(book, archive).save()
    except BaseException:
        with suppress(Exception):  # or openpyxl prints a traceback when the sheet is collected
            sheet.close()
        raise


def _restored(value: Any) -> Any:
    if isinstance(value, str):
        if len(value.lstrip("-0.")) <= _EXACT_DIGITS and _PLAIN_NUMBER.fullmatch(value):
            return float(value)
        if _PLAIN_DATE.fullmatch(value):
            with suppress(ValueError):
                return (datetime.datetime if " " in value else datetime.date).fromisoformat(value)
    return value


def _cell(sheet: Any, value: Any) -> Any:
    if value is None or (isinstance(value, float) and math.isnan(value)):
        return None
    if isinstance(value, int | float | Decimal) and abs(value) < 10**_EXACT_DIGITS:
        return value
    if isinstance(value, datetime.date | datetime.time) and not getattr(value, "tzinfo", None):
        return value
    return _text_cell(sheet, str(value))


def _text_cell(sheet: Any, text: str) -> Any:
    text = ILLEGAL_CHARACTERS_RE.sub(lambda found: f"_x{ord(found[0]):04X}_", text)
    if len(text) > _MAX_CELL_LENGTH:
        raise InputError(f"A cell holds at most {_MAX_CELL_LENGTH:,} characters. Write CSV or Parquet.")
    if not text.startswith(("=", "#")):
        return text
    cell = WriteOnlyCell(sheet, text)
    cell.data_type = "s"
    return cell

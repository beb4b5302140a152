"""xlsx workbooks out, for tables and reports. Text is stored as text, and so can never run."""

import datetime
import re
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from decimal import Decimal
from pathlib import Path
from typing import Any, BinaryIO

import pyarrow as pa
from openpyxl import Workbook
from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE, WriteOnlyCell
from openpyxl.writer.excel import ExcelWriter

from evenhand.errors import InputError
from evenhand.tables.options import MAX_SHEET_ROWS

MAX_CELL_LENGTH = 32_767
_EXACT_DIGITS = 15
_PLAIN_NUMBER = re.compile(r"0|-?[1-9][0-9]*|-?(0|[1-9][0-9]*)\.[0-9]*[1-9]")
_PLAIN_DATE = re.compile(r"(19|20)[0-9]{2}-[0-9]{2}-[0-9]{2}( [0-9]{2}:[0-9]{2}:[0-9]{2})?")


@contextmanager
def new_workbook(file: Path | BinaryIO) -> Iterator[Workbook]:
    """A workbook whose rows are streamed, and which is saved if the block succeeds."""
    book = Workbook(write_only=True)
    try:
        yield book
        with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
            ExcelWriter(book, archive).save()
    except BaseException:
        for sheet in book:
            with suppress(Exception):  # or openpyxl prints a traceback when the sheet is collected
                sheet.close()
        raise


def new_cell(sheet: Any, value: Any, **style: Any) -> Any:
    """What to append for a value. One that a sheet cannot hold exactly becomes text."""
    if value is None or value != value:  # NaN
        return None
    is_number = isinstance(value, int | float | Decimal) and abs(value) < 10**_EXACT_DIGITS
    is_time = isinstance(value, datetime.date | datetime.time) and not getattr(value, "tzinfo", None)
    if not (is_number or is_time):
        value = ILLEGAL_CHARACTERS_RE.sub(lambda found: f"_x{ord(found[0]):04X}_", str(value))
        if len(value) > MAX_CELL_LENGTH:
            raise InputError(f"A cell holds at most {MAX_CELL_LENGTH:,} characters. Choose another format.")
        if value.startswith(("=", "+", "-", "@", "#")):
            style |= {"data_type": "s", "quotePrefix": True}  # it stays text even after someone edits it
    cell = WriteOnlyCell(sheet, value) if style else value
    for name, setting in style.items():
        setattr(cell, name, setting)
    return cell


def write_sheet(batches: Iterator[pa.Table], file: Path | BinaryIO, restore: bool) -> None:
    """With ``restore``, text that a number or a date would show unchanged is stored as one."""
    with new_workbook(file) as book:
        sheet = book.create_sheet("Sheet1")
        rows = 1
        for index, batch in enumerate(batches):
            rows += len(batch)
            if rows > MAX_SHEET_ROWS:
                raise InputError(f"A sheet holds at most {MAX_SHEET_ROWS:,} rows. Write CSV or Parquet.")
            if index == 0:
                sheet.append([new_cell(sheet, name) for name in batch.column_names])
            for row in zip(*(column.to_pylist() for column in batch.columns), strict=True):
                sheet.append([new_cell(sheet, _restored(value) if restore else value) for value in row])


def _restored(value: Any) -> Any:
    if isinstance(value, str):
        if len(value.lstrip("-0.")) <= _EXACT_DIGITS and _PLAIN_NUMBER.fullmatch(value):
            return float(value)
        if _PLAIN_DATE.fullmatch(value):
            with suppress(ValueError):
                return (datetime.datetime if " " in value else datetime.date).fromisoformat(value)
    return value

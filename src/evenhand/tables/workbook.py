"""xlsx workbooks: the choice of a sheet, and its cells as the text that a person sees."""

from __future__ import annotations

import datetime
import re
import warnings
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import Any

from evenhand.errors import InputError, listing, suggestion
from evenhand.tables.archives import require_small_zip
from evenhand.tables.options import MAX_WORKBOOK_BYTES, require_few_columns
from evenhand.tables.records import Record, Records

MAX_SHEET_ROWS = 1_048_576

# openpyxl's streaming mode shows neither merged cells nor whether an empty cell holds a formula.
_MERGED = re.compile(rb"""mergeCell\s+ref=["']([A-Z]+[0-9]+:[A-Z]+[0-9]+)""")
_FORMULA = re.compile(
    rb"<(?:\w+:)?f(?:\s[^<>]*)?(?:/>|>[^<]*</[^<>]+>)\s*(?:<(?:\w+:)?v(?:\s[^<>]*)?>([^<]*))?"
)
_ZERO_PADDED = re.compile(r"0[0 -]*0")


def open_sheet(name: str, path: Path, wanted: str | None) -> Sheet:
    """The sheet that was asked for, or the only one that holds a table."""
    require_small_zip(path, MAX_WORKBOOK_BYTES, "workbook")
    with _workbook(name, path) as book:
        titles = [sheet.title for sheet in book.worksheets]
        title = _only_table(name, book) if wanted is None else _named(name, titles, str(wanted))
        with zipfile.ZipFile(path) as archive:
            xml = archive.read(book[title]._worksheet_path)
            stale = b'fullCalcOnLoad="1"' in archive.read("xl/workbook.xml")
        _require_results(name, xml, stale)
        sheet = Sheet(name, path, title, _merged_down(xml))
    if wanted is None and len(titles) > 1:
        sheet.notes.append(f"Read the sheet {title!r}, the only one that shows a table.")
    return sheet


@contextmanager
def _workbook(name: str, path: Path) -> Iterator[Any]:
    import openpyxl

    try:
        with path.open("rb") as file:
            with warnings.catch_warnings(action="ignore"):  # about styles and extensions, never values
                book = openpyxl.load_workbook(file, read_only=True, data_only=True, keep_links=False)
            for sheet in book.worksheets:
                sheet.reset_dimensions()  # some programs declare too few rows
            yield book
    except InputError:
        raise
    except (LookupError, ValueError, TypeError, SyntaxError, EOFError, zipfile.BadZipFile, zlib.error):
        raise InputError(f"{name} is damaged or is not an xlsx workbook. Save it as xlsx or CSV.") from None


def _named(name: str, titles: list[str], wanted: str) -> str:
    for title in titles:
        if title.strip().casefold() == wanted.strip().casefold():
            return title
    if wanted.isdecimal() and 1 <= int(wanted) <= len(titles):
        return titles[int(wanted) - 1]
    raise InputError(f"{name} has no sheet {wanted!r}. {suggestion(wanted, titles)}")


def _only_table(name: str, book: Any) -> str:
    """A sheet of notes, with one cell to a row, is not a table."""
    used, tables = [], []
    for sheet in book.worksheets:
        if sheet.sheet_state == "visible":
            counts = (sum(value is not None for value in row) for row in sheet.iter_rows(values_only=True))
            widths = list(islice(filter(None, islice(counts, MAX_SHEET_ROWS)), 50))
            used += [sheet.title] * bool(widths)
            tables += [sheet.title] * (sum(width > 1 for width in widths) > 1)
    choices = tables or used or book.sheetnames[:1]
    if len(choices) > 1:
        raise InputError(f"{name} has several sheets with data: {listing(choices)}. Choose one with --sheet.")
    return choices[0]


def _require_results(name: str, xml: bytes, stale: bool) -> None:
    """Programs that write formulas without working them out store nothing, or 0 for every one."""
    first, all_zero = None, stale
    for formula in _FORMULA.finditer(xml) if re.search(rb"f[ >/]", xml) else ():
        first, all_zero = first or formula, all_zero and formula[1] == b"0"
        if not formula[1] and b't="str"' not in _cell_tag(xml, formula):
            first, all_zero = formula, True
            break
    if first and all_zero:
        cell = re.search(rb'r="([A-Z]+[0-9]+)"', _cell_tag(xml, first))
        raise InputError(
            f"{name}{f', cell {cell[1].decode()}' if cell else ''} has a formula with no saved result."
            " Open the workbook in a spreadsheet program and save it again."
        )


def _cell_tag(xml: bytes, formula: re.Match[bytes]) -> bytes:
    return xml[xml.rfind(b"<", 0, formula.start()) : formula.start()]


def _merged_down(xml: bytes) -> dict[int, list[tuple[int, int]]]:
    """For each row where merged cells start: their column from 0, and their last row."""
    from openpyxl.utils import range_boundaries

    merged: dict[int, list[tuple[int, int]]] = {}
    for area in _MERGED.findall(xml):
        left, top, _, bottom = range_boundaries(area.decode())
        merged.setdefault(top, []).append((left - 1, bottom))
    return merged


class Sheet(Records):
    """The rows of a worksheet. A cell merged downwards counts in each of its rows."""

    unit = "row"
    padded = True
    needs_bom = True

    def __init__(self, name: str, path: Path, title: str, merged: dict[int, list[tuple[int, int]]]) -> None:
        super().__init__(name)
        self._path, self._title, self._merged = path, title, merged

    def __iter__(self) -> Iterator[Record]:
        carried: dict[int, tuple[str, int]] = {}
        with _workbook(self.name, self._path) as book:
            for line, row in enumerate(islice(book[self._title].iter_rows(), MAX_SHEET_ROWS), 1):
                cells = [self._text(cell) for cell in row]
                while cells and not cells[-1].strip():
                    cells.pop()
                require_few_columns(self.name, len(cells))
                for position, bottom in self._merged.get(line, ()):
                    if position < len(cells):
                        carried[position] = cells[position], bottom
                if cells:
                    carried = {i: value for i, value in carried.items() if value[1] >= line}
                    for position, (text, _) in carried.items():
                        cells += [""] * (position + 1 - len(cells))
                        cells[position] = text
                    yield line, cells

    def _text(self, cell: Any) -> str:
        value = cell.value
        if value is None:
            return ""
        if cell.data_type == "e" and cell.column - 1 not in self.with_errors:
            self.with_errors.add(cell.column - 1)
            self.notes.append(f"Errors such as {value} in cell {cell.coordinate} were read as blanks.")
        if isinstance(value, str):
            return (
                re.sub("_x(00[01][0-9A-F])_", lambda m: chr(int(m[1], 16)), value) if "_x" in value else value
            )
        if isinstance(value, bool):
            return str(value).upper()
        if isinstance(value, float) and not (value.is_integer() and abs(value) < 1e15):
            self.true_numbers.add(cell.column - 1)
            return repr(value)
        if isinstance(value, int | float):
            return _padded(int(value), cell.number_format)
        if isinstance(value, datetime.datetime) and value.time() == datetime.time():
            return value.date().isoformat()
        return str(value)


def _padded(number: int, style: str) -> str:
    """A code that is stored as a number and shown with leading zeros, as under the format 00000."""
    if (
        not style.startswith("0")
        or number < 0
        or not _ZERO_PADDED.fullmatch(style := style.replace("\\", ""))
    ):
        return str(number)
    digits = str(number).zfill(style.count("0"))
    return style.replace("0", "{}").format(*digits) if len(digits) == style.count("0") else digits

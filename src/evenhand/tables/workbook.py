"""xlsx workbooks: the choice of a sheet, and its cells as the text that a person sees."""

import datetime
import io
import re
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import Any

from openpyxl import load_workbook
from openpyxl.utils import range_boundaries

from evenhand.errors import InputError, listing, suggestion
from evenhand.options import option
from evenhand.quiet import without_warnings
from evenhand.tables.archives import require_small_zip
from evenhand.tables.options import MAX_SHEET_ROWS, MAX_WORKBOOK_BYTES, require_few_columns
from evenhand.tables.scan import Row, TextRows

# openpyxl's streaming mode shows neither merged cells nor whether an empty cell holds a formula.
_MERGED = re.compile(rb"""mergeCell\s+ref=["']([A-Z]+[0-9]+:[A-Z]+[0-9]+)""")
_FORMULA = re.compile(
    rb"<(?:\w+:)?c\b([^<>]*)>\s*<(?:\w+:)?f\b[^<>]*(?:/>|>[^<]*</[^<>]+>)\s*(?:<(?:\w+:)?v\b[^<>]*>([^<]*))?"
)
_ESCAPED = re.compile("_x(00[01][0-9A-F])_")  # a control character


class Sheet(TextRows):
    """The rows of the sheet that was asked for, or of the only one that holds a table."""

    padded = True
    needs_bom = True

    def __init__(self, name: str, path: Path, wanted: str | None) -> None:
        super().__init__(name)
        require_small_zip(path, MAX_WORKBOOK_BYTES, "workbook")
        content = io.BytesIO(path.read_bytes())
        with self._parsing(), zipfile.ZipFile(path) as archive:
            # openpyxl has no other switch for its warnings here, which are about styles and print areas.
            with without_warnings():
                book = load_workbook(content, read_only=True, data_only=True, keep_links=False)
            for sheet in book.worksheets:
                sheet.reset_dimensions()  # some programs declare too few rows
            self._sheet = book[_only_table(name, book) if wanted is None else _named(name, book, str(wanted))]
            xml = archive.read(self._sheet._worksheet_path)
            self._require_results(xml, stale=b'fullCalcOnLoad="1"' in archive.read("xl/workbook.xml"))
            self._merged: dict[int, list[tuple[int, int]]] = {}  # by first row: the column and the last row
            for area in _MERGED.findall(xml):
                left, top, _, bottom = range_boundaries(area.decode())
                self._merged.setdefault(top, []).append((left - 1, bottom))
        if wanted is None and len(book.worksheets) > 1:
            self.notes.append(f"Read the sheet {self._sheet.title!r}, the only one that shows a table.")

    @contextmanager
    def _parsing(self) -> Iterator[None]:
        try:
            yield
        except InputError:
            raise
        except (LookupError, ValueError, TypeError, SyntaxError, EOFError, zipfile.BadZipFile, zlib.error):
            raise InputError(f"{self.name} is damaged or is not an xlsx workbook. Save it again.") from None

    def _require_results(self, xml: bytes, stale: bool) -> None:
        """Programs that write formulas without working them out store nothing, or 0 for every one."""
        formulas = _FORMULA.findall(xml) if re.search(rb"f[ >/]", xml) else []
        all_zero = stale and all(result == b"0" for _, result in formulas)
        for tag, result in formulas:
            if all_zero or not (result or b't="str"' in tag):
                cell = "".join(f", cell {place}" for place in re.findall(r'\br="(\w+)"', tag.decode()))
                way_out = "Open the workbook in a spreadsheet program and save it again."
                raise InputError(f"{self.name}{cell} has a formula with no saved result. {way_out}")

    def __iter__(self) -> Iterator[tuple[int, Row]]:
        """A cell merged downwards counts in each of its rows."""
        carried: dict[int, tuple[str, int]] = {}
        with self._parsing():
            for line, row in enumerate(islice(self._sheet.iter_rows(), MAX_SHEET_ROWS), 1):
                cells = [self._text(cell) for cell in row]
                while cells and not cells[-1].strip():
                    cells.pop()
                require_few_columns(self.name, len(cells))
                carried |= {i: (cells[i], last) for i, last in self._merged.get(line, ()) if i < len(cells)}
                for position, (text, last) in carried.items():
                    if cells and line <= last:
                        cells += [""] * (position + 1 - len(cells))
                        cells[position] = text
                if cells:
                    yield line, cells

    def _text(self, cell: Any) -> str:
        value = cell.value
        if cell.data_type == "e" and value and cell.column - 1 not in self.with_errors:
            self.with_errors |= {cell.column - 1}
            self.notes.append(f"Errors such as {value} in cell {cell.coordinate} were read as blanks.")
        if isinstance(value, str):
            return _ESCAPED.sub(lambda found: chr(int(found[1], 16)), value) if "_x" in value else value
        if isinstance(value, bool):
            return str(value).upper()
        if isinstance(value, float) and not (value.is_integer() and abs(value) < 1e15):
            self.true_numbers.add(cell.column - 1)
        elif isinstance(value, int | float):
            return _padded(int(value), cell.number_format.replace("\\", ""))
        elif isinstance(value, datetime.datetime) and value.time() == datetime.time():
            value = value.date()
        return "" if value is None else str(value)


def _named(name: str, book: Any, wanted: str) -> str:
    titles = [sheet.title for sheet in book.worksheets]
    known = {str(number): title for number, title in enumerate(titles, 1)}
    known |= {title.strip().casefold(): title for title in titles}
    if (title := known.get(wanted.strip().casefold())) is None:
        raise InputError(f"{name} has no sheet {wanted!r}. {suggestion(wanted, titles)}")
    return title


def _only_table(name: str, book: Any) -> str:
    """A sheet of notes, with one cell to a row, is not a table."""
    widths = {}
    for sheet in book.worksheets:
        if sheet.sheet_state == "visible":
            counts = (len(row) - row.count(None) for row in islice(sheet.values, MAX_SHEET_ROWS))
            widths[sheet.title] = list(islice(filter(None, counts), 50))
    tables = [title for title in widths if sum(width > 1 for width in widths[title]) > 1]
    titles = tables or [title for title in widths if widths[title]] or book.sheetnames[:1]
    if len(titles) > 1:
        raise InputError(f"{name} has several sheets with data: {listing(titles)}. Give {option('sheet')}.")
    return titles[0]


def _padded(number: int, style: str) -> str:
    """A code that is stored as a number and shown with leading zeros, as under the format 00000."""
    if number < 0 or not (style.startswith("0") and re.fullmatch("0[0 -]*0", style)):
        return str(number)
    digits = str(number).zfill(style.count("0"))
    return style.replace("0", "{}").format(*digits) if len(digits) == style.count("0") else digits

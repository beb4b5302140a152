"""A document as a workbook: a summary, then a sheet for each section, with figures stored as numbers."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from openpyxl import Workbook
from openpyxl.styles import Alignment, Font, PatternFill
from openpyxl.utils import get_column_letter

from evenhand.report.columns import Column, Record, visible
from evenhand.report.document import Document, Grid, Text
from evenhand.tables.sheet_writing import MAX_CELL_LENGTH, new_cell, new_workbook

_BOLD = {"font": Font(bold=True)}
_WRAPPED = {"alignment": Alignment(wrap_text=True, vertical="top")}
_HEADER = {**_BOLD, **_WRAPPED, "fill": PatternFill("solid", fgColor="E8ECF1")}


def write(document: Document, path: Path) -> None:
    summary = {"Favourable": document.favourable, "Finding": document.finding, "Verdict": document.verdict}
    pairs = [*summary.items(), *document.facts.items(), *(("Note", note) for note in document.notes)]
    method = [("Method", text) for text in document.method]
    with new_workbook(path) as book:
        _terms(book, "Summary", [("Report", document.title), *pairs, *document.provenance.items()])
        for section in document.sections:
            if blocks := [block for block in section.blocks if isinstance(block, Text | Grid)]:
                sheet = _sheet(book, section.title, [34, 30, *[14] * 24])
                for block in blocks:
                    rows = _table(sheet, block) if isinstance(block, Grid) else [[_text(sheet, block.text)]]
                    for row in rows:
                        sheet.append(row)
                    sheet.append([])
        _terms(book, "Meanings and method", [*document.meanings(), *method])


def _sheet(book: Workbook, title: str, widths: list[int]) -> Any:
    sheet = book.create_sheet(re.sub(r"[][\\/*?:']", " ", visible(title))[:31])
    for position, width in enumerate(widths, 1):
        sheet.column_dimensions[get_column_letter(position)].width = width
    return sheet


def _terms(book: Workbook, title: str, pairs: Iterable[tuple[str, str | None]]) -> None:
    sheet = _sheet(book, title, [32, 110])
    for name, text in pairs:
        if text:
            sheet.append([_text(sheet, name, **_BOLD, **_WRAPPED), _text(sheet, text, **_WRAPPED)])


def _text(sheet: Any, text: str, **look: Any) -> Any:
    return new_cell(sheet, visible(text)[:MAX_CELL_LENGTH], **look) if text else None


def _table(sheet: Any, table: Grid) -> Iterator[list[Any]]:
    """Subheadings, intervals and remarks take columns of their own, so that rows can be sorted."""
    parts = table.parts()
    records = [record for _, part in parts for record in part]
    shapes = [(c, any(map(c.ends, records)), any(map(c.remark, records))) for c in table.columns]
    headed = bool(parts[0][0])
    headers = ["Table"] if headed else []
    for column, ranged, remarked in shapes:
        headers += [column.header, *[f"{column.header}, {end}" for end in ("low", "high") if ranged]]
        headers += ["Remark"] if remarked else []
    yield [_text(sheet, table.title, **_BOLD)]
    yield [_text(sheet, header, **_HEADER) for header in headers]
    for heading, part in parts:
        for record in part:
            cells = [cell for shape in shapes for cell in _cells(sheet, record, *shape)]
            yield [_text(sheet, heading), *cells] if headed else cells
    if table.note:
        yield [_text(sheet, table.note)]


def _cells(sheet: Any, record: Record, column: Column, ranged: bool, remarked: bool) -> Iterator[Any]:
    value = record.get(column.key)
    figure = {"number_format": column.style.number_format}
    if column.numeric and value is not None:
        yield new_cell(sheet, value, **figure)
    else:
        yield _text(sheet, column.cell(record).text)
    if ranged:
        yield from (new_cell(sheet, end, **figure) for end in column.ends(record) or (None, None))
    if remarked:
        yield _text(sheet, column.remark(record))

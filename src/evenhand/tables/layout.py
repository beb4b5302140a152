"""Where a table starts: titles, the header, and the rows that follow it."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

from evenhand.errors import InputError, listing
from evenhand.tables.numerals import GAPS, NUMBER_LIKE
from evenhand.tables.options import ReadOptions, require_few_columns
from evenhand.tables.records import Record, Records

_SAMPLE_ROWS = 200
_MOST_TITLE_ROWS = 30
_YEAR = re.compile("(19|20)[0-9]{2}")


def filled(cells: list[str]) -> dict[int, str]:
    """The cells that hold something, by position."""
    return {i: text for i, cell in enumerate(cells) if (text := cell.strip())}


class Sample:
    """What each column usually holds, against which one row can be judged."""

    def __init__(self, rows: list[list[str]]) -> None:
        self.size = len(rows)
        self.columns: dict[int, Counter[str]] = {}
        for row in rows:
            for i, text in filled(row).items():
                self.columns.setdefault(i, Counter())[text] += 1

    def has(self, position: int, text: str) -> bool:
        return text in self.columns.get(position, ())

    def is_numeric(self, position: int) -> bool:
        cells = [text for text in self.columns.get(position, ()) if text.lower() not in GAPS]
        return bool(cells) and all(map(NUMBER_LIKE.fullmatch, cells))

    def is_always_filled(self, position: int) -> bool:
        return position in self.columns and self.columns[position].total() == self.size

    def familiar(self, row: list[str]) -> int:
        """How many of the row's cells look like data: numbers, and values that other rows have."""
        return sum(self.has(i, text) or bool(NUMBER_LIKE.fullmatch(text)) for i, text in filled(row).items())

    def words_among_numbers(self, row: list[str]) -> bool:
        words = (i for i, t in filled(row).items() if t.lower() not in GAPS and not NUMBER_LIKE.fullmatch(t))
        return any(map(self.is_numeric, words))


@dataclass
class Layout:
    """A file's column names, and the line on which its data starts."""

    records: Records
    header: list[str]
    header_line: int  #: 0 if the file has none
    first_line: int
    head: list[list[str]]  #: the first data rows

    def data(self) -> Iterator[Record]:
        """The data rows, all as wide as the header. Repeats of the header are left out."""
        width, names = len(self.header), [name.strip() for name in self.header]
        for line, cells in self.records:
            if line < self.first_line:
                continue
            if len(cells) != width:
                cells = self._fitted(line, cells)
            if cells[0].strip("\ufeff ") != names[0] or [c.strip("\ufeff ") for c in cells] != names:
                yield line, cells

    def _fitted(self, line: int, cells: list[str]) -> list[str]:
        width = len(self.header)
        if len(cells) > width and not "".join(cells[width:]).strip():
            return cells[:width]
        if len(cells) < width and (self.records.padded or not "".join(self.header[len(cells) :]).strip()):
            return cells + [""] * (width - len(cells))
        names = "the header has" if self.header_line else "--columns names"
        raise InputError(
            f"{self.records.at(line)} has {len(cells)} cell{'s' * (len(cells) > 1)} where {names} {width}:"
            f" {listing(cells, 4)}."
        )


def find_layout(records: Records, options: ReadOptions) -> Layout:
    """Judge the first rows. Whatever is skipped is named in ``records.notes``."""
    top = list(islice(records, _SAMPLE_ROWS))
    if not top:
        raise InputError(f"{records.name} is empty.")
    rows = [cells for _, cells in top]
    require_few_columns(records.name, max(map(len, rows)))
    if options.columns:
        header = list(options.columns)
        start = next((i for i, row in enumerate(rows) if len(row) > 1 or len(header) == 1), 0)
        has_header = _repeats_names(records, top[start], header, _below(rows, start))
    else:
        start, has_header = _header_index(top), True
        header = rows[start]
        _require_header(records, top[start], _below(rows, start))
        if records.padded:
            header = header + [""] * (max(map(len, rows[start:])) - len(header))
    first = start + has_header
    if first >= len(top):
        raise InputError(f"{records.name} has no data rows.")
    if has_header:
        _refuse_second_header(records, top[first], header, _below(rows, first))
    if start:
        title = listing([" ".join(filled(rows[0]).values())])
        records.notes.append(f"Skipped what is above {records.unit} {top[start][0]}, starting with {title}.")
    head = [row for row in rows[first:] if row != header]
    return Layout(records, header, top[start][0] if has_header else 0, top[first][0], head)


def _below(rows: list[list[str]], index: int) -> Sample:
    """The rows under one that may be a header, without its repeats and without a possible totals row."""
    others = [row for row in rows[index + 1 :] if row != rows[index]]
    return Sample(others[:-1] if len(others) > 5 else others)


def _header_index(top: list[Record]) -> int:
    """The first row that fills most columns, unless it is a detail or a group name above a better one."""
    rows = [cells for _, cells in top]
    counts = [len(filled(row)) for row in rows]
    later = sorted(counts[len(counts) // 2 :])
    usual = later[len(later) // 2]
    start = next(i for i, count in enumerate(counts) if count > usual / 2)
    for i in range(start + 1, min(len(rows) - 1, _MOST_TITLE_ROWS)):
        names, above = (len(set(filled(rows[j]).values())) for j in (i, start))
        after_gap = top[i][0] > top[i - 1][0] + 1 and names == above <= 2
        if (names > above or after_gap) and not _below(rows, i).familiar(rows[i]):
            start = i
        elif counts[i] > 2 or any(_below(rows, i).has(*cell) for cell in filled(rows[i]).items()):
            break
    return start


def _require_header(records: Records, record: Record, below: Sample) -> None:
    line, cells = record
    names = list(filled(cells).values())
    numbered = names == [str(i) for i in range(len(names))] and len(names) > 2  # as pandas writes them
    years = sum(bool(_YEAR.fullmatch(t)) and not below.has(i, t) for i, t in filled(cells).items())
    familiar = below.familiar(cells) - (years if years > 1 else 0)
    if familiar > len(names) / 2 and not (numbered or below.words_among_numbers(cells)):
        raise InputError(
            f"{records.at(line)} looks like data, not column names: {listing(names, 4)}."
            " If the file has no header row, name its columns with --columns."
        )


def _repeats_names(records: Records, record: Record, names: list[str], below: Sample) -> bool:
    """Whether a file that was given names has them as its header anyway. Another header is refused."""
    line, cells = record
    if [cell.strip().lower() for cell in cells] == [name.strip().lower() for name in names]:
        return True
    all_categories = below.size >= 20 and all(len(c) <= below.size / 4 for c in below.columns.values())
    if not below.familiar(cells) and (below.words_among_numbers(cells) or all_categories):
        raise InputError(
            f"{records.at(line)} looks like column names: {listing(cells, 4)}."
            " Leave out --columns, which is for files with no header row."
        )
    return False


def _refuse_second_header(records: Records, record: Record, header: list[str], below: Sample) -> None:
    line, cells = record
    if cells != header and below.size >= 3 and not below.familiar(cells) and below.words_among_numbers(cells):
        raise InputError(
            f"{records.at(line)} looks like units or a second header row, not data:"
            f" {listing(filled(cells).values(), 4)}. Keep one row of column names."
        )

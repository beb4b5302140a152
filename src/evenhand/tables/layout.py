"""Where a table starts: titles, the header, and the rows that follow it.

A cell is familiar if it is a number, or a value that its column has in other rows. Data has familiar
cells. Names, units and notes have none.
"""

import re
import statistics
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import islice, zip_longest

from evenhand.errors import InputError, listing
from evenhand.options import option
from evenhand.tables.numerals import GAPS, NUMBER_LIKE
from evenhand.tables.options import require_few_columns
from evenhand.tables.scan import Row, TextRows

_SAMPLE_ROWS = 200
_MOST_TITLE_ROWS = 30


def filled(row: Row) -> dict[int, str]:
    """The cells that hold something, by position."""
    return {i: text for i, cell in enumerate(row) if (text := cell.strip())}


def is_number(text: str) -> bool:
    return bool(NUMBER_LIKE.fullmatch(text))


def is_word(text: str) -> bool:
    return text.lower() not in GAPS and not is_number(text)


class Sample:
    """The values of each column in some rows, against which another row can be judged."""

    def __init__(self, rows: list[Row]) -> None:
        self.size = len(rows)
        columns = (set(map(str.strip, cells)) for cells in zip_longest(*rows, fillvalue=""))
        self.values = defaultdict(set, enumerate(columns))

    @cached_property
    def numeric(self) -> list[int]:
        """The positions of the columns that hold numbers and no word."""
        return [i for i, v in self.values.items() if not any(map(is_word, v)) and any(map(is_number, v))]

    def shared(self, row: Row) -> list[str]:
        return [text for i, text in filled(row).items() if text in self.values[i]]

    def familiar(self, row: Row) -> int:
        return sum(text in self.values[i] or is_number(text) for i, text in filled(row).items())

    def has_word_among_numbers(self, row: Row) -> bool:
        return any(is_word(text) and i in self.numeric for i, text in filled(row).items())


class Layout:
    """A file's column names, and the line on which its data starts. What is skipped gets a note."""

    def __init__(self, file: TextRows, names: Sequence[str] | None) -> None:
        top = list(islice(file, _SAMPLE_ROWS))
        if not top:
            raise InputError(f"{file.name} is empty.")
        self.file = file
        lines = [line for line, _ in top]
        rows = [cells for _, cells in top]
        require_few_columns(file.name, max(map(len, rows)))
        if names:
            start = next((i for i, row in enumerate(rows) if len(row) > 1 or len(names) == 1), 0)
            self.header = list(names)
            self.has_header = _folded(rows[start]) == _folded(self.header)
            if not self.has_header and _is_heading(rows[start], _below(rows, start)):
                way_out = f"Leave out {option('columns')}, which is for files with no header row."
                raise self.fault(*top[start], "column names", way_out)
        else:
            start = _header_index(rows, lines)
            width = max(map(len, rows[start:])) if file.padded else 0
            self.header = rows[start] + [""] * (width - len(rows[start]))
            self.has_header = True
            if _is_data(rows[start], _below(rows, start)):
                way_out = f"If the file has no header row, name its columns with {option('columns')}."
                raise self.fault(*top[start], "data, not column names", way_out)
        first = start + 1 if self.has_header else start
        self.head = [row for row in rows[first:] if row != self.header]  #: the first data rows
        if first == len(top):
            raise InputError(f"{file.name} has no data rows.")
        if len(self.head) > 3 and rows[first] in self.head and _is_heading(rows[first], _below(rows, first)):
            raise self.fault(*top[first], "units or a second header row, not data", "Keep one row of names.")
        if start:
            title = listing([" ".join(filled(rows[0]).values())])
            file.notes.append(f"Skipped what is above {file.unit} {lines[start]}, starting with {title}.")
        self.starts_at_top = lines[start] == 1
        self.first_line = lines[first]

    def fault(self, line: int, row: Row, what: str, way_out: str) -> InputError:
        shown = listing(filled(row).values(), 4)
        return InputError(f"{self.file.at(line)} looks like {what}: {shown}. {way_out}")

    def data(self) -> Iterator[tuple[int, Row]]:
        """The data rows, all as wide as the header. Repeats of the header are left out."""
        names = [name.strip() for name in self.header]
        for line, cells in self.file:
            if line < self.first_line:
                continue
            if len(cells) != len(names):
                cells = self._fitted(line, cells)
            if cells[0].strip("\ufeff ") != names[0] or [c.strip("\ufeff ") for c in cells] != names:
                yield line, cells

    def _fitted(self, line: int, cells: Row) -> Row:
        width = len(self.header)
        missing = [] if self.file.padded else self.header[len(cells) :]
        if filled(cells[width:] + missing):
            count = "1 cell" if len(cells) == 1 else f"{len(cells)} cells"
            names = "the header has" if self.has_header else f"{option('columns')} names"
            raise InputError(f"{self.file.at(line)} has {count} where {names} {width}: {listing(cells, 4)}.")
        return cells[:width] + [""] * (width - len(cells))


def _folded(row: Row) -> Row:
    return [cell.strip().lower() for cell in row]


def _below(rows: list[Row], index: int) -> Sample:
    """The rows under one that may be a header, without its repeats and without a possible totals row."""
    others = [row for row in rows[index + 1 :] if row != rows[index]]
    return Sample(others[:-1] if len(others) > 5 else others)


def _header_index(rows: list[Row], lines: list[int]) -> int:
    """The first row that fills most columns, unless a row of more names follows before the data does."""
    counts = [len(filled(row)) for row in rows]
    usual = statistics.median_high(counts[len(counts) // 2 :])
    start = next(i for i, count in enumerate(counts) if count > usual / 2)
    for i in range(start + 1, min(len(rows) - 1, _MOST_TITLE_ROWS)):
        names, above = (len(set(filled(rows[j]).values())) for j in (i, start))
        after_details = lines[i] > lines[i - 1] + 1 and names == above <= 2  # pairs, then an empty row
        if (names > above or after_details) and not _below(rows, i).familiar(rows[i]):
            start = i
        elif counts[i] > 2 or _below(rows, i).shared(rows[i]):
            break
    return start


def _is_data(row: Row, below: Sample) -> bool:
    """Mostly familiar cells. Years, and the 0, 1, 2 that pandas writes, are names all the same."""
    names = list(filled(row).values())
    years = [name for name in names if re.fullmatch(r"(19|20)\d\d", name) and name not in below.shared(row)]
    numbered = len(years) > 1 or names[:3] == ["0", "1", "2"]
    return below.familiar(row) > len(names) / 2 and not (numbered or below.has_word_among_numbers(row))


def _is_heading(row: Row, below: Sample) -> bool:
    """No familiar cell, and either no word at all or words above numbers or above nothing but categories."""
    categories = below.size >= 20 and all(len(values) <= below.size / 4 for values in below.values.values())
    is_wordless = not any(map(is_word, filled(row).values()))
    is_odd = (categories and len(row) > 1) or below.has_word_among_numbers(row) or is_wordless
    return is_odd and not below.familiar(row)

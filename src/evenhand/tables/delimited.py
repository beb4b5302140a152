"""Text files: their separator and their rows."""

import codecs
import importlib.util
import re
from collections import Counter
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any

from evenhand.errors import InputError
from evenhand.options import option
from evenhand.tables.encoding import detect_encoding, sample_bytes
from evenhand.tables.options import MAX_LINE_BYTES
from evenhand.tables.scan import Row, TextRows

_SAMPLE_LINES = 100
_SEPARATORS = "\t;,|"  # on a tie the first wins, since commas also stand in names and numbers
_UNDECODED = re.compile("[\udc80-\udcff]")

# An instance of our own of the csv module's core, since its limit on a cell is otherwise the process's.
_SPEC: Any = importlib.util.find_spec("_csv")
csv = importlib.util.module_from_spec(_SPEC)
_SPEC.loader.exec_module(csv)
csv.field_size_limit(MAX_LINE_BYTES)


class Delimited(TextRows):
    """The rows of a CSV file or one of its relatives."""

    unit = "line"
    separator: str

    def __init__(self, name: str, path: Path, encoding: str | None) -> None:
        super().__init__(name)
        sample, has_nul = sample_bytes(name, path)
        self._path = path
        self._encoding = encoding or (detect_encoding(name, sample) if sample else "utf-8")
        codec = codecs.lookup(self._encoding).name
        self._codec = "utf-8-sig" if codec == "utf-8" else codec
        self._is_guessed = not (encoding or codec.startswith("utf"))
        if self._is_guessed:
            self.notes.append(
                f"The encoding was guessed to be {self._encoding}. If letters look wrong, name the right one"
                " with --encoding, or with ReadOptions(encoding=…) in Python."
            )
        self.needs_bom = self._codec != "utf-8-sig" or sample.startswith(codecs.BOM_UTF8)
        lines = list(islice(filter(str.strip, self._lines()), _SAMPLE_LINES))
        declared = re.fullmatch(r'"?sep=(.)"?\s*', "".join(lines[:1]))  # how Excel is told the separator
        self._first_line = 2 if declared else 1
        self.separator = declared[1] if declared else _separator(lines, name)
        self._spaced = self.separator == " " or any(f'{self.separator} "' in line for line in lines)
        if self._codec == "utf-8-sig" and not (has_nul or self._spaced):
            self.direct = path

    def _lines(self) -> Iterator[str]:
        fault = f"is not {self._encoding} text. Give {option('encoding')}, or save the file as UTF-8."
        with self._path.open(encoding=self._codec, errors="surrogateescape", newline="") as file:
            try:
                for number, line in enumerate(file, 1):
                    if not line.isascii() and self._is_foreign(line):
                        raise InputError(f"{self.at(number)} {fault}")
                    yield line.replace("\0", "")
            except UnicodeError:
                raise InputError(f"{self.name} {fault}") from None

    def _is_foreign(self, line: str) -> bool:
        """Whether a line has bytes that did not decode, or is UTF-8 in a file that as a whole is not."""
        if _UNDECODED.search(line):
            return True
        return self._is_guessed and "\ufffd" not in line.encode(self._codec).decode(errors="replace")

    def __iter__(self) -> Iterator[tuple[int, Row]]:
        rows = csv.reader(self._lines(), delimiter=self.separator, skipinitialspace=self._spaced, strict=True)
        line = 1
        try:
            for cells in rows:
                if line >= self._first_line and any(map(str.strip, cells)):
                    yield line, cells
                line = rows.line_num + 1
        except csv.Error:
            fault = "has a quote that is never closed, or text after a closing quote"
            raise InputError(f"{self.at(line)} {fault}.") from None


def _separator(lines: list[str], name: str) -> str:
    """The mark that splits most rows alike. Libraries' sniffers are misled by titles and decimal commas."""
    fits = {mark: _regularity(lines, mark) for mark in _SEPARATORS}
    best = max(fits, key=fits.__getitem__)
    if fits[best] < 0.5 and not name.lower().endswith(".csv") and _regularity(lines, " ") > 0.9:
        return " "
    return best if fits[best] else ","


def _regularity(lines: list[str], mark: str) -> float:
    """The share of rows that ``mark`` splits into the same number of cells, two or more."""
    try:
        rows = list(csv.reader(lines, delimiter=mark, skipinitialspace=True))
    except csv.Error:
        return 0
    widths = Counter(len(row) for row in rows if len(row) > 1)
    return max(widths.values()) / len(rows) if widths else 0

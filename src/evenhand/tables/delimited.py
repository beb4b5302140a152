"""Text files: their encoding, their separator and their rows."""

from __future__ import annotations

import codecs
import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from evenhand.errors import InputError
from evenhand.tables.options import MAX_LINE_BYTES
from evenhand.tables.records import Record, Records

_SAMPLE_BYTES = 64_000
_SAMPLE_LINES = 100
_SEPARATORS = "\t;,|"
_ENCODINGS = ("utf_8", "utf_16", "cp1252")
_UNDECODED = "[\udc80-\udcff]"
# Almost any bytes decode as Windows-1252. This is how UTF-8 and other alphabets then look.
_GARBLED = f"{_UNDECODED}|Ã[\xa1-\xbf]|â€|[\xc0-\xff]{{5}}"


class Delimited(Records):
    """The rows of a CSV file or one of its relatives."""

    separator: str

    def __init__(self, name: str, path: Path) -> None:
        super().__init__(name)
        self._path = path
        csv.field_size_limit(max(csv.field_size_limit(), MAX_LINE_BYTES))
        sample, has_nul = _survey_bytes(name, path)
        self._encoding = _encoding(name, sample)
        self.needs_bom = self._encoding != "utf_8_sig" or sample.startswith(codecs.BOM_UTF8)
        lines = list(islice(filter(str.strip, self._lines()), _SAMPLE_LINES))
        declared = re.fullmatch(r'"?sep=(.)"?\s*', lines[0]) if lines else None
        self._declared = 1 if declared else 0  # the line on which Excel is told the separator
        self.separator = declared[1] if declared else _separator(lines, name)
        self._spaced = self.separator == " " or any(f'{self.separator} "' in line for line in lines)
        if self._encoding == "utf_8_sig" and not (has_nul or self._spaced):
            self.direct = path

    def _lines(self) -> Iterator[str]:
        foreign = re.compile(_GARBLED if self._encoding == "cp1252" else _UNDECODED)
        with self._path.open(encoding=self._encoding, errors="surrogateescape", newline="") as file:
            try:
                for number, line in enumerate(file, 1):
                    if not line.isascii() and foreign.search(line):
                        raise InputError(f"{self.at(number)} is in another encoding. Save the file as UTF-8.")
                    yield line.replace("\0", "")
            except UnicodeDecodeError:
                raise InputError(f"{self.name} is damaged UTF-16 text. Save it again.") from None

    def __iter__(self) -> Iterator[Record]:
        reader = csv.reader(
            self._lines(), delimiter=self.separator, skipinitialspace=self._spaced, strict=True
        )
        line = 1
        try:
            for cells in reader:
                if line > self._declared and any(map(str.strip, cells)):
                    yield line, cells
                line = reader.line_num + 1
        except csv.Error:
            raise InputError(
                f"{self.at(line)} has a quote that is never closed, or text after a closing quote."
            ) from None


def _survey_bytes(name: str, path: Path) -> tuple[bytes, bool]:
    """The lines that show the encoding, wherever they are, and whether any byte is NUL."""
    with path.open("rb") as file:
        start = file.read(_SAMPLE_BYTES)
        if start.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)) or b"\0" in start[:2]:
            lines = start[: start.rfind(b"\n") + 1] or start
            return lines + b"\0" * (len(lines) % 2), True
        file.seek(0)
        sample, has_nul = b"", False
        while chunk := file.read(MAX_LINE_BYTES):
            if len(chunk) == MAX_LINE_BYTES and b"\n" not in chunk and b"\r" not in chunk:
                raise InputError(f"{name} has a line longer than the limit of {MAX_LINE_BYTES:,} bytes.")
            has_nul = has_nul or b"\0" in chunk
            if len(sample) < _SAMPLE_BYTES and not chunk.isascii():
                chunk += file.readline(MAX_LINE_BYTES)
                telling = (line for line in chunk.splitlines(keepends=True) if not line.isascii())
                sample += b"".join(islice(telling, 500))
    return sample.replace(b"\0", b""), has_nul


def _encoding(name: str, sample: bytes) -> str:
    from charset_normalizer import from_bytes

    # The library ranks by likeness to prose, which a table has none of. So it may reject nothing
    # that decodes, and the strictest encoding wins.
    matches = from_bytes(sample, cp_isolation=list(_ENCODINGS), threshold=100, preemptive_behaviour=False)
    fitting = {encoding for match in matches for encoding in match.could_be_from_charset}
    if not fitting or (b"\0" in sample and "utf_16" not in fitting):
        raise InputError(f"{name} is not text in UTF-8, UTF-16 or Windows-1252. Save it as CSV in UTF-8.")
    return min(fitting, key=_ENCODINGS.index).replace("utf_8", "utf_8_sig")


def _separator(lines: list[str], name: str) -> str:
    """The mark that splits most lines. CleverCSV, which is slow to start, settles a tie."""
    text = "".join(line[:_SAMPLE_BYTES] for line in lines)
    fits = {mark: _regularity(text, mark) for mark in _SEPARATORS}
    best = [mark for mark in _SEPARATORS if fits[mark] == max(fits.values())]
    if fits[best[0]] < 0.5 and not name.lower().endswith(".csv") and _regularity(text, " ") > 0.9:
        return " "
    if not fits[best[0]]:
        return ","
    if len(best) == 1:
        return best[0]
    import clevercsv

    dialect = clevercsv.Detector().detect(text[:_SAMPLE_BYTES], delimiters=best)
    return dialect.delimiter if dialect and dialect.delimiter else best[0]


def _regularity(text: str, mark: str) -> float:
    """The share of rows that ``mark`` splits into the same number of cells, two or more."""
    try:
        rows = list(csv.reader(io.StringIO(text, newline=""), delimiter=mark, skipinitialspace=True))
    except csv.Error:
        return 0
    widths = Counter(len(row) for row in rows if len(row) > 1)
    return max(widths.values()) / len(rows) if widths else 0

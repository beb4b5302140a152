"""Which encoding a text file has."""

import re
from itertools import islice
from pathlib import Path

from evenhand.errors import InputError
from evenhand.options import option
from evenhand.tables.options import MAX_LINE_BYTES

_TOP_BYTES = 2_000
_SAMPLE_LINES = 1_000
_WORD = rb"[@-\xff]{2,}|[@-~\xc0-\xff]"  # a lone sign such as £ is no word, and would pass for a Polish Ł
_UNICODE = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be")
# The usual ones only: among all that chardet knows, a few Western accents often pass for something else.
_CODE_PAGES = ("cp1250", "cp1251", "cp1252", "cp1253", "cp1254", "cp932", "cp949", "gb18030")


def sample_bytes(name: str, path: Path) -> tuple[bytes, bool]:
    """What shows the encoding, wherever in the file it is, and whether any byte is NUL.

    The sample is the different words of the top lines and of the first lines that are not ASCII. chardet's
    models are of prose, and digits, separators and repeats mislead them. An ASCII file gives no sample.
    """
    lines: list[bytes] = []
    has_nul = False
    with path.open("rb") as file:
        if re.match(rb"\xff\xfe|\xfe\xff|.?\0", file.peek()):  # two or four bytes to a letter
            return file.read(MAX_LINE_BYTES), True
        while chunk := file.read(MAX_LINE_BYTES):
            if len(chunk) == MAX_LINE_BYTES and b"\n" not in chunk and b"\r" not in chunk:
                raise InputError(f"{name} has a line longer than the limit of {MAX_LINE_BYTES:,} bytes.")
            if len(lines) < _SAMPLE_LINES and not chunk.isascii():
                while not chunk[-1:].isascii() and (more := file.read(_TOP_BYTES)):  # never cut a letter
                    chunk += more
                lines += islice((line for line in chunk.splitlines() if not line.isascii()), _SAMPLE_LINES)
            has_nul = has_nul or b"\0" in chunk
        file.seek(0)
        top = file.read(_TOP_BYTES).splitlines()[:-1] if lines else []
    words = dict.fromkeys(re.findall(_WORD, b" ".join(top + lines)))
    return b"".join(word + b" " for word in words), has_nul


def detect_encoding(name: str, sample: bytes) -> str:
    """If the words are all ASCII, the signs between them are taken as those of its superset, Windows-1252."""
    import chardet

    found = chardet.detect(
        sample,
        include_encodings=_UNICODE + _CODE_PAGES,
        prefer_superset=True,
        max_bytes=len(sample),
        no_match_encoding=None,
    )
    if not found["encoding"]:
        raise InputError(f"{name} is not text in a known encoding. If it is text, give {option('encoding')}.")
    return found["encoding"]

"""From a path to a `Table`. A file's first bytes say what it is, whatever its name."""

from __future__ import annotations

import gzip
import os
import re
import shutil
import sys
import zlib
from contextlib import ExitStack
from pathlib import Path
from typing import BinaryIO

from evenhand.errors import InputError
from evenhand.tables.delimited import Delimited
from evenhand.tables.engine import Workspace, reading
from evenhand.tables.options import ReadOptions
from evenhand.tables.parquet import MAGIC, scan_parquet
from evenhand.tables.scan import Scan
from evenhand.tables.table import Table
from evenhand.tables.text import scan_text
from evenhand.tables.workbook import open_sheet

_OTHER_FORMATS = {
    b"\xd0\xcf\x11\xe0": "an old .xls workbook, or has a password",
    b"%PDF-": "a PDF",
    b"\x28\xb5\x2f\xfd": "compressed with Zstandard",
    b"\xfd7zXZ": "compressed with xz",
    b"BZh91AY": "compressed with bzip2",
    b"\x1f\x8b": "compressed twice",
    b"ARROW1": "an Arrow file",
    b"SQLite format": "a SQLite database",
    (b'{"', b"[{", b"{\n", b"[\n", b"{\r", b"[\r"): "JSON",
    (b"<?xml", b"<!DOCTYPE", b"<!doctype", b"<html"): "XML or a web page",
}


def open_table(source: str | os.PathLike[str] | Table, options: ReadOptions | None = None) -> Table:
    """Open and check a CSV, TSV, xlsx, Parquet or gzip file, a folder of Parquet, or "-" for stdin."""
    if isinstance(source, Table):
        return source
    given, options = os.fspath(source), options or ReadOptions()
    if re.match(r"[A-Za-z][A-Za-z0-9+.-]+://", given):
        raise InputError("Only local files are read, not addresses. Download the file and give its path.")
    path = None if given == "-" else Path(os.path.expanduser(given)).absolute()
    if path and not (given and os.path.exists(path)):
        raise InputError(f"There is no file {given!r}.")
    name = path.name if path else "standard input"
    with reading(name), ExitStack() as on_failure:
        space = Workspace()
        on_failure.callback(space.close)
        scan = _scan(name, _on_disk(name, path, space), space, options)
        if not scan.rows:
            raise InputError(f"{name} has no data rows.")
        table = Table(name, path, scan, space, options)
        on_failure.pop_all()
        return table


def _on_disk(name: str, path: Path | None, space: Workspace) -> Path:
    """A file that can be read more than once: pipes are copied, and gzip is unpacked."""
    if path is None:
        path = _copy(sys.stdin.buffer, space.folder / "piped")
    elif not (path.is_file() or path.is_dir()):
        with path.open("rb") as pipe:
            path = _copy(pipe, space.folder / "piped")
    if not _start(path).startswith(b"\x1f\x8b"):
        return path
    try:
        with gzip.open(path) as packed:
            return _copy(packed, space.folder / "unpacked")
    except (EOFError, zlib.error, gzip.BadGzipFile):
        raise InputError(f"{name} is a damaged or unfinished gzip file.") from None


def _copy(stream: BinaryIO | gzip.GzipFile, target: Path) -> Path:
    with target.open("wb") as copy:
        shutil.copyfileobj(stream, copy)
    return target


def _start(path: Path) -> bytes:
    if path.is_dir():
        return MAGIC
    with path.open("rb") as file:
        return file.read(16)


def _scan(name: str, path: Path, space: Workspace, options: ReadOptions) -> Scan:
    start = _start(path)
    if not start:
        raise InputError(f"{name} is empty.")
    for magic, what in _OTHER_FORMATS.items():
        if start.startswith(magic):  # type: ignore[arg-type]
            raise InputError(f"{name} is {what}. Save it as CSV, xlsx or Parquet.")
    if start.startswith(b"PK\x03\x04"):
        return scan_text(open_sheet(name, path, options.sheet), space, options)
    if options.sheet is not None:
        raise InputError(f"{name} is not a workbook, so it has no sheet to choose.")
    if not start.startswith(MAGIC):
        return scan_text(Delimited(name, path), space, options)
    if options.columns:
        raise InputError(f"{name} is Parquet, which names its own columns. Leave out --columns.")
    return scan_parquet(name, path, space)

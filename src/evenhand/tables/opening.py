"""From a path to a `Table`. A file's first bytes say what it is, whatever its name."""

import gzip
import os
import re
import shutil
import sys
import zlib
from contextlib import ExitStack, nullcontext
from pathlib import Path
from typing import BinaryIO

from evenhand.errors import InputError
from evenhand.options import option
from evenhand.tables.engine import Workspace, reading
from evenhand.tables.options import ReadOptions
from evenhand.tables.scan import PARQUET_MAGIC, Scan
from evenhand.tables.table import Table

_OTHER_FORMATS = {
    (b"\xd0\xcf\x11\xe0",): "an old .xls workbook, or has a password",
    (b"\x28\xb5\x2f\xfd", b"\xfd7zXZ", b"BZh91AY", b"\x1f\x8b"): "compressed, and not by gzip alone",
    (b"%PDF-", b"ARROW1", b"SQLite format"): "a PDF, Arrow or SQLite file",
    (b'{"', b"[{", b"{\n", b"[\n", b"{\r", b"[\r"): "JSON",
    (b"<?xml", b"<!DOCTYPE", b"<!doctype", b"<html"): "XML or a web page",
}


def open_table(source: str | os.PathLike[str] | Table, options: ReadOptions | None = None) -> Table:
    """Open a file and check every row of it.

    Parameters
    ----------
    source : str, path-like or Table
        A CSV, TSV, xlsx or Parquet file, any of them in gzip, a folder of Parquet files, or ``"-"`` for
        standard input. A table that is already open is returned as it is.
    options : ReadOptions, default=None
        What the file cannot say about itself.

    Returns
    -------
    Table
        The open file. Use it in a ``with`` block, which removes its temporary files.

    Raises
    ------
    InputError
        If the file cannot be read as its author meant it. The message names the line and the cause.

    Examples
    --------
    >>> import pathlib, tempfile
    >>> from evenhand.tables import open_table
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     path = pathlib.Path(folder, "pay.csv")
    ...     _ = path.write_text("Pay review\\n\\nsex;pay\\nF;1.200,50\\nM;980\\n")
    ...     with open_table(path) as table:
    ...         print(table.frame()["pay"].tolist())
    [1200.5, 980.0]
    """
    if isinstance(source, Table):
        return source
    given = os.fspath(source)
    options = options or ReadOptions()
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
        table = Table(path, scan, space, options)
        on_failure.pop_all()
        return table


def _on_disk(name: str, path: Path | None, space: Workspace) -> Path:
    """A file that can be read more than once: pipes are copied, and gzip is unpacked."""
    if not (path and (path.is_file() or path.is_dir())):
        with path.open("rb") if path else nullcontext(sys.stdin.buffer) as pipe:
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
        return PARQUET_MAGIC
    with path.open("rb") as file:
        return file.read(16)


def _scan(name: str, path: Path, space: Workspace, options: ReadOptions) -> Scan:
    """Each format's reader is imported on use, since its library is slow to load."""
    from evenhand.tables.delimited import Delimited
    from evenhand.tables.text import scan_text

    start = _start(path)
    for magics, what in _OTHER_FORMATS.items():
        if start.startswith(magics):
            raise InputError(f"{name} is {what}. Save it as CSV, xlsx or Parquet.")
    if start.startswith(b"PK\x03\x04"):
        from evenhand.tables.workbook import Sheet

        return scan_text(Sheet(name, path, options.sheet), space, options)
    if options.sheet is not None:
        raise InputError(f"{name} is not a workbook. Leave out {option('sheet')}.")
    if not start.startswith(PARQUET_MAGIC):
        return scan_text(Delimited(name, path, options.encoding), space, options)
    if options.columns:
        raise InputError(f"{name} is Parquet, which names its own columns. Leave out {option('columns')}.")
    from evenhand.tables.parquet import scan_parquet

    return scan_parquet(name, path, space)

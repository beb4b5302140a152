"""The limit on what a zip file may unpack to."""

import os
import zipfile
from typing import BinaryIO

from evenhand.errors import InputError
from evenhand.tables.engine import reading


def require_small_zip(path: str | os.PathLike[str] | BinaryIO, limit: int, what: str) -> None:
    """Refuse a zip that unpacks to more than ``limit`` bytes. ``what`` is a noun such as "workbook".

    The declared sizes can be trusted, because `zipfile` never returns more than a member declares.
    """
    name = os.path.basename(path) if isinstance(path, str | os.PathLike) else f"A part of the {what}"
    try:
        with reading(name), zipfile.ZipFile(path) as archive:
            size = sum(member.file_size for member in archive.infolist())
    except (zipfile.BadZipFile, NotImplementedError, UnicodeDecodeError):
        raise InputError(f"{name} is damaged or is not a {what}.") from None
    if size > limit:
        most = f"the limit for a {what} is {limit / 1e6:,g} MB"
        raise InputError(f"{name} unpacks to {size / 1e6:,.1f} MB; {most}.")

"""Files in and out: one reader for every command, and outputs that are whole or absent."""

from evenhand.tables.archives import require_small_zip
from evenhand.tables.dates import looks_like_dates
from evenhand.tables.engine import reading
from evenhand.tables.frames import as_frame, is_path
from evenhand.tables.opening import open_table
from evenhand.tables.options import ReadOptions
from evenhand.tables.output import atomic_output, check_output
from evenhand.tables.table import Table
from evenhand.tables.writing import guard_formula, write_table

__all__ = [
    "ReadOptions",
    "Table",
    "as_frame",
    "atomic_output",
    "check_output",
    "guard_formula",
    "is_path",
    "looks_like_dates",
    "open_table",
    "reading",
    "require_small_zip",
    "write_table",
]

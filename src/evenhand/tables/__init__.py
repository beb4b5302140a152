"""Files in and out: one reader for every command, and outputs that are whole or absent."""

from evenhand.tables.archives import require_small_zip as require_small_zip
from evenhand.tables.dates import looks_like_dates as looks_like_dates
from evenhand.tables.engine import reading as reading
from evenhand.tables.frames import as_frame as as_frame
from evenhand.tables.frames import is_path as is_path
from evenhand.tables.opening import open_table
from evenhand.tables.options import ReadOptions
from evenhand.tables.output import atomic_output as atomic_output
from evenhand.tables.output import check_output as check_output
from evenhand.tables.table import Table
from evenhand.tables.writing import write_table as write_table

__all__ = ["ReadOptions", "Table", "open_table"]  # the others are for the rest of evenhand

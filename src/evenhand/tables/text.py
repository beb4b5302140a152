"""From rows of text to a checked query. A plain file is read in place, any other through a clean copy."""

import csv
from pathlib import Path

import duckdb

from evenhand.errors import InputError
from evenhand.tables.engine import Workspace, literal, only_row, path_pattern
from evenhand.tables.layout import Layout, filled
from evenhand.tables.options import MAX_LINE_BYTES, ReadOptions
from evenhand.tables.scan import Row, Scan, TextRows
from evenhand.tables.totals import labelled_sql, refuse_totals

_TAIL_BYTES = 100_000  # less than the csv module's limit on a cell


def scan_text(file: TextRows, space: Workspace, options: ReadOptions) -> Scan:
    """Check every row once, so that no later query can meet a surprise."""
    layout = Layout(file, options.columns)
    separator = file.separator or ","
    path = file.direct
    counts = None
    if path and layout.starts_at_top:
        query = _query(path, separator, len(layout.header), layout.has_header)
        counts = _count_if_plain(space.connection.sql(query), layout)
    if not (path and counts):
        path = space.folder / "clean.csv"
        separator = ","
        query = _query(path, separator, len(layout.header), has_header=False)
        counts = _write_clean(layout, path), True
    rows, any_label = counts
    if rows:
        refuse_totals(layout, space.connection.sql(query), rows, any_label, _last_row(path, separator))

    def locate(position: int, text: str) -> int:
        return next((line for line, cells in layout.data() if cells[position].strip() == text.strip()), 0)

    return Scan(file, query, layout.header, rows, locate)


def _query(path: Path, separator: str, width: int, has_header: bool) -> str:
    """Nothing is left to DuckDB's sniffer, which can drop rows and change values without a word."""
    columns = ", ".join(f"'c{i}': 'VARCHAR'" for i in range(width))
    return (
        f"FROM read_csv({literal(path_pattern(path))}, auto_detect = false, header = {has_header},"
        f" delim = {literal(separator)}, quote = '\"', escape = '\"', columns = {{{columns}}},"
        f" compression = 'none', hive_partitioning = false, max_line_size = {MAX_LINE_BYTES})"
    )


def _count_if_plain(source: duckdb.DuckDBPyRelation, layout: Layout) -> tuple[int, bool] | None:
    """The number of rows and whether any is labelled as a total, or None if any row needs cleaning."""
    width = len(layout.header)
    empty = f"coalesce({', '.join(map(layout.file.cell, range(width)))}) IS NULL"
    named = [f"contains(c{i}, {literal(name)})" for i, name in filled(layout.header).items()]
    repeat = " AND ".join(named[:3]) or "false"
    checks = f"count(*), bool_or({labelled_sql(width)}), bool_or({empty} OR ({repeat}))"
    try:
        rows, any_label, untidy = only_row(source.aggregate(checks))
    except (duckdb.InvalidInputException, duckdb.ConversionException, duckdb.NotImplementedException):
        return None
    return None if untidy else (rows, any_label)


def _write_clean(layout: Layout, path: Path) -> int:
    rows = 0
    with path.open("w", encoding="utf-8", newline="") as file:
        write = csv.writer(file, quoting=csv.QUOTE_ALL, lineterminator="\n").writerow
        for line, cells in layout.data():
            if write(cells) > MAX_LINE_BYTES / 4 and len('","'.join(cells).encode()) > MAX_LINE_BYTES:
                raise InputError(f"{layout.file.at(line)} is over the limit of {MAX_LINE_BYTES:,} bytes.")
            rows += 1
    return rows


def _last_row(path: Path, separator: str) -> Row:
    with path.open("rb") as file:
        file.seek(max(0, path.stat().st_size - _TAIL_BYTES))
        last = file.read().rstrip(b"\r\n").splitlines()[-1]
    return next(csv.reader([last.decode(errors="replace")], delimiter=separator))

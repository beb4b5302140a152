"""From rows of text to a checked query. A plain file is read in place, any other through a clean copy."""

from __future__ import annotations

import csv
import os
from pathlib import Path

from evenhand.errors import InputError
from evenhand.tables.engine import Workspace, literal, only_row, path_pattern
from evenhand.tables.layout import Layout, find_layout
from evenhand.tables.options import MAX_LINE_BYTES, ReadOptions
from evenhand.tables.records import Records
from evenhand.tables.scan import Scan, trimmed
from evenhand.tables.totals import labelled_sql, refuse_totals

_TAIL_BYTES = 200_000


def scan_text(records: Records, space: Workspace, options: ReadOptions) -> Scan:
    """Check every row once, so that no later query can meet a surprise."""
    layout = find_layout(records, options)
    path, separator, counts = records.direct, records.separator or ",", None
    if path and (layout.header_line or layout.first_line) == 1:
        query = _query(path, separator, len(layout.header), bool(layout.header_line))
        counts = _count_if_plain(space, query, layout)
    if not (path and counts):
        path, separator = space.folder / "clean.csv", ","
        query = _query(path, separator, len(layout.header), has_header=False)
        counts = _write_clean(layout, path), None
    rows, labelled = counts
    if rows:
        refuse_totals(layout, space.connection.sql(query), rows, labelled, _last_row(path, separator))

    def locate(position: int, text: str) -> str:
        lines = (line for line, cells in layout.data() if cells[position].strip() == text.strip())
        return next(map(records.at, lines), records.name)

    return Scan(
        query,
        layout.header,
        rows,
        locate,
        notes=records.notes,
        separator=records.separator,
        needs_bom=records.needs_bom,
        true_numbers=records.true_numbers,
        with_errors=records.with_errors,
    )


def _query(path: Path, separator: str, width: int, has_header: bool) -> str:
    """Nothing is left to DuckDB's sniffer, which can drop rows and change values without a word."""
    columns = ", ".join(f"'c{i}': 'VARCHAR'" for i in range(width))
    return (
        f"FROM read_csv({literal(path_pattern(path))}, auto_detect = false, header = {has_header},"
        f" delim = {literal(separator)}, quote = '\"', escape = '\"', columns = {{{columns}}},"
        f" compression = 'none', hive_partitioning = false, max_line_size = {MAX_LINE_BYTES})"
    )


def _count_if_plain(space: Workspace, query: str, layout: Layout) -> tuple[int, int | None] | None:
    """The number of rows and of rows labelled as totals, or None if any row needs cleaning."""
    import duckdb

    cells = [f"c{i}" for i in range(len(layout.header))]
    empty = f"coalesce({', '.join(map(trimmed, cells))}) IS NULL"
    named = [(cell, name.strip()) for cell, name in zip(cells, layout.header, strict=True) if name.strip()]
    repeat = " AND ".join(f"contains({cell}, {literal(name)})" for cell, name in named[:3]) or "false"
    checks = f"count(*), count_if({labelled_sql(len(cells))}), bool_or({empty} OR ({repeat}))"
    try:
        rows, labelled, untidy = only_row(space.connection.sql(query).aggregate(checks))
    except (duckdb.InvalidInputException, duckdb.ConversionException, duckdb.NotImplementedException):
        return None
    return None if untidy else (rows, labelled or 0)


def _write_clean(layout: Layout, path: Path) -> int:
    rows = 0
    with path.open("w", encoding="utf-8", newline="") as file:
        write = csv.writer(file, quoting=csv.QUOTE_ALL, lineterminator="\n").writerow
        for line, cells in layout.data():
            if write(cells) > MAX_LINE_BYTES / 4 and len('","'.join(cells).encode()) > MAX_LINE_BYTES:
                raise InputError(f"{layout.records.at(line)} is over the limit of {MAX_LINE_BYTES:,} bytes.")
            rows += 1
    return rows


def _last_row(path: Path, separator: str) -> list[str]:
    with path.open("rb") as file:
        file.seek(max(0, os.path.getsize(path) - _TAIL_BYTES))
        last = file.read().rstrip(b"\r\n").splitlines()[-1]
    return next(csv.reader([last.decode(errors="replace")], delimiter=separator))

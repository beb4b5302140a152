"""Parquet files, and folders of them."""

from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from typing import BinaryIO

import pyarrow as pa
import pyarrow.parquet as pq

from evenhand.errors import InputError
from evenhand.tables.engine import Workspace, literal, literals, only_row, path_pattern
from evenhand.tables.names import unused_name
from evenhand.tables.options import require_few_columns
from evenhand.tables.scan import PARQUET_MAGIC, File, Scan


def scan_parquet(name: str, path: Path, space: Workspace) -> Scan:
    """Only the footers are read here."""
    files = _parts(name, path) if path.is_dir() else [path]
    try:
        with files[0].open("rb") as first:
            stored = pq.read_schema(first).names
    except pa.ArrowException:
        raise InputError(f"{name} is a damaged or unfinished Parquet file.") from None
    require_few_columns(name, len(stored))
    partitioned = "=" in str(files[0].relative_to(path).parent)
    # Without union_by_name, later files are cast to the first one's types: 0.6 would become 1.
    # Without can_have_nan, DuckDB trusts statistics that leave NaN out, and takes it for a number.
    call = (
        f"read_parquet({literals(map(path_pattern, files))},"
        f" union_by_name = {len(files) > 1}, hive_partitioning = {partitioned}, can_have_nan = true)"
    )
    relation = space.connection.sql(f"FROM {call}")
    names = stored + relation.columns[len(stored) :]  # DuckDB renames repeated names
    outside = {part.partition("=")[0] for part in path.absolute().parts if "=" in part} - set(stored)
    header: list[str] = []
    cells = []
    for i, (column, kind) in enumerate(zip(names, relation.types, strict=True)):
        if column not in outside and not column.startswith("__index_level_"):
            is_key = partitioned and i >= len(stored) and kind.id == "varchar"
            cell = f"nullif(p{i}, '__HIVE_DEFAULT_PARTITION__')" if is_key else f"p{i}"
            cells.append(f"{cell} AS c{len(header)}")
            header.append(column)
    aliases = ", ".join(f"p{i}" for i in range(len(names)))
    query = f"SELECT {', '.join(cells)} FROM {call} AS file({aliases})"

    def locate(position: int, text: str) -> int:
        numbered = space.connection.sql(query).select(f"row_number() OVER () AS n, trim(c{position}) AS cell")
        return only_row(numbered.filter(f"cell = {literal(text)}").limit(1))[0]

    return Scan(File(name), query, header, only_row(relation.aggregate("count(*)"))[0], locate)


def _parts(name: str, folder: Path) -> list[Path]:
    """The data files, leaving out what Spark and Hive hide behind "_" or "."."""
    if (folder / "_delta_log").exists() or any(folder.glob("metadata/*.metadata.json")):
        raise InputError(f"{name} is a Delta or Iceberg table, whose files include deleted rows. Export it.")
    parts = []
    for file in sorted(folder.rglob("*"), key=lambda file: (file.parent, len(file.name), file.name)):
        hidden = any(part[0] in "_." and "=" not in part for part in file.relative_to(folder).parts)
        if file.is_file() and not hidden:
            with file.open("rb") as stream:
                if stream.read(4) == PARQUET_MAGIC or file.suffix.lower() == ".parquet":
                    parts.append(file)
    if not parts:
        raise InputError(f"{name} is a folder with no Parquet files in it.")
    return parts


def write_parquet(batches: Iterator[pa.Table], file: BinaryIO) -> None:
    first = next(batches)
    names: list[str] = []  # Parquet readers refuse repeated names
    for name in first.column_names:
        names.append(unused_name(name, names))
    with pq.ParquetWriter(file, first.rename_columns(names).schema) as writer:
        for batch in chain([first], batches):
            writer.write_table(batch.rename_columns(names).cast(writer.schema))

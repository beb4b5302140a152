"""Parquet files, and folders of them."""

from __future__ import annotations

from pathlib import Path

from evenhand.errors import InputError
from evenhand.tables.engine import Workspace, literals, only_row, path_pattern
from evenhand.tables.options import require_few_columns
from evenhand.tables.scan import Scan

MAGIC = b"PAR1"


def scan_parquet(name: str, path: Path, space: Workspace) -> Scan:
    """Only the footers are read here."""
    import pyarrow as pa
    import pyarrow.parquet as pq

    files = _parts(name, path) if path.is_dir() else [path]
    try:
        with files[0].open("rb") as first:
            stored = pq.read_schema(first).names
    except pa.ArrowException:
        raise InputError(f"{name} is a damaged or unfinished Parquet file.") from None
    require_few_columns(name, len(stored))
    partitioned = "=" in str(files[0].parent.relative_to(path)) if path.is_dir() else False
    # Without union_by_name, later files are cast to the first one's types: 0.6 would become 1.
    # Without can_have_nan, DuckDB trusts statistics that leave NaN out, and takes it for a number.
    call = (
        f"read_parquet({literals(map(path_pattern, files))},"
        f" union_by_name = {len(files) > 1}, hive_partitioning = {partitioned}, can_have_nan = true)"
    )
    relation = space.connection.sql(f"FROM {call}")
    names = stored + relation.columns[len(stored) :]  # DuckDB renames repeated names
    outside = {part.partition("=")[0] for part in path.absolute().parts if "=" in part} - set(stored)
    kept = [i for i, n in enumerate(names) if n not in outside and not n.startswith("__index_level_")]
    aliases = ", ".join(f"p{i}" for i in range(len(names)))
    types = relation.types
    blanked = {i for i in kept if partitioned and i >= len(stored) and types[i].id == "varchar"}
    values = (f"nullif(p{i}, '__HIVE_DEFAULT_PARTITION__')" if i in blanked else f"p{i}" for i in kept)
    cells = ", ".join(f"{value} AS c{position}" for position, value in enumerate(values))
    query = f"SELECT {cells} FROM {call} AS file({aliases})"
    (rows,) = only_row(space.connection.sql(query).aggregate("count(*)"))

    def locate(position: int, text: str) -> str:
        import pyarrow.compute as pc

        passed = 0
        for batch in space.stream(f"SELECT trim(c{position}) FROM ({query})"):
            if (index := pc.index(batch[0], text).as_py()) >= 0:
                return f"{name}, row {passed + index + 1}"
            passed += len(batch)
        return name

    return Scan(query, [names[i] for i in kept], rows, locate, is_text=False)


def _parts(name: str, folder: Path) -> list[Path]:
    """The data files, leaving out what Spark and Hive hide behind "_" or "."."""
    if (folder / "_delta_log").exists() or any(folder.glob("metadata/*.metadata.json")):
        raise InputError(f"{name} is a Delta or Iceberg table, whose files include deleted rows. Export it.")
    parts = []
    for file in sorted(folder.rglob("*"), key=lambda file: (file.parent, len(file.name), file.name)):
        hidden = any(part[0] in "_." and "=" not in part for part in file.relative_to(folder).parts)
        if file.is_file() and not hidden:
            with file.open("rb") as stream:
                if stream.read(4) == MAGIC or file.suffix.lower() == ".parquet":
                    parts.append(file)
    if not parts:
        raise InputError(f"{name} is a folder with no Parquet files in it.")
    return parts

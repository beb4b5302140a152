"""Outputs that appear whole or not at all, and never in place of an input."""

import os
import secrets
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from evenhand.errors import InputError
from evenhand.tables.engine import attempt
from evenhand.tables.table import Table

Place = str | os.PathLike[str]
Inputs = Iterable[Place | Table | None]


def check_output(path: Place, inputs: Inputs = ()) -> None:
    """Refuse, before any work is done, a path that cannot or must not be written."""
    if os.fspath(path) == "-":
        return
    target = _resolved(path)
    if os.path.isdir(target) or os.fspath(path).endswith(("/", os.sep)):
        raise InputError(f"Cannot write {path}: it is a folder. Give a file name.")
    if not os.path.isdir(target.parent):
        raise InputError(f"Cannot write {path}: there is no folder {target.parent}.")
    if os.path.exists(target) and not os.path.isfile(target):
        raise InputError(f"Cannot write {path}: it is not an ordinary file.")
    if not all(os.access(place, os.W_OK) for place in (target, target.parent) if os.path.exists(place)):
        raise InputError(f"Cannot write {path}: permission denied.")
    for source in inputs:
        place = source.path if isinstance(source, Table) else source
        if place is None or not os.path.exists(origin := _resolved(place)):
            continue
        if os.path.exists(target) and target.samefile(origin):
            raise InputError(f"Cannot write {path}: it is also an input. Choose another name.")
        if any(map(origin.samefile, target.parents)):
            raise InputError(f"Cannot write {path}: it is inside the input folder {place}.")


@contextmanager
def atomic_output(path: Place, inputs: Inputs = ()) -> Iterator[Path]:
    """Yield a temporary path with the same ending, which replaces ``path`` if the block succeeds."""
    if os.fspath(path) == "-":
        raise InputError("This output cannot go to standard output. Give a file name.")
    check_output(path, inputs)
    target = _resolved(path)
    temporary = target.with_name(f".evenhand-{secrets.token_hex(6)}{Path(path).suffix[:16]}")
    with attempt(f"write {path}"):
        try:
            temporary.touch()
            if target.exists():
                shutil.copymode(target, temporary)
            yield temporary
            with temporary.open("rb+") as file:
                os.fsync(file.fileno())  # some disks say that they are full only now
            temporary.replace(target)
        finally:
            temporary.unlink(missing_ok=True)


def _resolved(path: Place) -> Path:
    return Path(os.path.realpath(os.path.expanduser(path)))

"""What every result can do: turn into plain data, and show itself."""

from __future__ import annotations

import copy
import importlib
import math
import os
from types import ModuleType
from typing import Any, ClassVar


def jsonable(value: Any) -> Any:
    """Nested data as JSON holds it, with None for every undefined number."""
    if isinstance(value, dict):
        return {name: jsonable(item) for name, item in value.items()}
    if isinstance(value, list | tuple):
        return [jsonable(item) for item in value]
    if hasattr(value, "tolist"):
        return jsonable(value.tolist())
    return None if isinstance(value, float) and not math.isfinite(value) else value


def reporter() -> ModuleType:
    """The report package, loaded on first use.

    This is the only place where a lower layer reaches a higher one. It lets a result offer
    ``to_html()`` while knowing nothing of pages or plots.
    """
    return importlib.import_module("evenhand.report")


class Result:
    """A finished piece of work. It holds plain data, and the report package lays that out by ``kind``."""

    kind: ClassVar[str]

    def __init__(self, data: dict[str, Any]) -> None:
        self.data = data

    def to_dict(self) -> dict[str, Any]:
        """The result as the command's ``--json`` prints it. Undefined values are None."""
        return copy.deepcopy(self.data)

    def to_html(self, path: str | os.PathLike[str] | None = None) -> str:
        """A self-contained page, also written to ``path`` if one is given."""
        return reporter().to_html(self, path)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write a report. The ending of ``path`` picks the format: .html, .xlsx or .md."""
        reporter().save(self, path)

    def plot(self, name: str | None = None) -> Any:
        """One of the report's plots as a matplotlib ``Figure``; by default the main one."""
        return reporter().plot(self, name)

    def __repr__(self) -> str:
        return reporter().to_text(self)

    def _repr_html_(self) -> str:
        return reporter().to_notebook(self)

"""Results as terminal text, pages, workbooks, Markdown and plots.

A layout turns a result into a ``Document`` once, and each format renders that. Renderers are
imported on use, so that printing an audit never waits for matplotlib, Jinja or openpyxl.
"""

from __future__ import annotations

import importlib
from collections.abc import Mapping
from pathlib import Path
from types import ModuleType
from typing import TYPE_CHECKING, Any

from evenhand.errors import InputError
from evenhand.report.document import Plot
from evenhand.report.layouts import lay_out
from evenhand.results import Result
from evenhand.tables.output import Place, atomic_output

if TYPE_CHECKING:
    from matplotlib.figure import Figure

__all__ = ["check_report", "plot", "plot_method", "save", "show", "to_html", "to_notebook", "to_text"]

_WRITERS = {".html": "page", ".htm": "page", ".xlsx": "workbook", ".md": "markdown"}


def _module(name: str) -> ModuleType:
    return importlib.import_module(f"{__name__}.{name}")


def to_text(result: Result) -> str:
    """The terminal view as plain text, at most 100 columns wide."""
    return _module("terminal").render(lay_out(result))


def show(result: Result) -> None:
    """Print the terminal view to standard output, in colour only on a terminal."""
    _module("terminal").show(lay_out(result))


def to_html(result: Result, path: Place | None = None) -> str:
    """A self-contained page, also written to ``path`` if one is given."""
    page = _module("page").render(lay_out(result))
    if path is not None:
        with atomic_output(path, result.inputs) as temporary:
            temporary.write_text(page, encoding="utf-8")
    return page


def to_notebook(result: Result) -> str:
    """The page inside a sandboxed frame, which keeps its styles and script out of the notebook."""
    return _module("page").framed(lay_out(result))


def check_report(path: Place) -> None:
    """Refuse, before any work is done, a file name whose ending is no report format."""
    if Path(path).suffix.lower() not in _WRITERS:
        raise InputError(f"Cannot write the report {path}: its name must end in .html, .xlsx or .md.")


def save(result: Result, path: Place) -> None:
    """Write a report in the format that the ending of ``path`` names, and never over an input."""
    check_report(path)
    with atomic_output(path, result.inputs) as temporary:
        _module(_WRITERS[Path(path).suffix.lower()]).write(lay_out(result), temporary)


def plot(result: Result, name: str | None = None) -> Figure:
    """One of the report's plots; by default the main one."""
    return _module("figures").figure(lay_out(result).blocks(Plot), name)


def plot_method(details: Mapping[str, Any], name: str | None = None) -> Figure:
    """One of the plots of a fitted method's ``details()``; by default the main one."""
    return _module("figures").figure(_module("layouts.details").blocks(details), name)

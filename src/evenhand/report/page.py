"""A document as one self-contained HTML page."""

from functools import cache
from pathlib import Path
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined, Template
from markupsafe import Markup, escape

from evenhand.report import svg
from evenhand.report.columns import visible
from evenhand.report.document import MOST_PAGE_ROWS, Document, Slider

_SIGNS = {"passes": "✓", "fails": "✕", "inconclusive": "?"}


def render(document: Document, contents: bool = True) -> str:
    return _template().render(document=document, contents=contents)


def write(document: Document, path: Path) -> None:
    path.write_text(render(document), encoding="utf-8")


def framed(document: Document) -> str:
    """It has no list of contents, whose links would load the notebook's own address into the frame."""
    look = "width:100%;height:720px;border:1px solid #c5ccd5;resize:vertical"
    title = escape(visible(document.title))
    page = escape(render(document, contents=False))
    return f'<iframe title="{title}" sandbox="allow-scripts" style="{look}" srcdoc="{page}"></iframe>'


@cache
def _template() -> Template:
    environment = Environment(
        loader=PackageLoader("evenhand.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    environment.filters.update(
        visible=visible,
        kind=lambda block: type(block).__name__,
        svg=lambda plot, prefix: Markup(svg.render(plot, prefix)),
        steps=_steps,
    )
    return environment.get_template("page.html", globals={"signs": _SIGNS, "most_rows": MOST_PAGE_ROWS})


def _steps(slider: Slider) -> list[Any]:
    """Every step's cells, already written, so that the script has nothing to work out."""
    return [
        (visible(label), [[column.cell(record)[:2] for column in slider.columns[1:]] for record in rows()])
        for label, rows in slider.steps
    ]

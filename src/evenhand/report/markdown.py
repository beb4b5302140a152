"""A document as Markdown, with every table whole and no plots."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from evenhand.report.columns import visible
from evenhand.report.document import Document, Grid, Text

#: Marks that format or link anywhere, and those that start a list at the start of a line.
_MARKS = re.compile(r"[\\`*\[\]<>|~&#$@]|(?<![^\W_])_|_(?![^\W_])|:(?=//)|(?<=www)\.|^[-+=](?!\d)")


def write(document: Document, path: Path) -> None:
    path.write_text("\n\n".join(filter(None, _paragraphs(document))) + "\n", encoding="utf-8")


def _plain(text: object) -> str:
    escaped = _MARKS.sub(r"\\\g<0>", visible(text).strip())
    return re.sub(r"^\d+(?=[.)] )", r"\g<0>\\", escaped)  # or "1. " would start a list


def _paragraphs(document: Document) -> Iterator[str]:
    yield f"# {_plain(document.title)}"
    yield _plain(document.favourable)
    yield f"**{_plain(document.finding)}**"
    yield _terms(document.facts.items())
    yield from (f"Note: {_plain(note)}" for note in document.notes)
    for section in document.sections:
        blocks = [block for block in section.blocks if isinstance(block, Text | Grid)]
        yield f"## {_plain(section.title)}" if blocks else ""
        for block in blocks:
            yield from _table(block) if isinstance(block, Grid) else [_plain(block.text)]
    closing = {
        "What the measures mean": _terms(document.meanings()),
        "Method": "\n\n".join(map(_plain, document.method)),
        "Provenance": _terms(document.provenance.items()),
    }
    yield from (f"## {title}\n\n{body}" for title, body in closing.items() if body)


def _terms(pairs: Iterable[tuple[str, str]]) -> str:
    return "\n".join(f"- **{_plain(name)}:** {_plain(text)}" for name, text in pairs)


def _table(table: Grid) -> Iterator[str]:
    yield f"### {_plain(table.title)}"
    head = [[_plain(c.header) for c in table.columns], ["--:" if c.numeric else ":--" for c in table.columns]]
    for heading, records in table.parts():
        yield heading and f"#### {_plain(heading)}"
        rows = [[_plain(column.cell(record)) for column in table.columns] for record in records]
        yield "\n".join(f"| {' | '.join(row)} |" for row in head + rows)
    yield _plain(table.note)

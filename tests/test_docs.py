"""The manual's examples run, its links lead somewhere, and it names the whole API."""

import re
import shlex
from pathlib import Path

import pytest

import evenhand as eh

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
EXAMPLE = re.compile(r"^```(python|sh)\n(.*?)^```", re.DOTALL | re.MULTILINE)
pytestmark = pytest.mark.filterwarnings("ignore::evenhand.EvenhandWarning")


@pytest.mark.parametrize(
    "page", [p for p in PAGES if EXAMPLE.search(p.read_text("utf-8"))], ids=lambda p: p.name
)
def test_the_examples_run(page, evenhand):
    names = {}
    for language, code in EXAMPLE.findall(page.read_text("utf-8")):
        if language == "python":
            exec(code, names)
            continue
        for line in code.replace("\\\n", " ").splitlines():
            program, *words = shlex.split(line, comments=True)
            run = evenhand(*words)
            assert (program, run.status) == ("evenhand", 0), run.err


def test_links_lead_to_files():
    links = [
        (page, link) for page in PAGES for link in re.findall(r"\]\(([^):#]+)[#)]", page.read_text("utf-8"))
    ]
    assert links and [link for page, link in links if not (page.parent / link).exists()] == []


def test_every_public_name_is_documented():
    text = "".join((ROOT / "docs" / page).read_text("utf-8") for page in ("api.md", "methods.md"))
    assert [name for name in eh.__all__ if f"`{name}`" not in text] == []
    assert all(getattr(eh, name) is not None for name in eh.__all__)

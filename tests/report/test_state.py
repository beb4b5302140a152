"""Rendering neither changes nor depends on what the whole process shares."""

import io
import re
import sys
import warnings
from concurrent.futures import ThreadPoolExecutor

import matplotlib
import matplotlib.style
import pytest


def test_pages_from_several_threads_equal_the_page_from_one(full, awkward):
    results = [full, awkward]
    alone = [result.to_html() for result in results]
    with ThreadPoolExecutor(3) as pool:
        together = list(pool.map(lambda result: result.to_html(), results * 3))
    assert [page == alone[turn % 2] for turn, page in enumerate(together)] == [True] * 6


@pytest.mark.parametrize("name", ["awkward", "fitted", "compared"])
def test_settings_and_warning_filters_are_the_same_at_every_moment(name, request):
    """They are looked at on each call of a function, so no other thread could see them differ."""
    result = request.getfixturevalue(name)
    result.to_html()  # importing a library may add a filter
    changed = set()

    def look(frame, event, argument):
        writes = frame.f_code.co_name in ("_set", "_update_raw", "__setitem__")
        if writes and frame.f_locals.get("self") is matplotlib.rcParams:
            changed.add("rcParams")
        if warnings.filters is not filters or len(filters) != count:
            changed.add("filters")

    with warnings.catch_warnings():
        warnings.simplefilter("error")
        settings = dict(dict.items(matplotlib.rcParams))
        filters = warnings.filters
        count = len(filters)
        sys.setprofile(look)
        try:
            result.to_html()
            result.plot()
        finally:
            sys.setprofile(None)
    assert not changed
    assert dict(dict.items(matplotlib.rcParams)) == settings


OWN = {
    "text.usetex": True,
    "svg.fonttype": "path",
    "svg.hashsalt": "x",
    "savefig.bbox": "tight",
    "font.size": 20,
}


@pytest.mark.parametrize(
    "style", ["ggplot", "dark_background", "fivethirtyeight", "seaborn-v0_8", OWN], ids=str
)
def test_a_callers_style_does_not_change_the_page(style, full, compared):
    expected = [result.to_html() for result in (full, compared)]
    with matplotlib.style.context(style):
        same = [result.to_html() == page for result, page in zip((full, compared), expected, strict=True)]
    assert same == [True, True]


def test_every_id_is_used_once_and_every_reference_finds_one(full):
    page = full.to_html()
    ids = re.findall(r' id="([^"]+)"', page)
    references = set(re.findall(r'(?:href="|url\()#([\w-]+)', page))
    assert len(ids) == len(set(ids))
    assert {name for name in references if name.startswith("plot")}
    assert references <= set(ids)


def test_a_figure_keeps_its_look_when_it_is_saved_later(hires):
    figure = hires.plot()
    figure.savefig(io.BytesIO(), format="png", dpi=30)
    assert {(label.get_size(), label.get_color()) for label in figure.axes[0].get_xticklabels()} == {
        (9, "#5b6675")
    }

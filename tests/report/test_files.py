import dataclasses
import html
import io
import re

import openpyxl
import pandas as pd
import pytest
from markdown_it import MarkdownIt
from matplotlib._pylab_helpers import Gcf

import evenhand as eh
from evenhand.report.columns import visible
from evenhand.results import Result


def saved(result, path):
    result.save(path)
    return path


def test_the_page_starts_with_the_finding_and_holds_no_person_or_address(full):
    page = full.to_html()
    assert (
        page.index("points is 60 or over")
        < page.index(full.finding)
        < page.index("<svg")
        < page.index("<table")
    )
    assert "person-" not in page
    assert not re.search(r"https?:|\b(fair|compliant|complies)\b", page)
    assert "laid out for New York City" in page
    assert full.provenance.fingerprint in page


def test_the_same_result_gives_the_same_page(hires, tmp_path):
    assert hires.to_html(tmp_path / "a.html") == saved(hires, tmp_path / "b.HTML").read_text("utf-8")


def test_a_notebook_gets_one_sandboxed_frame(hires):
    frame = re.fullmatch(
        r'<iframe [^<>]*sandbox="allow-scripts"[^<>]* srcdoc="([^"<>]*)"></iframe>', hires._repr_html_()
    )
    assert html.unescape(frame[1]) == re.sub(r"<nav.*</nav>\n", "", hires.to_html(), flags=re.DOTALL)


def test_the_workbook_stores_figures_as_numbers(hires, tmp_path):
    book = openpyxl.load_workbook(saved(hires, tmp_path / "a.xlsx"))
    assert ("Finding", hires.finding) in book["Summary"].values
    _, header, women, *_ = book["Selection rates"].values
    women = dict(zip(header, women, strict=True))
    assert [women[name] for name in ("Group", "People", "Selection rate", "Impact ratio")] == [
        "F",
        100,
        0.3,
        0.5,
    ]
    assert women["Selection rate, low"] == pytest.approx(0.2189, abs=1e-4)


def test_no_workbook_cell_is_a_formula(awkward, awkward_names, tmp_path):
    book = openpyxl.load_workbook(saved(awkward, tmp_path / "a.xlsx"))
    cells = [cell for sheet in book for row in sheet for cell in row]
    assert {cell.data_type for cell in cells} == {"s", "n"}
    assert set(map(visible, awkward_names)) <= {cell.value for cell in cells}


def test_markdown_shows_names_as_typed(awkward, awkward_names, tmp_path):
    page = MarkdownIt().enable("table").render(saved(awkward, tmp_path / "a.md").read_text("utf-8"))
    allowed = {"h1", "h2", "h3", "h4", "p", "strong", "ul", "li", "table", "thead", "tbody", "tr", "th", "td"}
    assert set(re.findall(r"<(\w+)", page)) <= allowed
    assert set(map(visible, awkward_names)) <= set(
        map(html.unescape, re.findall(r"<td[^>]*>(.*)</td>", page))
    )


def test_an_undefined_rate_comes_with_its_reason(tmp_path):
    frame = pd.DataFrame({"g": list("aabb"), "d": [1, 0, 0, 0], "y": [1, 0, 1, 0]})
    text = saved(eh.audit(frame, "g", "d=1", label="y=1"), tmp_path / "a.md").read_text("utf-8")
    assert re.search(
        r"\| b \| Positive predictive value.* \| the group has no labelled favourable decisions", text
    )


@pytest.mark.parametrize(
    ("change", "settings"),
    [
        ({"race": "White"}, {}),
        ({"good": lambda frame: frame["good"].where(frame["race"] != "Asian")}, {"weight": "weight"}),
        (
            {"points": lambda frame: frame["points"].where(frame["race"] != "Asian")},
            {"reference": {"race": "Black"}},
        ),
        ({"weight": lambda frame: 1 * (frame["race"] != "Asian")}, {"weight": "weight", "strata": "job"}),
    ],
    ids=["one group", "a group without labels", "a group without scores", "a group without weight"],
)
def test_degenerate_audits_never_show_a_missing_value_as_one(people, change, settings, tmp_path):
    result = eh.audit(
        people.assign(**change), "race", "risk<40", label="good=1", score="points:high", **settings
    )
    text = repr(result) + result.to_html() + saved(result, tmp_path / "a.md").read_text("utf-8")
    assert not re.search(r"\b(nan|None)\b", text)


def test_an_unknown_ending_is_refused(hires, tmp_path):
    with pytest.raises(eh.InputError, match=r"\.html, \.xlsx or \.md"):
        hires.save(tmp_path / "a.pdf")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("write", ["save", "to_html"])
def test_a_report_never_replaces_the_file_that_was_audited(people, write, tmp_path):
    source = tmp_path / "in.xlsx"
    people.to_excel(source, index=False)
    before = source.read_bytes()
    result = eh.audit(source, "sex", "good=1")
    with pytest.raises(eh.InputError, match="also an input"):
        getattr(result, write)(source)
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [before]


def test_a_layout_goes_by_type_so_a_subclass_has_its_parents(hires):
    class Reviewed(type(hires)):
        pass

    class Unheard(Result):
        pass

    fields = {field.name: getattr(hires, field.name) for field in dataclasses.fields(hires)}
    assert repr(Reviewed(**fields)) == repr(hires)
    with pytest.raises(TypeError, match="no layout for the result Unheard"):
        Unheard(finding="").to_html()


def test_the_main_plot_draws_the_rates_and_the_target_without_pyplot(hires):
    figure = hires.plot()
    drawn = {line.get_label(): list(line.get_xdata()) for line in figure.axes[0].lines}
    assert drawn["passes"] == [0.6]
    assert 0.3 in drawn["fails"]
    assert drawn["target"] == pytest.approx([0.48, 0.48])
    assert figure._repr_png_().startswith(b"\x89PNG")
    assert not Gcf.get_all_fig_managers()
    with pytest.raises(eh.InputError, match="Did you mean 'rates'"):
        hires.plot("rate")


@pytest.mark.filterwarnings("ignore:Glyph")
@pytest.mark.parametrize("name", ["rates", "heatmap", "calibration"])
def test_plots_do_not_read_names_as_formulas(awkward, name):
    figure = awkward.plot(name)
    figure.savefig(io.BytesIO(), format="png", dpi=30)  # parsing would raise on the unclosed \frac
    assert any("\\frac" in text.get_text() for text in figure.findobj(lambda part: hasattr(part, "get_text")))

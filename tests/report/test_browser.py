"""Every kind of report in real Chromium."""

import re
import shutil

import pytest

import evenhand as eh
from evenhand.report.columns import visible

FLAGS = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]


@pytest.fixture(scope="module")
def browser():
    path = shutil.which("chromium") or shutil.which("chromium-browser")
    if not path:
        pytest.skip("chromium is not on PATH")
    with pytest.importorskip("playwright.sync_api").sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=FLAGS)


@pytest.fixture
def visit(browser, tmp_path):
    """Open a result's page. The test fails if the page logs anything, opens a dialog or makes a request."""
    page, path, events = browser.new_page(), tmp_path / "report.html", []
    for event in ("console", "pageerror"):
        page.on(event, lambda what: events.append(str(what)))
    page.on("dialog", lambda dialog: (events.append(dialog.message), dialog.dismiss()))
    page.on("request", lambda request: events.append(request.url))

    def open_page(result):
        result.save(path)
        page.goto(path.as_uri())
        return page

    yield open_page
    page.close()
    assert events == [path.as_uri()]


@pytest.mark.parametrize("name", ["full", "awkward", "fitted", "compared", "examined"])
def test_each_report_opens_cleanly_and_fits_a_phone_and_a_desk(visit, name, request):
    page = visit(request.getfixturevalue(name))
    assert page.locator(".finding p").inner_text()
    assert page.locator("table").count()
    page.evaluate("dispatchEvent(new Event('beforeprint'))")
    assert not page.locator("details:not([open])").count()
    for width in (390, 1280):
        page.set_viewport_size({"width": width, "height": 800})
        assert page.evaluate("document.documentElement.scrollWidth") <= width


def test_names_stay_text_in_tables_and_plots(visit, awkward, awkward_names):
    page = visit(awkward)
    assert set(map(visible, awkward_names)) <= set(page.locator("th[scope=row]").all_text_contents())
    assert "$\\frac{ and $" in page.locator("svg text").all_text_contents()
    assert not page.locator("img, b").count()


@pytest.mark.parametrize(("score", "weight"), [("points:high", None), ("risk:low", "weight")])
def test_the_slider_shows_what_an_audit_at_that_cut_off_finds(visit, people, score, weight):
    def audit(decision, **more):
        return eh.audit(people, ["race", "sex"], decision, weight=weight, **more)

    page, rules = visit(audit("good=1", score=score)), set()
    for position, slider in enumerate(page.locator(".slider").all()):
        for step in (3 + position, 20, 36):
            slider.locator("input").fill(str(step))
            rules.add(rule := slider.locator("output").inner_text())
            rows = slider.locator("tbody tr").all_inner_texts()
            for row, group in zip(rows, audit(rule).tables[position].groups, strict=True):
                name, *cells = row.split("\t")
                n, selected, rate, ratio = (float(re.match(r"[\d.]+", cell)[0]) for cell in cells)
                assert name == ", ".join(group["group"].values())
                assert (n, selected) == (group["n"], group["selected"])
                assert rate == pytest.approx(100 * group["selection_rate"], abs=0.0501)
                assert ratio == pytest.approx(group["impact_ratio"], abs=0.00501)
                assert ("under 0.8" in row) == group["below_four_fifths"]
    assert len(rules) == 5

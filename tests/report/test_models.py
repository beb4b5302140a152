"""The reports of fits and comparisons, and the methods' own plots."""

from dataclasses import replace

import pytest

import evenhand as eh
from evenhand.comparison.results import LeftOut
from evenhand.report.document import Grid
from evenhand.report.layouts import lay_out


def cells(result, title):
    """A table's rows by name, each as a dict from header to text."""
    table = next(table for table in lay_out(result).blocks(Grid) if table.title.startswith(title))
    rows = [
        [column.cell(record).text for column in table.columns] for _, part in table.parts() for record in part
    ]
    return {row[0]: dict(zip((column.header for column in table.columns), row, strict=True)) for row in rows}


def test_a_fit_puts_each_subgroup_of_the_baseline_beside_the_models(fitted):
    shown = cells(fitted, "Selection rates")
    for side in ("baseline", "model"):
        for group in fitted.holdout[side].audit.tables[-1].groups:
            row = shown[", ".join(group["group"].values())]
            assert row[f"{side.capitalize()} rate"] == f"{group['selected'] / group['n']:.1%}"
    assert list(cells(fitted, "The candidates")) == ["none", "coscfair", "parity"]


def test_a_fit_says_which_columns_were_left_out_and_why(fitted):
    result = replace(fitted, left_out=[LeftOut(column="person", reason="it names each row")])
    assert "person  it names each row" in repr(result)


def test_a_comparison_shows_spread_blindness_and_failures(compared):
    failure = replace(compared.methods[-1], method="lfr", error="MemoryError: too large", measures={})
    result = replace(compared, methods=[*compared.methods, failure])
    shown = cells(result, "Each method")
    assert (shown["reweighing"]["Blind"], shown["reject-option"]["Blind"]) == ("yes", "no")
    assert f"(±{100 * compared.table.loc['none', 'accuracy_sd']:.1f})" in repr(result)
    assert cells(result, "Methods that failed")["lfr"]["Why"] == "MemoryError: too large"


@pytest.mark.parametrize("name", ["fitted", "compared"])
def test_every_format_starts_with_the_favourable_outcome(name, request, tmp_path):
    result = request.getfixturevalue(name)
    lines = repr(result).splitlines()
    assert lines[0] == "Favourable outcome: the label is 1."
    assert max(map(len, lines)) <= 100
    for ending in ("md", "xlsx"):
        result.save(tmp_path / f"report.{ending}")
    assert lines[0] in (tmp_path / "report.md").read_text("utf-8")


def test_coscfair_plots_its_clusters_and_its_cells(task):
    model = eh.COSCFairClassifier("logistic", sensitive=task["sensitive"], random_state=0).fit(
        task["X"], task["y"]
    )
    chosen = next(line for line in model.plot().axes[0].lines if line.get_label() == "chosen")
    assert chosen.get_xdata()[0] == model.n_clusters_
    before, after = (sum(line.get_xdata()) for line in model.plot("cells").axes[0].lines)
    assert after > before >= len(task["y"])


def test_parity_plots_its_frontier(task):
    model = eh.ParityClassifier("logistic", sensitive=task["sensitive"]).fit(task["X"], task["y"])
    assert list(model.plot().axes[0].lines[0].get_ydata()) == list(model.frontier_["accuracy"])


def test_another_method_has_tables_and_no_plot(task):
    result = eh.fit(**task, method="reweighing", estimator="logistic")
    assert "Black, F" in cells(result, "Weights")
    with pytest.raises(eh.InputError, match="nothing to plot"):
        result.model.plot()

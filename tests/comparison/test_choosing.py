from types import SimpleNamespace

import numpy as np
import pytest
from pytest import approx
from samples import SENSITIVE, applicants
from sklearn import metrics

import evenhand as eh
from evenhand.comparison.choice import choose, contenders
from evenhand.comparison.task import Task
from evenhand.measures.rates import Tally

X, Y = applicants(4000)


def chosen(**methods):
    """Each method is (accuracy, first group's rate, second group's rate), on 5,000 people a group."""
    task = Task(SimpleNamespace(known=np.ones(2, dtype=bool)), [], None, eh.Goal(), None, None, None)
    tallies = {}
    for method, (accuracy, *rates) in methods.items():
        wrong = 1 - accuracy  # the kinds are tn, fp, fn, tp, and two without a label
        people = 5000 * np.array(
            [[(1 - r) * accuracy, r * wrong, (1 - r) * wrong, r * accuracy, 0, 0] for r in rates]
        )
        tallies[method] = Tally(people, people, people)
    return choose(list(contenders(task, tallies).values())).method


@pytest.mark.parametrize(
    ("others", "expected"),
    [
        ({"a": (0.80, 0.45, 0.5), "b": (0.82, 0.425, 0.5)}, "b"),
        ({"a": (0.80, 0.45, 0.5), "lucky": (0.82, 0.402, 0.5)}, "a"),
        ({"a": (0.80, 0.3, 0.5), "b": (0.70, 0.35, 0.5)}, "b"),
        ({"a": (0.80, 0.35, 0.5), "approves_all": (0.6, 0.99, 0.99)}, "a"),
    ],
)
def test_the_most_accurate_that_clearly_meets_the_target_or_else_the_closest(others, expected):
    assert chosen(none=(0.85, 0.24, 0.6), **others) == expected


def test_no_mitigation_wins_when_it_meets_the_target_and_trails_by_noise():
    assert chosen(none=(0.850, 0.45, 0.5), a=(0.851, 0.45, 0.5)) == "none"
    assert chosen(none=(0.850, 0.45, 0.5), a=(0.860, 0.45, 0.5)) == "a"


def test_fit_reports_the_very_model_it_returns_on_rows_it_never_saw(monkeypatch):
    trained, fit = set(), Task.fit
    monkeypatch.setattr(Task, "fit", lambda task, *a, **k: trained.update(task.X.index) or fit(task, *a, **k))
    result = eh.fit(X, Y, SENSITIVE, estimator="logistic")
    test, data = X.drop(index=list(trained)), result.to_dict()
    decisions, truth, figures = result.model.predict(test), Y[test.index], data["holdout"]["model"]
    rates = test.assign(decision=decisions).groupby(SENSITIVE)["decision"].mean()
    oracles = (metrics.accuracy_score, metrics.balanced_accuracy_score, metrics.f1_score)
    assert (len(test), data["method"], len(data["candidates"]), len(figures["pairs"])) == (
        1200,
        "parity",
        3,
        15,
    )
    assert [figures[name] for name in ("accuracy", "balanced_accuracy", "f1")] == approx(
        [f(truth, decisions) for f in oracles]
    )
    assert figures["worst_ratio"] == approx(rates.min() / rates.max())


def test_auto_does_not_mitigate_where_there_is_no_gap():
    shuffled = X.assign(sex=np.random.default_rng(0).permutation(X["sex"])).drop(columns="race")
    assert eh.fit(shuffled, Y, "sex", estimator="logistic").method == "none"


def test_one_methods_failure_stops_no_other(monkeypatch):
    monkeypatch.setattr(eh.MassagingClassifier, "_fit", lambda *_: 1 / 0)
    result = eh.compare(X, Y, SENSITIVE, methods=["massaging", "parity"], repeats=2, target=0.6, n_jobs=1)
    table = result.table
    assert table.index.tolist() == ["none", "none-with-attributes", "massaging", "parity"]
    assert "ZeroDivisionError" in table.loc["massaging", "error"]
    assert table["blind"].tolist() == [True, False, True, True]
    assert result.recommended == "parity" and table.loc["parity", "frontier"]


def test_compare_says_when_no_method_meets_the_target():
    result = eh.compare(X, Y, SENSITIVE, methods=["reweighing"], repeats=1, n_jobs=1)
    assert result.recommended is None and result.finding.startswith("No method")

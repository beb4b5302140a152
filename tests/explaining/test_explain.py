import json
import pickle

import lightgbm
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.special import expit, logit
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression

import evenhand as eh
from evenhand.explaining import explanation
from evenhand.methods.registry import METHODS, make_method


@pytest.fixture(scope="module")
def loans():
    rng, size = np.random.default_rng(0), 1_200
    X = pd.DataFrame({"sex": rng.choice(["F", "M"], size), "income": rng.normal(50, 10, size).round()})
    X["job"] = rng.choice(["clerk", "nurse", "none", None], size)
    X["debts"] = np.where(rng.random(size) < 0.1, np.nan, rng.integers(4, size=size))
    odds = (X.income - 50) / 5 - 2 * (X.job == "none") + (X.sex == "M")
    return X, np.where(rng.random(size) < expit(odds), "granted", "refused")


def fitted(loans, name="none", **more):
    return make_method(name, **{"sensitive": "sex", "favorable": "granted", **more}).fit(*loans)


@pytest.fixture(scope="module")
def logistic(loans):
    return fitted(loans, estimator="logistic")


@pytest.fixture(scope="module")
def coscfair(loans):
    return fitted(loans, "coscfair", estimator="logistic")


@pytest.mark.parametrize("learner", ["logistic", "boosting"])
def test_exact_contributions_add_up_to_the_log_odds_and_average_to_nothing(loans, learner):
    model = fitted(loans, estimator=learner)
    result = eh.explain(model, loans[0])
    base = [row["base"] for row in result.to_dict()["rows"]]
    assert np.allclose(result.contributions.sum(axis=1) + base, logit(model.predict_proba(loans[0])[:, 0]))
    assert np.allclose(result.contributions.mean(), 0, atol=0.05)
    assert list(result.contributions) == ["income", "job", "debts"]


def test_boosting_contributions_are_lightgbms_own(loans):
    model = fitted(loans)
    expected = lightgbm.Booster(model_str=model.predictor_.root.text).predict(
        model.encode(loans[0]).features, pred_contrib=True
    )
    assert np.allclose(eh.explain(model, loans[0]).contributions, expected[:, :-1], rtol=0, atol=1e-10)


class Linear:
    classes_ = np.array([0, 1])
    weights = np.array([0.08, -0.05, 0.02, 0, 0, 0])

    def predict_proba(self, frame):
        score = 0.5 + frame.to_numpy()[:, :6] @ self.weights
        return np.column_stack([1 - score, score])

    def predict(self, frame):
        return (self.predict_proba(frame)[:, 1] >= 0.5).astype(int)


@pytest.mark.parametrize("width", [6, 30])
def test_lime_recovers_the_terms_of_a_linear_model(width):
    X = pd.DataFrame(np.random.default_rng(0).normal(size=(2_000, width))).add_prefix("c")
    found = eh.explain(Linear(), X[:20], background=X).contributions.to_numpy()
    assert np.allclose(found[:, :6], ((X - X.mean()).to_numpy()[:20, :6] * Linear.weights), atol=0.006)
    assert np.allclose(found[:, 6:], 0, atol=0.006)


@settings(derandomize=True, max_examples=8, deadline=None)
@given(st.lists(st.integers(0, 39), min_size=1, max_size=6))
def test_reasons_are_the_same_in_any_batch(loans, coscfair, logistic, rows):
    X = loans[0][:40]
    for model in (coscfair, logistic):
        whole, part = (eh.explain(model, frame).contributions.to_numpy() for frame in (X, X.iloc[rows]))
        assert (whole[rows] == part).all()
        assert eh.main_reasons(model, X).iloc[rows].equals(eh.main_reasons(model, X.iloc[rows]))


@pytest.mark.filterwarnings("ignore::evenhand.EvenhandWarning")
@pytest.mark.parametrize("name", METHODS)
def test_every_method_gives_reasons_for_exactly_its_refusals(loans, name):
    model, X = fitted((loans[0][:400], loans[1][:400]), name, estimator="logistic"), loans[0][:12]
    assert ((eh.main_reasons(model, X).reason_1 != "") == (model.predict(X) == "refused")).all()
    assert ("sex" in eh.explain(model, X).contributions) is not model.blind


def test_reasons_name_the_users_values_worst_first(loans):
    X = pd.DataFrame({"income": [20, 53, 90], "job": "none"}, index=[7, 8, 9])
    known = loans[0].drop(columns="debts"), loans[1]
    logistic = fitted(known, estimator="logistic")
    for model in (logistic, fitted(known, estimator=LogisticRegression())):  # exact, then LIME
        reasons = eh.main_reasons(model, X, count=2)
        assert reasons.to_numpy().tolist() == [["income = 20", "job = none"], ["job = none", ""], ["", ""]]
        assert list(reasons.index) == [7, 8, 9]
    assert eh.main_reasons(logistic, X[2:]).shape == (1, 4)
    assert eh.main_reasons(logistic, X[:0]).shape == (0, 4)


def test_the_other_favourable_class_turns_the_signs(loans, logistic):
    usual, turned = (eh.explain(logistic, loans[0][:5], favorable=f).contributions for f in (None, "refused"))
    assert np.allclose(usual, -turned)


def test_a_method_over_a_fitted_model_is_explained(loans):
    X, y = loans[0][["sex", "income"]].assign(sex=lambda f: (f.sex == "M") * 1), loans[1]
    model = fitted((X, y), "reject-option", estimator=FrozenEstimator(LogisticRegression().fit(X, y)))
    assert eh.main_reasons(model, pd.DataFrame({"sex": [0], "income": [20]})).reason_1[0] == "income = 20"


def test_an_edit_and_the_nearest_other_decision(logistic):
    X = pd.DataFrame(
        {"sex": "F", "income": [30, 31, 90, 70, 70], "job": ["clerk"] * 4 + ["nurse"], "debts": 0}
    )
    result = eh.explain(logistic, X, row=1, changes={"Income": "70", "sex": "M"})
    data = json.loads(json.dumps(result.to_dict(), allow_nan=False))
    assert (data["rows"][0]["decision"], data["what_if"]["decision"]) == ("refused", "granted")
    assert data["what_if"]["score"] == logistic.predict_proba(X)[3, 0]
    assert (data["similar"]["row"], data["similar"]["differences"]) == (
        4,
        [{"column": "income", "from": 30, "to": 70}],
    )
    assert data["notes"] == ["The model does not read 'sex', so changing it has no effect."]
    assert "the decision becomes granted" in " ".join(repr(result).split())
    assert "<svg" in result.to_html()
    assert "<svg" in eh.explain(logistic, X).to_html()


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"row": 0}, "rows count from 1"),
        ({"changes": {"income": 1}}, "which row"),
        ({"row": 1, "changes": {"job": "clerc"}}, "Did you mean 'clerk'"),
        ({"row": 1, "changes": {"income": "lots"}}, "must hold numbers"),
        ({"row": 1, "changes": {"incom": 3}}, "no column"),
        ({"row": 1, "changes": "income>3"}, "changes={'hours': 40}"),
    ],
)
def test_bad_requests_are_refused(loans, logistic, settings, message):
    with pytest.raises(eh.InputError, match=message):
        eh.explain(logistic, loans[0], **settings)


def test_a_model_from_elsewhere_needs_a_background(loans):
    with pytest.raises(eh.InputError, match="background="):
        eh.explain(Linear(), loans[0])


def test_rows_are_frozen_records_that_agree_with_the_frames(loans, logistic):
    result = eh.explain(logistic, loans[0][:30])
    assert [row.row for row in result.rows[-2:]] == [29, 30]
    assert [row.decision for row in result.rows] == logistic.predict(loans[0][:30]).tolist()
    assert [list(row.reasons) for row in result.rows] == result.reasons
    before = result.to_dict()
    frame = result.contributions
    assert {factor.column: factor.contribution for factor in result.rows[4].factors} == frame.loc[5].to_dict()
    frame.iloc[:] = 0
    with pytest.raises(AttributeError):
        result.rows.scores = ()
    assert pickle.loads(pickle.dumps(result)).to_dict() == before


def test_many_rows_are_explained_and_printed_without_a_record_for_each_value(loans, logistic, monkeypatch):
    monkeypatch.setattr(explanation, "Contribution", None)
    result = eh.explain(logistic, loans[0])
    refused = (logistic.predict(loans[0]) == "refused").sum()
    assert f"{refused} of 1,200 decisions are unfavourable" in repr(result)
    assert result.contributions.shape == (1_200, 3)


def test_a_model_from_elsewhere_is_explained_from_a_file(tmp_path):
    X = pd.DataFrame(np.random.default_rng(0).normal(size=(50, 6)).round(2)).add_prefix("c")
    X.to_csv(tmp_path / "rows.csv", index=False)
    found, expected = (eh.explain(Linear(), rows, row=3, background=X) for rows in (tmp_path / "rows.csv", X))
    assert found.to_dict() == expected.to_dict()

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from samples import SENSITIVE, applicants, own_pipeline
from sklearn.ensemble import RandomForestRegressor
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import FixedThresholdClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler, scale
from sklearn.svm import LinearSVC

import evenhand as eh
from evenhand.methods.learners.boosting import Growing
from evenhand.preparing.screening import screen

X, Y = applicants(3000)


def plain(estimator, X=X, sensitive=SENSITIVE):
    return eh.UnmitigatedClassifier(estimator, sensitive=sensitive).fit(X, Y)


def test_the_stored_forest_scores_as_scikit_learns_own():
    model, inputs = plain("forest", X[[*SENSITIVE, "skill", "years"]]), scale(X[["skill", "years"]])
    oracle = RandomForestRegressor(max_features="sqrt", min_samples_leaf=2, random_state=model.seed_).fit(
        inputs, Y
    )
    assert model.predict_proba(X)[:, 1] == approx(oracle.predict(inputs), abs=1e-6)


def test_logistic_agrees_with_scikit_learn_on_dummies():
    wide = np.c_[scale(X[["skill", "years"]]), pd.get_dummies(X[["district", "role"]])]
    expected = LogisticRegression(tol=1e-8).fit(wide, Y).predict_proba(wide)
    assert plain("logistic", X.drop(columns="test")).predict_proba(X) == approx(expected, abs=1e-3)


def test_a_pipeline_gets_the_named_columns():
    assert plain(own_pipeline()).predict_proba(X) == approx(own_pipeline().fit(X, Y).predict_proba(X))


@pytest.mark.parametrize("estimator", [LinearSVC(), make_pipeline(StandardScaler(), LogisticRegression())])
def test_an_estimator_that_needs_numbers_gets_them(estimator):
    assert plain(estimator).score(X, Y) > 0.75


def test_a_tuned_threshold_is_kept():
    strict = plain(FixedThresholdClassifier(own_pipeline(), threshold=0.8))
    assert (strict.predict(X) == (own_pipeline().fit(X, Y).predict_proba(X)[:, 1] >= 0.8)).all()


def test_a_method_that_must_train_refuses_a_fitted_model():
    with pytest.raises(eh.InputError, match="fitted"):
        eh.COSCFairClassifier(FrozenEstimator(own_pipeline().fit(X, Y)), sensitive=SENSITIVE).fit(X, Y)


def test_arrays_go_by_position():
    model = plain("boosting", X.to_numpy(), [0, 1])
    assert (model.predict(X.to_numpy()[:, 2:]) == plain("boosting").predict(X)).all()


def test_spelling_and_column_order_do_not_matter_at_prediction():
    model, messy = (
        plain("boosting"),
        X.assign(district=" " + X["district"].str.upper(), years=X["years"].astype(str)),
    )
    assert (
        model.predict_proba(messy.iloc[:, ::-1].rename(columns=str.title)) == model.predict_proba(X)
    ).all()


def test_screening_leaves_out_what_is_not_a_feature_and_nothing_else():
    rng = np.random.default_rng(0)
    unusable = {
        "row": np.arange(len(X)),
        "email": [f"p{i}@example.org" for i in range(len(X))],
        "applied": pd.Timestamp("2024-01-01") + pd.to_timedelta(rng.integers(0, 300, len(X)), unit="D"),
        "constant": "x",
        "gender_code": X["sex"].map({"F": 2, "M": 1}),
        "outcome": np.where(rng.random(len(X)) < 0.01, 1 - Y, Y),
        "salary": np.where((Y == 1) & (rng.random(len(X)) < 0.3), rng.normal(50, 5, len(X)), np.nan),
    }
    frame = X.assign(
        **unusable, income=rng.choice(200_000, len(X), replace=False), strong=Y + rng.normal(0, 0.4, len(X))
    )
    assert screen(frame, Y, SENSITIVE).keys() == unusable.keys()
    assert "outcome" not in screen(frame, Y, SENSITIVE, keep=["outcome"])


def test_growing_trees_know_their_rows_scores_and_follow_new_labels():
    rows = plain("logistic").encode(X, Y)
    growing = Growing(rows)
    assert growing.scores() == approx(growing.model().score(rows), abs=1e-9)
    growing.continue_towards(1 - rows.y, 100)
    assert growing.scores() == approx(growing.model().score(rows), abs=1e-9)
    assert np.mean((growing.scores() < 0.5) == Y) > 0.7

import numpy as np
import pandas as pd
import pytest
from aif360.sklearn.postprocessing import CalibratedEqualizedOdds
from fairlearn.postprocessing import ThresholdOptimizer
from hypothesis import given, settings
from hypothesis import strategies as st
from methods.populations import biased, odds_gap, rates, worst_ratio
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression
from sklearn.neighbors import KNeighborsClassifier

import evenhand as eh
from evenhand.predictor.lottery import pick
from evenhand.predictor.score_maps import recentre

X, Y = biased()
FITTED = LogisticRegression().fit(X[["proxy", "merit"]], Y)
SCORES = FITTED.predict_proba(X[["proxy", "merit"]])[:, 1]


class Given(ClassifierMixin, BaseEstimator):
    """A fitted model whose score is its first column."""

    def fit(self, X, y):
        self.classes_, self.n_features_in_ = np.array([0, 1]), 1
        return self

    def predict_proba(self, X):
        return np.column_stack([1 - X[:, 0], X[:, 0]])

    def predict(self, X):
        return (X[:, 0] >= 0.5).astype(int)


def over_scores(method, groups, scores, y, **settings):
    X = pd.DataFrame({"group": list(groups), "score": scores})
    return method(FrozenEstimator(Given().fit(X, y)), sensitive="group", **settings).fit(X, y), X


def test_reject_option_overrules_the_least_sure_decision():
    """Of 3 in 4 against 2 in 4, approving the 0.45 evens the rates and mends an error."""
    scores, y = [0.9, 0.8, 0.7, 0.2, 0.9, 0.6, 0.45, 0.1], [1, 1, 1, 0, 1, 1, 1, 0]
    model, X = over_scores(eh.RejectOptionClassifier, "aaaabbbb", scores, y, target=1)
    assert model.predict(X).tolist() == y


@pytest.mark.parametrize("rate", ["selection_rate", "tpr"])
def test_reject_option_reaches_its_target(rate):
    model, table = over_scores(eh.RejectOptionClassifier, X.group, SCORES, Y, rate=rate, target=0.95)
    among = (rate == "tpr") <= Y
    assert worst_ratio(X.group[among], model.predict(table)[among]) >= 0.95


def test_reject_option_leaves_a_model_that_meets_the_target():
    model, table = over_scores(eh.RejectOptionClassifier, X.group, SCORES, Y, target=0.2)
    np.testing.assert_array_equal(model.predict(table), SCORES >= 0.5)


def test_reject_option_names_an_undefined_rate():
    with pytest.raises(
        eh.InputError, match="'tpr' is undefined for the group b, which has no favourable labels"
    ):
        over_scores(eh.RejectOptionClassifier, "aabb", [0.9, 0.2, 0.6, 0.3], [1, 0, 0, 0], rate="tpr")


@pytest.mark.parametrize("method", [eh.RejectOptionClassifier, eh.EqualizedOddsClassifier])
def test_scores_too_coarse_to_work_with_are_reported(method):
    with pytest.warns(eh.EvenhandWarning, match="No bands reach|too few different scores"):
        over_scores(method, X.group, SCORES.round(), Y)


@pytest.mark.parametrize("scores", [SCORES, SCORES.round()])
def test_randomised_equalized_odds_agrees_with_fairlearn(scores):
    model, _ = over_scores(eh.EqualizedOddsClassifier, X.group, scores, Y, randomize=True)
    peer = ThresholdOptimizer(estimator=Given().fit(X, Y), constraints="equalized_odds", prefit=True)
    peer.fit(scores[:, None], Y, sensitive_features=X.group)
    chance = peer._pmf_predict(scores[:, None], sensitive_features=X.group)[:, 1]
    assert model.details()["randomised"]["accuracy"] == pytest.approx(
        1 - np.abs(chance - Y).mean(), abs=0.003
    )
    assert model.details()["randomised"]["equalized_odds_gap"] == pytest.approx(0, abs=1e-7)
    np.testing.assert_allclose(model.point_, rates(Y, chance), atol=0.03)


@pytest.mark.parametrize("randomize", [False, True])
def test_equalized_odds_closes_the_gap_one_row_at_a_time_too(randomize):
    model = eh.EqualizedOddsClassifier(FrozenEstimator(FITTED), sensitive="group", randomize=randomize).fit(
        X, Y
    )
    decisions = model.predict(X)
    assert odds_gap(X.group, Y, decisions) < 0.05 < 0.15 < odds_gap(X.group, Y, SCORES >= 0.5)
    assert [model.predict(X[row : row + 1])[0] for row in range(25)] == decisions[:25].tolist()


def test_calibrated_odds_by_hand():
    """The costs are 0.2 and 0.4. Group a's base rate alone would cost 0.5, so 0.2 / 0.3 is withheld."""
    model, X = over_scores(eh.CalibratedOddsClassifier, "aabb", [0.8, 0.2, 0.6, 0.4], [1, 0, 1, 0])
    assert model.withheld_ == pytest.approx([2 / 3, 0])
    assert model.predict_proba(X)[:, 1] == pytest.approx([0.6, 0.4, 0.6, 0.4])


@pytest.mark.parametrize(("cost", "label"), [("fnr", 1), ("fpr", 0)])
@pytest.mark.parametrize(("randomize", "tolerance"), [(False, 1e-9), (True, 0.03)])
def test_calibrated_odds_evens_out_the_cost(cost, label, randomize, tolerance):
    X, y = biased(shifts=(0, -0.5))
    model = eh.CalibratedOddsClassifier(
        FrozenEstimator(FITTED), sensitive="group", cost=cost, randomize=randomize
    )
    scores = model.fit(X, y).predict_proba(X)[:, 1]
    assert np.ptp(rates(X.group[y == label], scores[y == label])) < tolerance


def test_calibrated_odds_agrees_with_aif360():
    X, y = biased(shifts=(0, -0.5))
    chances, labels = FITTED.predict_proba(X[["proxy", "merit"]]), pd.Series(y, index=X.group)
    expected = CalibratedEqualizedOdds("group", "fnr").fit(pd.DataFrame(chances, index=X.group), labels)
    model, _ = over_scores(eh.CalibratedOddsClassifier, X.group, chances[:, 1], y)
    np.testing.assert_allclose(sorted(model.withheld_), sorted(expected.mix_rates_))


def test_the_rule_is_learnt_on_rows_that_the_model_has_not_seen():
    """On its own training rows one neighbour makes no errors, and would leave nothing to even out."""
    model = eh.CalibratedOddsClassifier(KNeighborsClassifier(1), sensitive="group").fit(X, Y)
    assert all(group["cost"] > 0.1 for group in model.details()["subgroups"])


@settings(derandomize=True, max_examples=100, deadline=None)
@given(st.floats(0, 1), st.floats(0, 1) | st.just(2.0))
def test_a_recentred_score_keeps_its_side(score, threshold):
    moved = recentre(np.array([score]), np.array([threshold]))[0]
    assert 0 <= moved <= 1
    assert (moved >= 0.5) == (score >= threshold)


def test_a_draw_picks_by_the_chances_of_its_own_row():
    chances = np.array([[0.25, 0, 0.75], [0, 1, 0]])
    draws = np.array([0, 0.24, 0.25, 1 - 2**-53, 0, 1 - 2**-53])
    assert pick(chances, np.array([0, 0, 0, 0, 1, 1]), draws).tolist() == [0, 0, 2, 2, 1, 1]

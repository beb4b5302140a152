from functools import partial

import numpy as np
import pytest
from fairlearn.reductions import DemographicParity, ExponentiatedGradient
from methods.populations import biased, numerical_gradient, odds_gap, rates, worst_ratio
from scipy.optimize import LinearConstraint, minimize
from scipy.special import expit, log_softmax
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import mutual_info_score

import evenhand as eh
from evenhand.methods.during.adversarial import Adversary, direction
from evenhand.methods.during.covariance import Bound
from evenhand.methods.during.linear import LinearProblem
from evenhand.methods.during.meta_fair import dual
from evenhand.methods.during.prejudice_remover import prejudice
from evenhand.methods.subgroups import averaging_matrix

X, Y = biased()
PLAIN = eh.UnmitigatedClassifier("logistic", sensitive="group").fit(X, Y)
ROWS = PLAIN.encode(X, Y)


@pytest.mark.parametrize(
    "penalty",
    [
        None,
        partial(prejudice, groups=ROWS.groups, eta=7.0),
        Bound(averaging_matrix(ROWS.groups, np.arange(3)), np.array([0.3, -0.2, 0.0]), limit=0.05),
    ],
)
def test_the_penalised_gradient(penalty):
    problem, point = LinearProblem(ROWS), np.random.default_rng(0).normal(0, 0.3, 6)
    expected = numerical_gradient(lambda p: problem.objective(p, penalty)[0], point)
    np.testing.assert_allclose(problem.objective(point, penalty)[1], expected, atol=1e-6)


@pytest.mark.parametrize(
    "model",
    [
        eh.PrejudiceRemoverClassifier(eta=0),
        eh.CovarianceClassifier(allowance=1),
        eh.AdversarialClassifier(strength=0),
    ],
)
def test_without_its_penalty_each_is_scikit_learns_logistic_regression(model):
    design = ROWS.design().toarray()
    expected = LogisticRegression(tol=1e-8).fit(design, Y).predict_proba(design)
    np.testing.assert_allclose(
        model.set_params(sensitive="group").fit(X, Y).predict_proba(X), expected, atol=5e-3
    )


def test_the_prejudice_of_sure_scores_is_their_mutual_information():
    assert prejudice(np.where(Y, 50.0, -50.0), ROWS.groups)[0] == pytest.approx(mutual_info_score(X.group, Y))


def test_covariance_agrees_with_a_general_solver():
    design = np.column_stack([ROWS.design().toarray(), np.ones(len(Y))])
    offsets = np.array([design[X.group == group].mean(axis=0) - design.mean(axis=0) for group in "abc"])

    def loss(weights):
        odds = design @ weights
        return (np.logaddexp(0, odds) - Y * odds).mean() + weights[:-1] @ weights[:-1] / (2 * len(Y))

    limit = 0.3 * np.abs(offsets @ minimize(loss, np.zeros(6), tol=1e-10).x).max()
    best = minimize(loss, np.zeros(6), constraints=LinearConstraint(offsets, -limit, limit), tol=1e-12).x
    model = eh.CovarianceClassifier(sensitive="group", allowance=0.3).fit(X, Y)
    np.testing.assert_allclose(model.predict_proba(X)[:, 1], expit(design @ best), atol=2e-3)


def test_the_adversarys_gradients():
    rng = np.random.default_rng(0)
    weights, odds, groups, given = rng.normal(size=(3, 4)), rng.normal(size=20), np.arange(20) % 3, Y[:20]

    def loss(weights, odds):
        return -log_softmax(weights @ Adversary.inputs(odds, given), axis=0)[groups, np.arange(20)].mean()

    by_weight, by_odds = Adversary(weights).gradients(odds, groups, given)
    np.testing.assert_allclose(by_weight, numerical_gradient(partial(loss, odds=odds), weights), atol=1e-8)
    np.testing.assert_allclose(by_odds, numerical_gradient(partial(loss, weights), odds), atol=1e-8)


def test_the_predictor_never_helps_the_adversary():
    assert direction(np.array([3.0, 4.0]), np.array([100.0, 0.0]), 0.5) == pytest.approx([-50, 4], abs=1e-4)


@pytest.mark.parametrize("method", [eh.AdversarialClassifier, eh.ReductionClassifier])
def test_equalized_odds_as_the_constraint(method):
    model = method(sensitive="group", constraint="equalized-odds").fit(X, Y)
    assert odds_gap(X.group, Y, model.predict(X)) < 0.6 * odds_gap(X.group, Y, PLAIN.predict(X))


def test_the_meta_fair_dual_gradient():
    rng = np.random.default_rng(0)
    parts, point = (rng.normal(0, 0.1, 50), rng.normal(0, 0.1, (4, 50)), rng.normal(size=4)), rng.random(4)
    expected = numerical_gradient(lambda p: dual(p, *parts)[0], point)
    np.testing.assert_allclose(dual(point, *parts)[1], expected, atol=1e-7)


@pytest.mark.parametrize("rate", ["selection_rate", "tpr", "fdr"])
def test_meta_fair_reaches_the_target_in_the_chosen_rate(rate):
    def ratio(decisions):
        among = {"selection_rate": Y >= 0, "tpr": Y == 1, "fdr": decisions == 1}[rate]
        return worst_ratio(X.group[among], (1 - Y if rate == "fdr" else decisions)[among])

    model = eh.MetaFairClassifier("logistic", sensitive="group", rate=rate, target=0.9).fit(X, Y)
    assert ratio(PLAIN.predict(X)) < 0.85 < ratio(model.predict(X))
    assert model.score(X, Y) > 0.7


def test_the_reduction_is_as_accurate_as_fairlearns_under_the_same_constraint():
    design = ROWS.design().toarray()
    constraint = DemographicParity(ratio_bound=0.8**0.5, ratio_bound_slack=0)
    peer = ExponentiatedGradient(LogisticRegression(), constraint).fit(design, Y, sensitive_features=X.group)
    chance = sum(
        weight * model.predict(design) for weight, model in zip(peer.weights_, peer.predictors_, strict=True)
    )
    model = eh.ReductionClassifier("logistic", sensitive="group").fit(X, Y)
    found = model.details()
    assert found["randomised"]["accuracy"] == pytest.approx(1 - np.abs(chance - Y).mean(), abs=0.005)
    assert found["randomised"]["worst_ratio"] >= 0.8 - 1e-9
    assert found["fixed"]["worst_ratio"] == pytest.approx(worst_ratio(X.group, model.predict(X)))
    assert found["fixed"]["worst_ratio"] > 0.78


def test_the_reduction_fits_once_when_nothing_is_wrong():
    X, y = biased(shifts=(0, 0))
    assert eh.ReductionClassifier("logistic", sensitive="group").fit(X, y).details()["fits"] == 1


def test_the_randomised_reduction_follows_its_lottery():
    model = eh.ReductionClassifier("logistic", sensitive="group", randomize=True).fit(X, Y)
    chance = model.chances_ @ [member.score(ROWS) >= 0.5 for member in model.models_]
    np.testing.assert_allclose(rates(X.group, model.predict(X)), rates(X.group, chance), atol=0.02)

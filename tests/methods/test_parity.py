import re

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from samples import SENSITIVE, applicants, own_pipeline
from scipy.optimize import linprog
from sklearn.frozen import FrozenEstimator

import evenhand as eh
from evenhand.predictor.boosted import BoostedTrees

pytestmark = pytest.mark.filterwarnings("ignore::evenhand.EvenhandWarning")
X, Y = applicants(12_000)
PEOPLE, TRUTH = applicants(60_000, seed=99)


def fitted(estimator=None, X=X, y=Y, **settings):
    return eh.ParityClassifier(estimator, **{"sensitive": SENSITIVE, **settings}).fit(X, y)


def rates(model, among=slice(None)):
    return PEOPLE.assign(decision=model.predict(PEOPLE))[among].groupby(SENSITIVE)["decision"].mean()


def ratio(model, among=slice(None)):
    found = rates(model, among)
    return found.min() / found.max()


def test_the_shipped_model_is_one_booster_that_meets_the_target_in_the_population():
    model = fitted()
    assert ratio(eh.UnmitigatedClassifier(sensitive=SENSITIVE).fit(X, Y)) < 0.5
    assert ratio(model) >= 0.8 and model.target_met_
    assert type(model.predictor_.root) is BoostedTrees and model.required_columns_ == list(X.columns[2:])
    low, high = model.check_["worst_ratio_ci"]
    assert model.check_["rows"] == 1200 and low < ratio(model) < high


def test_accuracy_is_near_the_best_possible():
    """With few kinds of people, the best blind rule is a linear programme over their true shares."""
    rng, kinds = np.random.default_rng(0), np.arange(60)
    good, member = (
        np.linspace(0.05, 0.95, 60),
        np.clip(np.linspace(0.8, 0.2, 60) + 0.2 * np.cos(kinds * 2.5), 0, 1),
    )
    kind = rng.choice(kinds, 60_000)
    frame = pd.DataFrame({"kind": pd.Categorical(kind), "g": rng.random(len(kind)) < member[kind]})
    model = fitted(X=frame, y=rng.random(len(kind)) < good[kind], sensitive="g")
    chosen = model.predict(pd.DataFrame({"kind": kinds})).astype(float)
    low, high = member / member.sum(), (1 - member) / (1 - member).sum()
    reached = low @ chosen / (high @ chosen)
    best = linprog(1 - 2 * good, A_ub=[reached * high - low], b_ub=[0], bounds=(0, 1))
    assert 0.79 <= reached <= 0.87
    assert np.mean((2 * good - 1) * chosen) >= -best.fun / 60 - 0.003


def test_the_target_holds_in_the_population_as_often_as_the_confidence_says():
    held = [ratio(fitted(None, *applicants(2_500, seed), random_state=seed)) >= 0.8 for seed in range(10)]
    assert np.mean(held) >= 0.8


@pytest.mark.parametrize("kind", ["logistic", "forest", "own", "fitted"])
def test_every_kind_of_learner(kind):
    others = applicants(3000, seed=5)
    learners = {"own": own_pipeline(), "fitted": FrozenEstimator(own_pipeline().fit(*others))}
    model = fitted(learners.get(kind, kind), X[:5000], Y[:5000], target=0.7)
    assert ratio(model) >= 0.68 and model.score(PEOPLE.drop(columns=SENSITIVE), TRUTH) > 0.62


@pytest.mark.parametrize(
    ("settings", "conditions"),
    [
        ({"constraint": "equal_opportunity", "target": 0.85}, [TRUTH == 1]),
        ({"constraint": "equalized_odds", "target": 0.6}, [TRUTH == 1, TRUTH == 0]),
        (
            {"strata": "role", "target": 0.7},
            [PEOPLE["role"] == role for role in ("clerk", "engineer", "driver")],
        ),
    ],
)
def test_the_other_constraints(settings, conditions):
    model, plain = fitted(**settings), eh.UnmitigatedClassifier(sensitive=SENSITIVE).fit(X, Y)
    assert min(ratio(plain, among) for among in conditions) < settings["target"] - 0.1
    assert min(ratio(model, among) for among in conditions) >= settings["target"] - 0.02


def test_a_fixed_share_is_frozen_at_fit():
    model = fitted(approve_share=0.3, target=0.6)
    assert model.predict(PEOPLE).mean() == approx(0.3, abs=0.02) and ratio(model) >= 0.58
    assert model.predict(PEOPLE[PEOPLE["skill"] > 1.5]).mean() > 0.7


def test_costs_move_the_threshold_to_their_ratio():
    """With no binding target, approving is right where P(favourable) > 3 / (3 + 1)."""
    x = np.random.default_rng(0).random(30_000)
    frame = pd.DataFrame({"x": x.round(2), "g": np.arange(30_000) % 2})
    model = fitted(
        None, frame, np.random.default_rng(1).random(30_000) < x, sensitive="g", false_positive_cost=3
    )
    assert model.predict(frame).mean() == approx(0.25, abs=0.03)


def test_no_group_is_worse_off_on_request():
    before = rates(eh.UnmitigatedClassifier(sensitive=SENSITIVE).fit(X, Y))
    assert (rates(fitted(target=0.7)) - before).min() < -0.035
    assert (rates(fitted(target=0.7, no_worse_off=True)) - before).min() > -0.02


def test_a_target_that_only_giving_up_would_meet_is_out_of_reach():
    rng = np.random.default_rng(0)
    good = rng.random(6000) < 0.5
    frame = pd.DataFrame(
        {"x": good + rng.normal(0, 0.05, 6000), "g": np.where(rng.random(6000) < 0.95, good, ~good)}
    )
    with pytest.warns(eh.EvenhandWarning, match="out of reach"):
        model = fitted(None, frame.assign(x=good), good, sensitive="g", target=0.95)
    assert model.out_of_reach_ and not model.target_met_


def test_a_tiny_subgroup_is_named_and_costs_no_accuracy():
    frame = X.assign(race=np.where((np.arange(len(X)) < 150) & (Y == 0), "rare", X["race"]))
    model = fitted(X=frame)
    assert sorted(model.too_small_) == ["rare, F", "rare, M"]
    assert model.score(PEOPLE, TRUTH) == approx(fitted().score(PEOPLE, TRUTH), abs=0.02)


def test_the_frontier_and_who_gains():
    model = fitted()
    frontier, gains = model.frontier_, model.gains_
    assert frontier["chosen"].sum() == 1 and len(frontier) >= 8
    assert frontier["accuracy"].corr(frontier["worst_ratio"], method="spearman") < -0.9
    plain = eh.UnmitigatedClassifier(sensitive=SENSITIVE).fit(X, Y)
    people = PEOPLE.assign(rate_before=plain.predict(PEOPLE), rate_after=model.predict(PEOPLE))
    people["gained"] = people["rate_after"] > people["rate_before"]
    people["lost"] = people["rate_after"] < people["rate_before"]
    columns = ["rate_before", "rate_after", "gained", "lost"]
    in_population = people.groupby(SENSITIVE)[columns].mean()
    for _, reported in gains.iterrows():
        found = in_population.loc[tuple(reported["group"].values())]
        assert reported[columns].tolist() == approx(found.tolist(), abs=0.05)
    assert gains.loc[gains["rate_before"].idxmin(), "gained"] > 0.1


def many_groups(size, count, seed):
    """Groups in a row along ``place``, which also moves the label."""
    rng = np.random.default_rng(seed)
    group, noise = rng.integers(count, size=size), rng.normal(size=(2, size))
    frame = pd.DataFrame(
        {"g": [f"g{g}" for g in group], "skill": noise[0], "place": group / count + noise[1] / 3}
    )
    return frame, rng.random(size) < 1 / (1 + np.exp(1.5 - 2 * frame["skill"] - 3 * group / count))


def test_the_solver_meets_the_limits_of_more_pairs_than_one_step_takes():
    model = fitted(None, *many_groups(30_000, 30, 0), sensitive="g", target=0.7)
    people, truth = many_groups(150_000, 30, 1)
    found = pd.Series(model.predict(people)).groupby(people["g"]).mean()
    assert model.target_met_ and found.min() / found.max() >= 0.7
    assert model.score(people, truth) > 0.7


@pytest.mark.parametrize("seed", range(3))
def test_a_margin_is_never_bought_with_a_model_worse_than_one_decision_for_all(seed):
    model = fitted(None, *many_groups(1_500, 12, seed), sensitive="g", target=0.9)
    people, truth = many_groups(30_000, 12, 9)
    assert model.score(people, truth) > max(truth.mean(), 1 - truth.mean())


@pytest.mark.parametrize("seed", range(12))
def test_odd_tables_end_in_a_model_or_a_clear_message(seed):
    """Lopsided groups and labels, and features that are constant, coarse or give the group away."""
    rng = np.random.default_rng(seed)
    size, count = rng.choice([40, 600, 6000]), rng.choice([2, 6, 15])
    group = rng.choice(count, size, p=rng.dirichlet(np.full(count, rng.choice([0.3, 5]))))
    x = rng.normal(size=size) + group * rng.choice([0, 3])
    frame = pd.DataFrame({"g": group, "x": [x, x.round(), x > 0][seed % 3], "same": 1})
    y = x + rng.logistic(size=size) > np.quantile(x, rng.choice([0.1, 0.5, 0.9]))
    settings = [{}, {"approve_share": 0.2}, {"constraint": "equalized_odds"}, {"target": 1.0}][seed % 4]
    model = fitted(None, frame, y, sensitive="g", **settings)
    assert np.isfinite(model.predict_proba(frame)).all()
    selected = pd.Series(model.predict(frame)).groupby(group).agg(["mean", "size"])
    sizeable = selected.loc[(selected["size"] >= 30) & (selected["size"] >= size / 50), "mean"]
    if model.target_met_ and model.constraint == "selection":
        assert sizeable.min() >= model.target * sizeable.max() > 0
    if not model.target_met_:
        assert re.search("out of reach|not met|not mitigated|selects nobody|missed", " ".join(model.notes_))

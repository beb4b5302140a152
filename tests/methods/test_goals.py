"""One vocabulary of goals serves every method and the scorer."""

import numpy as np
import pytest
from methods.populations import biased, worst_ratio

import evenhand as eh
from evenhand.methods.registry import make_method

pytestmark = pytest.mark.filterwarnings("ignore::evenhand.EvenhandWarning")
X, Y = biased(900)


def train(name, **settings):
    return make_method(name, estimator="logistic", sensitive="group", **settings).fit(X, Y)


@pytest.mark.parametrize(
    ("name", "setting", "spellings"),
    [
        ("adversarial", "constraint", ["equalized-odds", "equalized_odds"]),
        ("reduction", "constraint", ["equalized-odds", "Equalized_Odds"]),
        ("reduction", "constraint", ["parity", "selection", "selection_rate"]),
        ("meta-fair", "rate", ["tpr", "equal-opportunity"]),
        ("reject-option", "rate", ["fpr", "predictive_equality"]),
        ("parity", "constraint", ["equal_opportunity", "tpr"]),
        ("parity", "constraint", ["selection", "parity"]),
    ],
)
def test_every_name_of_a_goal_gives_the_same_model(name, setting, spellings):
    usual, *others = (train(name, **{setting: spelling}) for spelling in spellings)
    for other in others:
        assert (other.predict_proba(X) == usual.predict_proba(X)).all()
        assert other.details() == usual.details()


@pytest.mark.parametrize(
    ("name", "settings"),
    [
        ("adversarial", {"constraint": "tpr"}),
        ("reduction", {"constraint": "predictive_parity"}),
        ("meta-fair", {"rate": "equalized-odds"}),
        ("reject-option", {"rate": "ppv"}),
        ("parity", {"constraint": "accuracy"}),
    ],
)
def test_a_goal_that_a_method_cannot_pursue_is_refused(name, settings):
    with pytest.raises(eh.InputError, match=f"'{name}' cannot pursue"):
        train(name, **settings)


def test_the_scorer_takes_a_goal_or_any_name_of_one():
    model = train("none")
    decisions = model.predict(X)

    def lowest(*conditions):
        return min(worst_ratio(X.group[among], decisions[among]) for among in conditions)

    expected = {
        "parity": lowest(Y >= 0),
        "tpr_ratio": lowest(Y == 1),
        "equal-opportunity": lowest(Y == 1),
        eh.Goal("equalized_odds"): lowest(Y == 1, Y == 0),
        eh.Goal(strata="kind"): lowest(*(kind == X.kind for kind in np.unique(X.kind))),
    }
    assert {goal: eh.scorer(goal)(model, X, Y) for goal in expected} == pytest.approx(expected)
    with pytest.raises(eh.InputError, match="Did you mean 'parity_difference'"):
        eh.scorer("parity_diference")

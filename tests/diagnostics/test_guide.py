import itertools

import pandas as pd
import pytest

import evenhand as eh
from evenhand.diagnostics.guidance import QUESTIONS
from evenhand.measures.goal import NAMES


@pytest.mark.parametrize(
    ("answers", "measure"),
    [
        ({"labels": "none"}, "impact_ratio"),
        ({"labels": "doubtful", "explained": True}, "conditional_impact_ratio"),
        ({"labels": "trusted", "effect": "helps", "worse": "missing"}, "equal_opportunity_difference"),
        ({"labels": "trusted", "effect": "helps", "worse": "acting"}, "predictive_equality_difference"),
        # Going unpunished is the favourable outcome, so a wrong punishment is a false negative.
        ({"labels": "trusted", "effect": "punishes", "worse": "acting"}, "equal_opportunity_difference"),
        ({"labels": "trusted", "effect": "punishes", "worse": "missing"}, "predictive_equality_difference"),
        ({"labels": "trusted", "worse": "both"}, "equalized_odds_gap"),
        ({"labels": "trusted", "cutoff": "open"}, "mean_score_positive"),
    ],
)
def test_answers_lead_to_a_measure(answers, measure):
    assert eh.guide(**answers).measure == measure


def test_every_set_of_answers_gives_advice_and_credit():
    for answers in itertools.product(*(question.answers for question in QUESTIONS.values())):
        data = eh.guide(**dict(zip(QUESTIONS, answers, strict=True))).to_dict()
        assert data["method"] is None if answers[0] == "none" else data["method"]["constraint"] in NAMES
        assert "Makhlouf" in data["notes"][0]


@pytest.mark.parametrize(("repaid", "differ"), [(80, True), (52, False)])
def test_conflicts_are_named_when_base_rates_differ(repaid, differ):
    frame = pd.DataFrame(
        {"sex": ["F"] * 100 + ["M"] * 100, "repaid": [i < n for n in (50, repaid) for i in range(100)]}
    )
    advice = eh.guide(labels="trusted", df=frame, sensitive="sex", label="repaid=1")
    assert advice.to_dict()["base_rates"]["highest"] == {"group": {"sex": "M"}, "rate": repaid / 100}
    assert ("Chouldechova" in repr(advice)) is differ


def test_an_unknown_answer_is_refused():
    with pytest.raises(eh.InputError, match="Did you mean 'trusted'"):
        eh.guide(labels="trust")


def test_a_table_in_memory_needs_its_label():
    with pytest.raises(eh.InputError, match="label='repaid=Yes'"):
        eh.guide(pd.DataFrame({"sex": ["F", "M"]}), labels="trusted", sensitive="sex")

import json

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import norm
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder

import evenhand as eh

GRAPH = ["sex -> school -> pay", ("talent", "school")]


class Rule:
    def __init__(self, decide):
        self.predict = lambda frame: decide(frame).to_numpy()


@pytest.fixture(scope="module")
def world():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"sex": rng.choice(["F", "M"], 8_000), "talent": rng.normal(size=8_000)})
    frame["school"] = 1.0 * (frame.sex == "M") + frame.talent + rng.normal(size=8_000)
    frame["pay"] = 2 * frame.school + rng.normal(size=8_000)
    return frame


def test_counterfactuals_keep_each_persons_noise(world):
    imagined, women = eh.counterfactuals(world, GRAPH, {"sex": "M"}), world.sex == "F"
    assert np.allclose(imagined.school - world.school, 1.0 * women, atol=0.06)
    assert np.allclose(imagined.pay - world.pay, 2.0 * women, atol=0.12)
    assert imagined.talent.equals(world.talent)
    assert imagined[~women].pay.equals(world[~women].pay)


def test_a_blind_rule_passes_the_flip_test_but_is_not_counterfactually_fair(world):
    rule = Rule(lambda frame: frame.pay > 1)
    assert eh.flip_test(rule, world, "sex")["sex"]["changed"] == 0
    found = eh.counterfactual_fairness(rule, world, "sex", GRAPH)["attributes"]["sex"]
    # Pay has a standard deviation of 3, and the change moves it by 2 across the cut-off.
    assert found["share"] == pytest.approx(norm.cdf(1 / 3) - norm.cdf(-1 / 3), abs=0.02)
    moves = {move["from"]: move for move in found["moves"]}
    assert moves["F"]["lost"] == moves["M"]["gained"] == 0


def test_a_rule_of_what_sex_does_not_cause_is_counterfactually_fair(world):
    found = eh.counterfactual_fairness(Rule(lambda frame: frame.talent > 0), world, "sex", GRAPH)
    assert found["attributes"]["sex"]["changed"] == 0


def test_an_effect_that_is_not_linear_is_followed(world):
    noise = np.random.default_rng(1).normal(0, 0.3, len(world))
    frame = world.assign(school=(world.sex == "M") * world.talent.abs() + noise)
    imagined, women = (
        eh.counterfactuals(frame, "sex -> school, talent -> school", {"sex": "M"}),
        frame.sex == "F",
    )
    assert ((imagined.school - frame.school) - frame.talent.abs())[women].abs().mean() < 0.1


def test_a_category_moves_only_towards_what_the_change_favours(world):
    chance = np.where(world.sex == "M", 0.7, 0.2)
    frame = world.assign(job=np.where(np.random.default_rng(1).random(len(world)) < chance, "pilot", "nurse"))
    imagined = eh.counterfactuals(frame, "sex -> job", {"sex": "M"})
    assert (imagined.job[frame.job == "pilot"] == "pilot").all()
    assert (imagined.job[frame.sex == "F"] == "pilot").mean() == pytest.approx(0.7, abs=0.03)


def test_the_flip_test_counts_the_people_between_two_bars():
    frame = pd.DataFrame({"sex": ["F", "M"] * 10, "age": [22] * 8 + [40] * 12, "points": range(20)})
    rule = Rule(lambda f: f.points >= np.where(f.sex == "M", 8, 12) + 100 * (f.age < 25))
    found = eh.flip_test(rule, frame, ["sex", "age>25"])
    assert (found["sex"]["changed"], found["sex"]["share"]) == (4, 0.2)
    assert {(m["from"], m["gained"], m["lost"]) for m in found["sex"]["moves"]} == {("F", 2, 0), ("M", 0, 2)}
    assert found["age"]["changed"] == 10


def test_the_flip_test_of_a_pipeline_equals_flipping_by_hand(world):
    X, y = world[["sex", "talent"]].astype({"sex": "category"}), np.where(world.pay > 1, "high", "low")
    encode = make_column_transformer((OneHotEncoder(), ["sex"]), remainder="passthrough")
    model = make_pipeline(encode, LogisticRegression()).fit(X, y)
    expected = (model.predict(X) != model.predict(X.assign(sex=X.sex.map({"F": "M", "M": "F"})))).sum()
    assert eh.flip_test(model, X, "sex", favorable="high")["sex"]["changed"] == expected > 0
    with pytest.raises(eh.InputError, match="Say which"):
        eh.flip_test(model, X, "sex")


def test_paths_are_judged_by_what_they_pass():
    edges = "sex -> department -> admitted; sex -> name -> admitted, grades -> admitted"
    found = eh.causal_paths(edges, "sex", "admitted", resolving="department", proxies="name")["sex"]
    assert (found["count"], found["unresolved"], found["proxy"]) == (2, 1, 1)
    assert [(p["path"][1], p["unresolved"], p["proxy"]) for p in found["paths"]] == [
        ("name", True, True),
        ("department", False, False),
    ]


@settings(derandomize=True, max_examples=10, deadline=None)
@given(st.integers(3, 60))
def test_a_complete_graph_has_a_path_for_every_subset_of_its_middle(size):
    edges = [(a, b) for b in range(size) for a in range(b)]
    found = eh.causal_paths(edges, "0", str(size - 1), resolving="1")["0"]
    assert (found["count"], found["unresolved"]) == (2 ** (size - 2), 2 ** (size - 3))
    assert len(found["paths"]) <= 50


@pytest.mark.parametrize(
    ("graph", "message"),
    [
        ("sex -> pay -> sex", "no cycle"),
        ("sex -> pai", "Did you mean 'pay'"),
        ("sex", "cause -> effect"),
        ([], "no edges"),
    ],
)
def test_a_bad_graph_is_refused(world, graph, message):
    with pytest.raises(eh.InputError, match=message):
        eh.counterfactuals(world, graph, {"sex": "M"})


def test_a_flip_test_is_a_result_and_a_mapping_by_attribute(tmp_path):
    frame = pd.DataFrame({"sex": ["F", "M"] * 10, "finding": ["a"] * 10 + ["b"] * 10, "points": range(20)})
    found = eh.flip_test(Rule(lambda f: f.points >= np.where(f.sex == "M", 8, 12)), frame, ["sex", "finding"])
    assert found.finding.startswith("Changing sex alone changes 20.0% of decisions. Bias through proxies")
    assert {name: found[name].changed for name in found} == {"sex": 4, "finding": 0}
    assert len(found) == 2 and "points" not in found
    assert json.loads(json.dumps(found.to_dict()))["attributes"]["sex"]["moves"][0]["from"] == "M"
    assert repr(found).startswith("Favourable decision: the model predicts 1.\nChanging sex alone")
    found.save(tmp_path / "flips.md")
    assert "F to M" in (tmp_path / "flips.md").read_text()


def test_a_flip_test_of_one_group_says_that_it_compared_nothing():
    found = eh.flip_test(Rule(lambda f: f.x > 1), pd.DataFrame({"sex": "F", "x": range(4)}), "sex")
    assert found.finding.startswith("Nobody could be moved")
    assert found["sex"].share is None


def test_causal_paths_are_a_result():
    edges = "sex -> job -> pay; sex -> name -> pay; sex -> pay; race -> job"
    found = eh.causal_paths(edges, ["sex", "race"], "pay", resolving="job", proxies="name")
    assert found.finding.startswith("The graph has 2 unresolved paths.")
    assert found.finding.endswith("Paths that pass a proxy: 1.")
    assert list(found) == ["sex", "race"]
    paths = found["race"]["paths"]
    assert (len(paths), paths[0]["path"]) == (1, ("race", "job", "pay"))
    assert found.to_dict()["outcome"] == "pay"
    assert "sex -> name -> pay" in repr(found)


def test_counterfactual_fairness_is_a_result_that_names_what_the_graph_lacks(world, tmp_path):
    frame = world.assign(race=np.where(world.talent > 0, "A", "B"))
    found = eh.counterfactual_fairness(Rule(lambda f: f.pay > 1), frame, ["sex", "race"], GRAPH)
    assert found.finding.startswith("Changing sex with all that it causes changes 2")
    assert found["equations"] == found.to_dict()["equations"] == {"school": "linear", "pay": "linear"}
    assert list(found["attributes"]) == ["sex"]
    assert found.notes == ("The graph says nothing of 'race'.",)
    found.save(tmp_path / "changes.html")
    assert "rest on assumptions" in (tmp_path / "changes.html").read_text("utf-8")

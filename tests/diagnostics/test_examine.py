import json
import pickle
import threading
from dataclasses import FrozenInstanceError

import numpy as np
import pandas as pd
import pytest
from scipy.stats import norm
from sklearn.metrics import mutual_info_score, normalized_mutual_info_score

import evenhand as eh


@pytest.fixture(scope="module")
def staff():
    rng, size = np.random.default_rng(0), 3_000
    frame = pd.DataFrame({"sex": rng.choice(["F", "M"], size), "race": rng.choice(["A", "B", "C"], size)})
    frame["name"] = [f"person-{i}" for i in range(size)]
    frame["town"] = rng.choice([f"t{i}" for i in range(40)], size)
    frame["height"] = rng.normal(size=size) + 1.5 * (frame.sex == "M")
    frame["pay"] = np.where(rng.random(size) < 0.3 * (frame.sex == "F"), np.nan, rng.normal(size=size))
    frame["start"] = pd.Timestamp("2020-01-01") + pd.to_timedelta(rng.integers(900, size=size), unit="D")
    frame["hired"] = np.where(rng.normal(size=size) + frame.height > 1, "yes", "no")
    return frame[(frame.race != "C") | (frame.sex == "M")].reset_index(drop=True)


@pytest.fixture(scope="module")
def result(staff):
    graph = "sex -> height -> hired"
    return eh.examine(staff, ["sex", "race"], "hired=yes", graph=graph, proxies="height")


def test_a_planted_proxy_ranks_first_with_its_known_strength(staff):
    entry = eh.examine(staff, "sex", drop=["pay", "hired", "race"], only="proxies").to_dict()["proxies"][0]
    assert entry["features"][0]["column"] == "height"
    assert entry["auc"] == pytest.approx(norm.cdf(1.5 / np.sqrt(2)), abs=0.03)
    assert entry["balanced_error_rate"] == pytest.approx(norm.cdf(-0.75), abs=0.03)
    assert all(abs(feature["auc"] - 0.5) < 0.05 for feature in entry["features"][1:])


def test_a_copy_of_the_attribute_or_the_outcome_is_a_proxy_but_matches_nobody(staff):
    frame = staff.assign(title=staff.sex.map({"F": "Ms", "M": "Mr"}), letter=staff.hired + "!")
    found = eh.examine(frame, "sex", "hired=yes", only=["proxies", "individuals"])
    plain = eh.examine(staff, "sex", "hired=yes", only="individuals")
    assert (found.proxies.column[0], found.proxies.auc[0]) == ("title", 1)
    assert found.to_dict()["individuals"] == plain.to_dict()["individuals"]


def test_two_columns_that_tell_only_together_rank_first():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.integers(2, size=(4_000, 4)), columns=list("abcd"))
    found = eh.examine(frame.assign(sex=frame.b ^ frame.d), "sex").proxies
    assert set(found.column[:2]) == {"b", "d"}


def test_relationship_tops_the_proxies_for_sex_on_adult():
    assert eh.examine(eh.datasets.load("adult").X, "sex", only="proxies").proxies.column[0] == "relationship"


def test_the_cells_and_the_prejudice_index(staff, result):
    data = result.to_dict()["data"]
    counts = pd.crosstab([staff.sex, staff.race], staff.hired)
    found = {tuple(c["group"].values()): [c["unfavourable"], c["favourable"]] for c in data["cells"]}
    assert found == dict(zip(counts.index, counts.to_numpy().tolist(), strict=True))
    assert (data["empty"], data["empty_count"]) == ([{"sex": "F", "race": "C"}], 1)
    for entry, groups in zip(data["prejudice"], [staff.sex, staff.race, staff.sex + staff.race], strict=True):
        assert entry["index"] == pytest.approx(mutual_info_score(groups, staff.hired))
        scaled = normalized_mutual_info_score(groups, staff.hired, average_method="geometric")
        assert entry["normalised"] == pytest.approx(scaled)
    blanks = {group["group"]: group["rate"] for group in data["missing"][0]["groups"]}
    assert blanks == pytest.approx(staff.pay.isna().groupby(staff.sex).mean().to_dict())


def test_the_recorded_decision_has_counterfactuals_without_a_model(result):
    causes = result.to_dict()["causes"]
    assert causes["paths"]["sex"]["paths"] == [
        {"path": ["sex", "height", "hired"], "unresolved": True, "proxy": True}
    ]
    expected = norm.cdf(0.5 / np.sqrt(2)) - norm.cdf(-1 / np.sqrt(2))
    assert causes["counterfactual"]["attributes"]["sex"]["share"] == pytest.approx(expected, abs=0.05)


def test_a_report_starts_with_the_favourable_outcome_and_holds_nobodys_values(staff, result, tmp_path):
    text = json.dumps(result.to_dict(), allow_nan=False) + repr(result) + result.to_html()
    assert "Favourable decision: hired is yes." in repr(result)[:120]
    assert "person-" not in text
    assert not any(str(height)[:10] in text for height in staff.height)
    result.save(tmp_path / "report.xlsx")


def test_pairs_are_numbered_from_one_among_all_the_rows():
    frame = pd.DataFrame({"sex": ["F", "M"] * 5, "x": [0, 10, 20, 30, 40, 40, 60, 70, 80, 99]})
    frame["ok"] = [None, 1, 1, 1, 0, 1, 1, 1, 1, 1]
    frame["risk"] = [0.5, 0.5, 0.5, 0.5, 0.9, 0.2, 0.5, 0.5, 0.5, 0.5]
    found = eh.examine(frame, "sex", "ok=1", score="risk:low", keep="x").to_dict()["individuals"]
    assert found["pairs"] == [{"rows": [6, 5], "distance": 0, "gap": pytest.approx(0.7)}]


def test_a_model_decides_and_is_flipped(staff):
    X = staff[["sex", "race", "pay"]]
    model = eh.UnmitigatedClassifier(
        "logistic", sensitive=["sex", "race"], use_sensitive=True, favorable="yes"
    )
    model.fit(X, staff.hired)
    data = eh.examine(X, ["sex", "race"], model=model, only="flip_test").to_dict()
    possible = X[X.race != "C"]  # the model never saw a woman of race C
    other = possible.assign(sex=possible.sex.map({"F": "M", "M": "F"}))
    assert data["favourable"]["decision"] == "the model predicts yes"
    assert data["flip_test"]["sex"]["changed"] == (model.predict(possible) != model.predict(other)).sum() > 0


@pytest.mark.parametrize(
    "columns",
    [
        {"sex": ["F"], "ok": [1]},
        {"sex": ["F", "M", None], "ok": [1, 0, None], "x": [np.nan] * 3},
        {"sex": ["F"] * 99, "ok": [1] * 99, "x": [3] * 99},
        {"sex": [None] * 99, "ok": [1, 0, 0] * 33, "x": ["a", "b", None] * 33},
        {"sex": ["F", "M"] * 99, "ok": [1, 0, 0] * 66},
        {"sex": ["F", "M"] * 99, "ok": [1, 0, 0] * 66, "x": [np.nan] * 198, "y": ["same"] * 198},
    ],
)
@pytest.mark.filterwarnings("error::RuntimeWarning")
def test_a_degenerate_table_finds_nothing_and_still_reports(columns):
    found = eh.examine(pd.DataFrame(columns), "sex", "ok=1")
    assert found.subgroups.empty
    assert "NaN" not in json.dumps(found.to_dict())
    assert "Favourable decision" in repr(found)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"only": "flip_test"}, "needs a model"),
        ({"only": "proxy"}, "Did you mean 'proxies'"),
        ({"resolving": "pay"}, "give graph= too"),
        ({"graph": "sex -> pay"}, "must lead to the decision"),
        ({"decision": "sex=F"}, "both sensitive and the decision"),
    ],
)
def test_bad_settings_are_refused(staff, settings, message):
    with pytest.raises(eh.InputError, match=message):
        eh.examine(staff, "sex", **settings)


def test_consistency_leaves_out_the_sensitive_columns():
    frame = pd.DataFrame({"sex": ["F", "M"] * 2, "x": [0, 1, 10, 11]})
    assert eh.consistency(frame, ["no", "yes"] * 2, sensitive="sex", k=1).value == 0
    assert eh.consistency(frame, ["no", "yes"] * 2, k=1).value == 1
    assert eh.consistency(frame, ["no"] * 4, k=1).value == 1


def test_consistency_takes_a_sensitive_measurement_and_a_bundled_data_set():
    frame = pd.DataFrame({"age": np.arange(40) * 7 % 41 + 20, "x": np.arange(40) // 2})
    assert eh.consistency(frame, frame.x % 2, sensitive="age", k=1).value == 1
    data = eh.datasets.load("german")
    assert eh.consistency(data, data.y) == eh.consistency(data.X.drop(columns=data.sensitive), data.y)


def test_an_examination_is_typed_and_frozen_all_the_way_down(staff, result):
    cell = result.data.cells[0]
    assert cell.n == staff.groupby(["sex", "race"]).size().max()
    assert result.causes.paths["sex"].paths[0].path == ("sex", "height", "hired")
    with pytest.raises(FrozenInstanceError):
        result.predictability[0].features[0].auc = 0.5
    with pytest.raises(TypeError):
        cell.group["sex"] = "X"
    assert pickle.loads(pickle.dumps(result)).to_dict() == result.to_dict()


def test_no_figure_depends_on_the_number_of_jobs(staff):
    found = (eh.examine(staff, ["sex", "race"], "hired=yes", label="pay>0", n_jobs=n) for n in (1, 3))
    assert next(found).to_dict() == next(found).to_dict()


def test_one_job_starts_no_thread(staff, monkeypatch):
    started = []
    start = threading.Thread.start
    monkeypatch.setattr(threading.Thread, "start", lambda thread: started.append(thread) or start(thread))
    eh.examine(staff, ["sex", "race"], "hired=yes", n_jobs=1)
    assert not started
    eh.examine(staff, ["sex", "race"], "hired=yes", n_jobs=2)
    assert started


@pytest.mark.filterwarnings("ignore::evenhand.EvenhandWarning")
def test_a_predictor_that_decides_by_group_is_flipped_as_its_classifier_is(staff):
    X = staff[["sex", "race", "height"]]
    model = eh.RejectOptionClassifier("logistic", sensitive=["sex", "race"], favorable="yes").fit(
        X, staff.hired
    )
    found, expected = (eh.flip_test(each, X, ["sex", "race"]) for each in (model.predictor_, model))
    assert found.attributes == expected.attributes
    assert found["sex"].n == (X.race != "C").sum()

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from scipy.stats import fisher_exact

import evenhand as eh


def people(seed, size):
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(
        {
            "sex": rng.choice(["F", "M"], size),
            "race": rng.choice(["A", "B", "C"], size),
            "region": rng.choice(["north", "south", "east", "west"], size),
            "age": rng.integers(20, 70, size),
            "merit": rng.normal(size=size),
        }
    )
    return frame, rng


def planted(seed, size=50_000):
    """Young northern women, 3% of all, lose 25 points. Others gain so that no column or pair shows it."""
    frame, rng = people(seed, size)
    marks = [frame.sex == "F", frame.region == "north", frame.age <= 31]
    effect = np.prod([(mark - mark.mean()) / (1 - mark.mean()) for mark in marks], axis=0)
    frame["hired"] = rng.random(size) < 0.3 + 0.4 * expit(frame.merit) - 0.25 * effect
    return frame, np.all(marks, axis=0)


def unplanted(seed, size):
    frame, rng = people(seed, size)
    frame["able"] = rng.random(size) < expit(frame.merit)
    frame["hired"] = rng.random(size) < expit(2 * frame.merit + (frame.region == "north"))
    return frame


def findings(frame, sensitive=("sex", "race"), **more):
    result = eh.examine(frame, sensitive, "hired=1", only="subgroups", **more)
    return result.to_dict()["subgroups"]["findings"]


def members(frame, finding):
    tests = {"=": "eq", "!=": "ne", "<=": "le", ">": "gt"}
    marks = [frame[column] == value for column, value in finding["group"].items()]
    marks += [getattr(frame[c["column"]], tests[c["operator"]])(c["value"]) for c in finding["conditions"]]
    return np.all(marks, axis=0)


def overlap(first, second):
    return (first & second).sum() / (first | second).sum()


def test_a_subgroup_that_no_single_column_shows_is_found_in_nine_of_ten_seeds():
    hits = 0
    for seed in range(10):
        frame, truth = planted(seed)
        assert truth.mean() == pytest.approx(0.03, abs=0.003)
        assert all(np.ptp(frame.groupby(column).hired.mean()) < 0.025 for column in ("sex", "region"))
        hits += any(overlap(members(frame, finding), truth) > 0.8 for finding in findings(frame))
    assert hits >= 9


def test_decisions_that_follow_merit_alone_give_a_finding_in_at_most_one_of_twenty():
    assert sum(bool(findings(unplanted(seed, 2_000), label="able=1")) for seed in range(40)) <= 2


def test_a_finding_has_its_true_size_and_gap():
    frame, rng = people(0, 20_000)
    truth = (frame.sex == "F") & (frame.race == "B") & (frame.age > 50)
    frame["hired"] = rng.random(len(frame)) < 0.6 - 0.4 * truth
    first = findings(frame)[0]
    assert first["rule"] == "sex = F and race = B and age > 50"
    assert first["size"] == truth.sum()
    assert first["gap_ci"][0] < -0.4 < first["gap_ci"][1]
    sides = [(first["rate"], first["n"]), (first["peer_rate"], first["peers"])]
    table = [[round(rate * n), round((1 - rate) * n)] for rate, n in sides]
    assert 1 <= round(first["p_adjusted"] / fisher_exact(table).pvalue, 3) <= 5


def test_a_gap_that_is_the_same_everywhere_is_given_no_conditions():
    frame, rng = people(1, 20_000)
    frame["hired"] = rng.random(len(frame)) < 0.6 - 0.2 * (frame.sex == "F")
    assert [finding["rule"] for finding in findings(frame)] == ["sex = F"]


def test_a_subgroup_of_errors_is_found_although_its_selection_rate_is_ordinary():
    frame, rng = people(2, 20_000)
    frame["able"] = rng.random(len(frame)) < 0.5
    wrong = rng.random(len(frame)) < np.where((frame.race == "C") & (frame.region == "east"), 0.45, 0.1)
    frame["hired"] = frame.able ^ wrong
    found = {(f["measure"], f["rule"]) for f in findings(frame, label="able=1")}
    assert found == {(measure, "race = C and region = east") for measure in ("tpr", "accuracy")}


def test_people_of_unknown_group_are_nobodys_peers():
    frame, rng = people(3, 6_000)
    frame.loc[:2_000, "sex"] = None
    frame["hired"] = rng.random(len(frame)) < np.where(frame.sex.isna(), 0.9, 0.4)
    assert findings(frame, ["sex"]) == []


def test_a_wide_table_is_searched():
    frame, rng = people(4, 4_000)
    frame = frame.join(pd.DataFrame(rng.normal(size=(4_000, 30))).add_prefix("noise"))
    frame["hired"] = rng.random(4_000) < 0.7 - 0.5 * ((frame.sex == "F") & (frame.region == "west"))
    assert findings(frame, ["sex"])[0]["rule"] == "sex = F and region = west"

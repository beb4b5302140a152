import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from evenhand import InputError
from evenhand.groups import Subgroups, combine, outcome
from evenhand.rules import Rule, ScoreRule, sensitive_rules


def sides(values, rule):
    return outcome(pd.DataFrame({"x": values}), rule)[0].tolist()


@pytest.mark.parametrize(
    ("values", "rule", "expected"),
    [
        (["Yes", " yes ", "NO", None, ""], "x=YES", [1, 1, 0, -1, -1]),
        (["Low", "Medium", "High"], "x=low, medium", [1, 1, 0]),
        (["a,b", "a", "b"], "x=a,b", [1, 0, 0]),
        ([">50K", "<=50K"], "x=>50K", [1, 0]),
        ([">50K", "<=50K"], "x=<=50K", [0, 1]),
        ([1.0, 0.0, np.nan], "x=1", [1, 0, -1]),
        (["1.0", "0"], "x=1", [1, 0]),
        ([True, False], "x=true", [1, 0]),
        (["01", "1"], "x=1", [0, 1]),
        (["A", "A-", "A+"], "x=A", [1, 0, 0]),
        (["Yes", "None", "N/A"], "x=Yes", [1, 0, -1]),
        ([69, 70, 71, np.nan], "x>=70", [0, 1, 1, -1]),
        (["69", "70", "?"], "X < 70", [1, 0, -1]),
        (np.array([0.7, 0.6], dtype="float32"), "x>=0.7", [1, 0]),
    ],
)
def test_a_rule_sorts_values(values, rule, expected):
    assert sides(values, rule) == expected


@pytest.mark.parametrize(
    ("values", "rule", "cause"),
    [
        ([0, 1], "x", "'x=1'"),
        (["Yes", "No"], "x=Yse", "never occurs.*Did you mean 'Yes'"),
        ([">50K", ">50K.", "<=50K"], "x=>50K", "'>50K.' beside '>50K'"),
        (["Yes", "Y", "No"], "x=Yes", "beside"),
        ([">50K", "<=50K"], "x>50K", "write 'x=>50K'"),
        ([0.2, 0.9], "x>=70", "No row meets"),
        (["3", "many"], "x>1", "holds 'many'"),
        ([0, 1], "xx=1", "Did you mean 'x'"),
        ([0, 1], "x=", "nothing after"),
    ],
)
def test_a_rule_that_cannot_be_meant_is_refused(values, rule, cause):
    with pytest.raises(InputError, match=cause):
        sides(values, rule)


def test_a_whole_column_name_wins_over_parsing():
    columns = ["age", "age>25", "t:high"]
    assert Rule.parse("age>25", columns) == Rule("age>25")
    assert Rule.parse("age>25=Yes", columns) == Rule("age>25", "=", "Yes")
    assert Rule.parse("age>30", columns) == Rule("age", ">", "30")
    assert ScoreRule.parse("t:high:low", columns) == ScoreRule("t:high", False)


def subgroups(frame, sensitive):
    return Subgroups.fit(frame, sensitive_rules(sensitive, frame.columns))


def test_subgroups_are_named_in_words_and_blanks_are_not_among_the_others():
    frame = pd.DataFrame({"age": [20, 40, 40], "race": ["White", "Black", None]})
    found, codes = subgroups(frame, ["age>25", "race=white"])
    assert [found.label(code) for code in codes] == [
        "25 or under, White",
        "over 25, not White",
        "over 25, race unknown",
    ]
    assert found.known.tolist() == [True, True, False]


def test_a_measurement_is_not_taken_for_groups_but_codes_are():
    with pytest.raises(InputError, match="'age>"):
        subgroups(pd.DataFrame({"age": range(18, 80)}), "age")
    assert len(subgroups(pd.DataFrame({"county": range(200)}), "county")[0]) == 200


def test_groups_that_differ_by_a_slip_are_refused():
    with pytest.raises(InputError, match="beside"):
        subgroups(pd.DataFrame({"sex": ["Female", "Female.", "Male"]}), "sex")


@given(st.lists(st.tuples(*[st.integers(-1, 3000)] * 3), min_size=1, max_size=40))
def test_combinations_are_numbered_as_numpy_numbers_them(rows):
    _, first, inverse = np.unique(rows, axis=0, return_index=True, return_inverse=True)
    codes, found = combine(list(np.array(rows).T))
    assert (codes.tolist(), found.tolist()) == (inverse.ravel().tolist(), first.tolist())

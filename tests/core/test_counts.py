"""Counts add up to those of all the rows, and a goal judges them."""

import pickle

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from samples import SENSITIVE, decisions, leaves, summed

import evenhand as eh

LOG = decisions(900)
RULES = {
    "sensitive": [*SENSITIVE, "age.years>40"],
    "decision": "hired=Yes",
    "label": "good=1",
    "strata": "role",
}


def figures(result):
    data = result.to_dict()
    data["provenance"].pop("command", None)
    return leaves(data)


@given(cuts=st.sets(st.sampled_from(range(100, 900, 100)), min_size=1, max_size=3), weighted=st.booleans())
def test_the_counts_of_the_parts_give_the_audit_of_the_whole(cuts, weighted):
    rules = {**RULES, "weight": "weight" if weighted else None}
    ordered = LOG.sort_values("race")  # so that parts lack groups, and code the others differently
    ends = [0, *sorted(cuts), len(LOG)]
    parts = [ordered[start:end] for start, end in zip(ends, ends[1:], strict=False)]  # noqa: RUF007
    total = sum(eh.audit(part, **rules).counts for part in parts)
    assert figures(eh.audit(total)) == pytest.approx(figures(eh.audit(LOG, **rules)))


def counts_of(table, **rules):
    return eh.audit(summed(table), "group", "hired=yes", count="n", **rules).counts


def test_groups_are_matched_by_value_whatever_their_spelling():
    january = pickle.loads(pickle.dumps(counts_of({"Women": (10, 100), "men": (30, 100)})))
    february = counts_of({"WOMEN ": (5, 50), "other": (20, 40)})
    groups = eh.audit(january + february).tables[0].groups
    assert [(each.group["group"], each.selected, each.n) for each in groups] == [
        ("men", 30, 100),
        ("other", 20, 40),
        ("Women", 15, 150),
    ]


@pytest.mark.parametrize(
    "change",
    [
        {"decision": "hired=No"},
        {"weight": "weight"},
        {"strata": None},
        {"sensitive": [*SENSITIVE, "age.years>50"]},
    ],
)
def test_counts_that_mean_different_things_do_not_add(change):
    with pytest.raises(eh.InputError, match="add up"):
        eh.audit(LOG, **RULES).counts + eh.audit(LOG, **RULES | change).counts


def test_counts_take_no_new_rules():
    with pytest.raises(eh.InputError, match="leave out label="):
        eh.audit(counts_of({"a": (1, 2), "b": (1, 3)}), label="good=1")


@pytest.mark.parametrize(
    ("rates", "names"),
    [
        (("selection_rate",), ["selection", "parity", "Demographic-Parity", "selection_rate", "worst_ratio"]),
        (("tpr",), ["equal_opportunity", "equal-opportunity", "tpr", "tpr_ratio"]),
        (("tpr", "fpr"), ["equalized_odds", "equalized-odds"]),
    ],
)
def test_a_goal_has_one_meaning_under_all_its_names(rates, names):
    assert {eh.Goal(name) for name in names} == {eh.Goal(names[0])}
    assert eh.Goal(names[0]).rates == rates


def test_a_goal_is_judged_on_its_own_rates():
    """Both groups are selected at 50%, but the true positive rates are 0.9 and 0.6, and the false 0.1 and 0.4."""
    cells = {"a": (900, 100, 100, 900), "b": (600, 400, 400, 600)}
    rows = [
        (group, hired, good, n)
        for group, sizes in cells.items()
        for (hired, good), n in zip([(1, 1), (0, 1), (1, 0), (0, 0)], sizes, strict=True)
    ]
    table = pd.DataFrame(rows, columns=["group", "hired", "good", "n"])
    counts = eh.audit(table, "group", "hired=1", label="good=1", count="n").counts
    judged = [eh.Goal(name).judge(counts) for name in ("selection", "equal_opportunity", "equalized_odds")]
    assert [each.worst_ratio for each in judged] == pytest.approx([1, 2 / 3, 1 / 4])
    assert [(each.verdict, each.met, each.likely) for each in judged[:2]] == [
        ("passes", True, True),
        ("fails", False, False),
    ]
    with pytest.raises(eh.InputError, match="needs counts with label="):
        eh.Goal("tpr").judge(counts_of({"a": (1, 2), "b": (1, 3)}))


def test_a_goal_with_strata_is_judged_within_each():
    """Simpson's paradox: 37% of each sex overall, yet women fare worse in both jobs."""
    clerks = summed({"F": (360, 900), "M": (70, 100)}).assign(job="clerk")
    engineers = summed({"F": (10, 100), "M": (300, 900)}).assign(job="engineer")
    counts = eh.audit(pd.concat([clerks, engineers]), "group", "hired=yes", count="n", strata="job").counts
    overall, within = (eh.Goal(strata=strata).judge(counts) for strata in ((), "job"))
    assert (overall.worst_ratio, overall.verdict) == (1, "passes")
    assert (within.worst_ratio, within.verdict) == (pytest.approx(0.3), "fails")


def test_a_goal_that_cannot_be_measured_is_not_met():
    judged = eh.Goal().judge(counts_of({"a": (10, 100)}))
    assert np.isnan(judged.worst_ratio)
    assert (judged.verdict, judged.met, judged.chance) == ("inconclusive", False, 0)

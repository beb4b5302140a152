"""Audits whose answers are published, or worked out by hand."""

import pandas as pd
import pytest
from pytest import approx
from samples import by_name, summed

import evenhand as eh

LECTURE = pd.DataFrame(
    {
        "sex": list("MFMFMF"),
        "merit": [1, 1, 0, 0, 1, 0],
        "label": [1, 1, 0, 0, 1, 0],
        "decision": [1, 0, 1, 0, 1, 0],
    }
)


def counted(counts, **options):
    return eh.audit(summed(counts), "group", "hired=yes", count="n", **options)


def small(**columns):
    options = {"label": "label=1"} if "label" in columns else {}
    return eh.audit(pd.DataFrame(columns), "group", "decision=1", **options)


@pytest.mark.parametrize(
    ("column", "gap", "given_merit", "ratio"), [("decision", -1, -1, 0), ("label", -1 / 3, 0, 0.5)]
)
def test_binkytes_six_rows(column, gap, given_merit, ratio):
    result = eh.audit(LECTURE, "sex", f"{column}=1", strata="merit")
    women, (_, merit) = by_name(result)["F"], result.to_dict()["tables"][0]["strata"]
    assert (women["parity_difference"], women["impact_ratio"]) == approx((gap, ratio))
    assert (merit["stratum"], merit["groups"][0]["parity_difference"]) == ({"merit": 1}, given_merit)


def test_binkytes_error_counts():
    result = eh.audit(LECTURE, "sex", "decision=1", label="label=1")
    assert [result.to_dict()["overall"][kind] for kind in ("tp", "tn", "fp", "fn")] == [2, 2, 1, 1]
    assert by_name(result)["F"]["equal_opportunity_difference"] == -1
    women = by_name(
        eh.audit(LECTURE.assign(decision=[1, 1, 1, 0, 1, 0]), "sex", "decision=1", label="label=1")
    )["F"]
    assert (women["parity_difference"], women["equal_opportunity_difference"]) == approx((-2 / 3, 0))


def test_decisions_to_change_in_section_3_2_of_the_thesis():
    ways = by_name(counted({"a": (17, 31), "b": (134, 181), "rest": (59, 88)}))["a"]["remedies"]
    assert [(way["added"], way["removed"]) for way in ways.values()] == [(2, 0), (2, 2), (0, 10)]
    assert [way["ratio"] for way in ways.values()] == approx([0.828, 0.840, 0.8005], abs=5e-4)
    assert (ways["swap"]["accuracy_cost"], ways["swap"]["f1_cost"]) == approx((4 / 300, 1 - 416 / 420))
    assert ways["approve_more"]["f1_cost"] == approx(1 - 420 / 422)


def test_propublicas_tables():
    counts = {
        "African-American": [990, 805, 532, 1369],
        "Caucasian": [1139, 349, 461, 505],
        "Other": [552, 128, 223, 161],
    }
    cells = [("Low", 0), ("High", 0), ("Low", 1), ("Medium", 1)]
    rows = [(race, *cell, n) for race, row in counts.items() for cell, n in zip(cells, row, strict=True)]
    result = eh.audit(
        pd.DataFrame(rows, columns=["race", "risk", "recid", "n"]),
        "race",
        "risk=Low",
        label="recid=0",
        count="n",
    )
    assert [result.to_dict()["overall"][kind] for kind in ("tp", "fn", "fp", "tn")] == [
        2681,
        1282,
        1216,
        2035,
    ]
    black, white = by_name(result)["African-American"], by_name(result)["Caucasian"]
    published = (0.4485, 0.2799, 0.2345, 0.4772)  # ProPublica takes high risk as positive, so the names swap
    assert (black["fnr"], black["fpr"], white["fnr"], white["fpr"]) == approx(published, abs=5e-5)


def test_a_handful_of_rows_sets_no_headline_but_is_listed():
    result = counted({"a": (450, 900), "b": (400, 1000), "two": (2, 2), "four": (0, 4)})
    assert result.worst_ratio == approx(0.8)
    assert by_name(result)["two"]["n"] == 2


@pytest.mark.parametrize(
    ("race", "expected"),
    [
        ("B", (0.5528, -2.3738, 0.023026, 7.279, 0.33395, 5.3481, 0.020745, 0.9879)),
        ("H", (0.4327, -2.8378, 0.007247, 7.868, 0.23026, 7.8564, 0.005064, 0.5676)),
    ],
)
def test_ricci_v_destefano(race, expected):
    captain, lieutenant = (
        {"W": (16, 25), "B": (3, 8), "H": (3, 8)},
        {"W": (25, 43), "B": (6, 19), "H": (3, 15)},
    )
    frame = pd.concat([summed(captain).assign(post="captain"), summed(lieutenant).assign(post="lieutenant")])
    group = by_name(eh.audit(frame, "group", "hired=yes", count="n", strata="post"))[race]
    tests = ("mantel_haenszel_odds_ratio", "mantel_haenszel_chi2", "mantel_haenszel_p", "breslow_day_p")
    assert [group[name] for name in ("impact_ratio", "z", "p_fisher", "shortfall", *tests)] == approx(
        expected, rel=2e-4
    )


def test_the_example_in_the_rules_of_local_law_144():
    men = [(90, 205), (215, 412), (95, 226), (37, 87), (167, 321), (11, 24), (52, 115)]
    women = [(82, 190), (197, 385), (75, 164), (15, 32), (135, 295), (7, 17), (44, 98)]
    published = [0.841, 1, 0.806, 0.815, 0.997, 0.878, 0.866, 0.827, 0.981, 0.876, 0.898, 0.877, 0.789, 0.860]
    result = counted(dict(enumerate(men + women)))
    categories = result.to_dict()["tables"][0]["local_law_144"]["categories"]
    assert [category["impact_ratio"] for category in categories] == approx(published, abs=6e-4)
    assert [category["n"] for category in categories if category["under_two_percent"]] == [24, 32, 17]
    assert result.verdict == "inconclusive"


def test_exactly_four_fifths_is_not_below_it():
    assert by_name(counted({"a": (2, 3), "b": (5, 6)}))["a"]["below_four_fifths"] is False
    assert by_name(counted({"a": (1_999_999, 3_000_000), "b": (5, 6)}))["a"]["below_four_fifths"] is True


@pytest.mark.parametrize(
    "values", [["yes", "yes", "no", "no"], [0.9, 0.8, 0.1, 0.2], ["low", "mid", "high", "high"]]
)
def test_no_favourable_value_is_guessed(values):
    with pytest.raises(eh.InputError, match="such as 'decision="):
        eh.audit(pd.DataFrame({"group": list("aabb"), "decision": values}), "group", "decision")


def test_blanks_are_counted_and_join_no_group():
    result = small(
        group=[*"aabb", None, " ", "a"], decision=[1, 0, 1, 0, 1, 1, None], label=[1, None, 1, 0, 1, 1, 1]
    )
    data = result.to_dict()
    assert (data["rows"], data["tables"][0]["unknown"], data["blank"]) == (6, 2, {"decision": 1, "label": 1})
    assert [(group["n"], group["tn"]) for group in by_name(result).values()] == [(2, 0), (2, 1)]


def test_a_rate_without_a_denominator_is_undefined_with_the_reason():
    group = by_name(small(group=list("aabb"), label=[1, 0, 0, 0], decision=[1, 0, 0, 0]))["b"]
    assert group["tpr"] is group["tpr_gap"] is group["equalized_odds_gap"] is None
    assert group["undefined"]["tpr_gap"] == "the group has no favourable labels"


def test_against_a_reference_rate_of_zero_only_the_difference_is_given():
    group = by_name(counted({"a": (0, 40), "b": (10, 40)}, reference={"group": "a"}))["b"]
    assert (group["impact_ratio"], group["below_four_fifths"], group["parity_difference"]) == (
        None,
        None,
        0.25,
    )


@pytest.mark.parametrize("others", [{"b": (5, 100), "c": (6, 100)}, {"b": (5, 10)}])
def test_one_selected_person_is_inconclusive(others):
    group = by_name(counted({"a": (1, 1), **others}))["a"]
    assert (group["selection_rate_ci"], group["verdict"]) == (approx([0.21, 1], abs=0.005), "inconclusive")


def test_one_group_is_nothing_to_compare():
    result = counted({"a": (500, 900)})
    assert (result.verdict, result.worst_ratio) == ("inconclusive", None)
    assert "nothing to compare" in result.finding


def test_opposite_gaps_cancel_in_average_odds_but_not_in_equalized_odds():
    pair = small(group=list("aabb"), label=[1, 0, 1, 0], decision=[1, 0, 0, 1]).pair(
        {"group": "b"}, {"group": "a"}
    )
    assert (pair["average_odds_difference"], pair["equalized_odds_gap"]) == (0, 1)


def test_a_named_reference_changes_ratios_but_no_verdict():
    counts = {"a": (100, 400), "b": (200, 400), "c": (195, 400)}
    named = by_name(counted(counts, reference={"group": "A"}))
    assert named["b"]["impact_ratio"] == 2
    assert [group["verdict"] for group in named.values()] == ["fails", "passes", "passes"]


def test_weights_use_the_effective_sample_size():
    frame = pd.DataFrame({"group": list("aaabb"), "hired": [1, 0, 0, 1, 0], "w": [4, 1, 1, 1, 1]})
    group = by_name(eh.audit(frame, "group", "hired=1", weight="w"))["a"]
    assert (group["n"], group["selection_rate"], group["effective_n"], group["p_fisher"]) == (
        3,
        approx(2 / 3),
        2,
        None,
    )


@pytest.mark.parametrize(
    ("option", "value"), [("weight", -1), ("weight", None), ("count", 1.5), ("count", float("inf"))]
)
def test_impossible_weights_and_counts_are_refused(option, value):
    frame = pd.DataFrame({"group": list("ab"), "hired": [1, 0], "w": [1, value]})
    with pytest.raises(eh.InputError, match="zero or more"):
        eh.audit(frame, "group", "hired=1", **{option: "w"})


def test_too_many_groups_are_refused():
    with pytest.raises(eh.InputError, match="5,000 groups"):
        small(group=[f"g{i}" for i in range(5001)], decision=1)


def test_an_id_in_a_huge_file_is_refused_before_counting(tmp_path, monkeypatch):
    pd.DataFrame({"id": range(2_100_000), "hired": 1}).to_parquet(tmp_path / "huge.parquet")
    monkeypatch.delattr("evenhand.preparing.aggregate.Aggregation.counts")
    with pytest.raises(eh.InputError, match="5,000 groups"):
        eh.audit(tmp_path / "huge.parquet", "id", "hired=1")


def test_the_decisions_own_cutoff_is_among_those_tried():
    frame = pd.DataFrame({"sex": ["F", "M"] * 500, "points": range(1000)})
    table = eh.audit(frame, "sex", "points>=713", score="points:high").tables[0]
    tried = {step["cutoff"]: [group["selected"] for group in step["groups"]] for step in table["cutoffs"]}
    assert tried[713] == [143, 144]

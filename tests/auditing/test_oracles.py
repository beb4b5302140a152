"""Agreement with fairlearn, SciPy, scikit-learn and statsmodels on generated tables."""

import numpy as np
import pandas as pd
import pytest
from fairlearn import metrics as fair
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx
from samples import by_name, decisions, leaves, summed
from scipy import stats
from sklearn import metrics
from statsmodels.stats import proportion
from statsmodels.stats.contingency_tables import StratifiedTable

import evenhand as eh
from evenhand.measures.intervals import Share
from evenhand.measures.significance import fisher

LOG = decisions().dropna()
EVERYTHING = {"label": "good=1", "score": "points:high", "strata": "role"}
cell = st.one_of(st.integers(0, 12), st.integers(0, 3000))


@pytest.mark.parametrize("weight", [None, "weight"])
def test_rates_agree_with_fairlearn(weight):
    oracles = {
        "selection_rate": fair.selection_rate,
        "tpr": fair.true_positive_rate,
        "fpr": fair.false_positive_rate,
        "tnr": fair.true_negative_rate,
        "fnr": fair.false_negative_rate,
        "ppv": metrics.precision_score,
        "accuracy": metrics.accuracy_score,
    }
    extra = {name: {"sample_weight": LOG[weight]} for name in oracles if weight}
    truth = {"y_true": LOG["good"].astype(int), "y_pred": (LOG["hired"] == "Yes").astype(int)}
    frame = fair.MetricFrame(
        metrics=oracles, **truth, sensitive_features=LOG[["race", "sex"]], sample_params=extra
    )
    result = eh.audit(LOG, ["race", "sex"], "hired=Yes", label="good=1", weight=weight)
    for names, expected in frame.by_group.iterrows():
        assert {name: by_name(result, 2)[" ".join(names)][name] for name in oracles} == approx(dict(expected))
    assert result.worst_ratio == approx(frame.ratio()["selection_rate"])
    assert result.pairs()["equalized_odds_gap"].max() == approx(frame.difference()[["tpr", "fpr"]].max())


@given(cell, cell, cell, cell)
def test_fisher_agrees_with_scipy(a, b, c, d):
    found, table = fisher(Share.of(a, a + b), Share.of(c, c + d)), [[a, b], [c, d]]
    assert found.two_sided == approx(stats.fisher_exact(table).pvalue, rel=1e-6, abs=1e-290)
    assert found.lower == approx(stats.fisher_exact(table, "less").pvalue, rel=1e-6, abs=1e-290)


def test_fisher_on_millions_of_rows():
    expected = stats.fisher_exact([[999_000, 2_001_000], [1_667_000, 3_333_000]]).pvalue
    assert fisher(Share.of(999_000, 3e6), Share.of(1_667_000, 5e6)).two_sided == approx(expected, rel=1e-5)


@given(*[st.integers(1, 300)] * 4)
def test_intervals_and_z_agree_with_statsmodels(a, b, c, d):
    frame = summed({"a": (a, a + b), "b": (c, c + d)})
    group = by_name(eh.audit(frame, "group", "hired=yes", count="n", reference={"group": "b"}))["a"]
    assert group["selection_rate_ci"] == approx(proportion.proportion_confint(a, a + b, method="wilson"))
    assert group["parity_difference_ci"] == approx(
        proportion.confint_proportions_2indep(a, a + b, c, c + d, "newcomb")
    )
    assert group["z"] == approx(proportion.proportions_ztest([a, c], [a + b, c + d])[0], abs=1e-9)


@given(st.lists(st.tuples(*[st.integers(1, 60)] * 4), min_size=2, max_size=5))
def test_stratified_tests_agree_with_statsmodels(layers):
    frame = pd.concat(
        summed({"a": (a, a + b), "b": (c, c + d)}).assign(s=i) for i, (a, b, c, d) in enumerate(layers)
    )
    group = by_name(eh.audit(frame, "group", "hired=yes", count="n", strata="s", reference={"group": "b"}))[
        "a"
    ]
    oracle = StratifiedTable([np.reshape(layer, (2, 2)) for layer in layers])
    assert group["mantel_haenszel_odds_ratio_ci"] == approx(oracle.oddsratio_pooled_confint())
    assert group["conditional_impact_ratio"] == approx(oracle.riskratio_pooled)
    assert group["mantel_haenszel_p"] == approx(oracle.test_null_odds().pvalue, abs=1e-9)
    if oracle.oddsratio_pooled != approx(1):  # there, statsmodels divides by zero
        assert group["breslow_day_p"] == approx(oracle.test_equal_odds().pvalue, abs=1e-6)


@pytest.mark.parametrize(("end", "sign"), [("high", 1), ("low", -1)])
def test_score_measures_agree_with_scikit_learn_and_scipy(end, sign):
    groups = by_name(eh.audit(LOG, "race", "hired=Yes", label="good=1", score=f"points:{end}"))
    for race, rows in LOG.groupby("race"):
        positive, group = rows.loc[rows["good"] == 1, "points"], groups[race]
        assert group["auc"] == approx(metrics.roc_auc_score(rows["good"], sign * rows["points"]))
        assert group["scoring_rate"] == approx((sign * rows["points"] > sign * LOG["points"].median()).mean())
        assert group["mean_score_positive_ci"] == approx(stats.ttest_1samp(positive, 0).confidence_interval())
        for band in group["calibration"]:
            inside = rows[rows["points"].between(band["from"], band["to"])]
            assert (band["n"], band["base_rate"]) == (len(inside), approx(inside["good"].mean()))


def test_binned_scores_keep_the_median_exact_despite_an_outlier():
    rng = np.random.default_rng(0)
    points = np.r_[rng.normal(size=59_999), 1e9]
    frame = pd.DataFrame(
        {"g": np.arange(60_000) % 2, "points": points, "good": points + rng.normal(size=60_000) > 0}
    )
    result = eh.audit(frame, "g", "points>0", label="good=1", score="points:high")
    rows, group = frame[frame["g"] == 0], by_name(result)["0"]
    assert result.to_dict()["score"]["median"] == approx(np.median(points), abs=1e-12)
    assert group["scoring_rate"] == approx((rows["points"] > np.median(points)).mean(), abs=1e-12)
    assert group["auc"] == approx(metrics.roc_auc_score(rows["good"], rows["points"]), abs=1e-4)


def figures(frame, decision="hired=Yes", **options):
    data = eh.audit(frame, ["race", "sex"], decision, **{**EVERYTHING, **options}).to_dict()
    return {**leaves(data["tables"]), "fingerprint": data["provenance"]["fingerprint"]}


def test_row_order_and_coding_change_nothing():
    log = decisions()
    recoded = log.sample(frac=1, random_state=0).assign(
        hired=lambda f: f["hired"].map({"Yes": 0, "No": 7}),
        good=lambda f: f["good"].map({1: "fine", 0: "poor"}),
        race=lambda f: f["race"].astype("category"),
        sex=lambda f: f["sex"].where(np.arange(len(f)) % 9 > 0, " " + f["sex"].str.lower()),
    )
    assert figures(recoded, "hired=0", label="good=fine") == approx(figures(log))


def test_a_count_is_the_same_as_repeated_rows():
    log = decisions(400).assign(n=lambda f: (4 * f["weight"]).astype(int) - 1)
    assert figures(log, count="n") == approx(figures(log.loc[log.index.repeat(log["n"])]))

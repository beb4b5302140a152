import numpy as np
import pandas as pd
import pytest
from aif360.sklearn.preprocessing import Reweighing
from hypothesis import given, settings
from hypothesis import strategies as st
from methods.populations import biased, numerical_gradient, rates, worst_ratio
from sklearn.linear_model import LogisticRegression

import evenhand as eh
from evenhand.methods.before.lfr import Loss
from evenhand.methods.before.optimized import solve
from evenhand.methods.subgroups import averaging_matrix

pytestmark = pytest.mark.filterwarnings("ignore::evenhand.EvenhandWarning")

THREE_GROUPS = pd.DataFrame({"group": list("aaaabbbbcccc"), "merit": [4, 3, 2, 1] * 3})
ONE_TWO_THREE = np.array([1, 0, 0, 0, 1, 1, 0, 0, 1, 1, 1, 0])


class Unweighted(LogisticRegression):
    def fit(self, X, y):
        return super().fit(X, y)


def prepared(method, X, y, **settings):
    return method("logistic", sensitive="group", **settings).fit(X, y).prepare(X, y)


def test_reweighing_gives_the_lectures_weights():
    X = pd.DataFrame({"group": list("MFMFMF"), "merit": [1, 1, 0, 0, 1, 0]})
    weights = prepared(eh.ReweighingClassifier, X, [1, 1, 0, 0, 1, 0]).sample_weight
    assert weights == pytest.approx([0.75, 1.5, 1.5, 0.75, 0.75, 0.75])


def test_reweighing_three_groups():
    model = eh.ReweighingClassifier(sensitive="group").fit(THREE_GROUPS, ONE_TWO_THREE)
    found = [(group["favourable"], group["unfavourable"]) for group in model.details()["weights"]]
    np.testing.assert_allclose(found, [(2, 2 / 3), (1, 1), (2 / 3, 2)])


def test_the_weight_of_an_empty_cell_is_undefined():
    model = eh.ReweighingClassifier(sensitive="group").fit(THREE_GROUPS, [0] * 4 + [1, 0] * 4)
    assert model.details()["weights"][0]["favourable"] is None


@settings(derandomize=True, max_examples=20, deadline=None)
@given(st.lists(st.tuples(st.integers(1, 9), st.integers(1, 9)), min_size=2, max_size=6))
def test_reweighing_makes_the_label_independent_of_the_group(sizes):
    cells = np.repeat(np.arange(2 * len(sizes)), np.ravel(sizes))
    X, y = pd.DataFrame({"group": cells // 2, "merit": np.arange(len(cells))}), cells % 2
    weights = prepared(eh.ReweighingClassifier, X, y).sample_weight
    np.testing.assert_allclose(np.bincount(X.group, weights * y) / np.bincount(X.group, weights), y.mean())


def test_reweighing_agrees_with_aif360():
    X, y = biased(300)
    _, expected = Reweighing("group").fit_transform(X.set_index("group"), y)
    np.testing.assert_allclose(prepared(eh.ReweighingClassifier, X, y).sample_weight, expected)


def test_reweighing_resamples_for_a_learner_without_weights():
    X, y = biased()
    resampled, weighted = (
        eh.ReweighingClassifier(learner, sensitive="group").fit(X, y).predict_proba(X)
        for learner in (Unweighted(), LogisticRegression())
    )
    plain = eh.UnmitigatedClassifier(Unweighted(), sensitive="group").fit(X, y).predict_proba(X)
    assert np.abs(resampled - weighted).mean() < np.abs(plain - weighted).mean() / 3


@pytest.mark.parametrize(("level", "expected"), [(1, [6, 7, 8] * 2), (0.2, [2, 3, 4, 10, 11, 12])])
def test_repair_moves_both_groups_to_the_median(level, expected):
    X = pd.DataFrame({"group": list("aaabbb"), "points": [1, 2, 3, 11, 12, 13]})
    model = eh.RepairClassifier(sensitive="group", level=level).fit(X, [0, 1, 1, 0, 0, 1])
    assert model.prepare(X).X.points.tolist() == pytest.approx(expected)
    assert model.prepare(X[4:5]).X.points.tolist() == pytest.approx(expected[4:5])


def test_repair_keeps_ranks_gaps_and_categories():
    X, y = biased(900)
    X.loc[:9, "proxy"] = np.nan
    table = prepared(eh.RepairClassifier, X, y).X
    assert table.kind.equals(X.kind)
    assert table.proxy.isna().equals(X.proxy.isna())
    assert np.ptp(rates(X.group, table.proxy)) < 0.02
    for _, inside in X.dropna().sort_values("proxy").groupby("group"):
        assert table.proxy[inside.index].is_monotonic_increasing


def test_repair_says_when_it_has_no_numbers():
    X, y = biased(200)
    assert (
        "No feature was repaired"
        in eh.RepairClassifier(sensitive="group").fit(X[["group", "kind"]], y).notes_[0]
    )


def test_massaging_flips_the_labels_nearest_the_border():
    assert prepared(eh.MassagingClassifier, THREE_GROUPS, ONE_TWO_THREE).y.tolist() == [1, 1, 0, 0] * 3


def test_preferential_sampling_repeats_and_drops_rows_at_the_border():
    table = prepared(eh.PreferentialSamplingClassifier, THREE_GROUPS, ONE_TWO_THREE)
    assert table.X.merit.tolist() == [4, 4, 2, 1, 4, 3, 2, 1, 4, 3, 1, 1]
    assert table.y.tolist() == [1, 1, 0, 0] * 3


def test_class_balancing_finds_clusters_and_balances_each():
    rng = np.random.default_rng(0)
    side = np.repeat([0, 1], 200)
    X = pd.DataFrame({"group": side, "a": rng.normal(20 * side), "b": rng.normal(20 * side)})
    y = np.r_[np.arange(200) < 40, np.arange(200) < 150].astype(int)
    table = prepared(eh.ClassBalancingClassifier, X, y, drop=0)
    assert pd.crosstab(table.X.a > 10, table.y).to_numpy().tolist() == [[160, 160], [150, 150]]
    assert len(prepared(eh.ClassBalancingClassifier, X, y, drop=0.5).y) < 400


def test_optimized_mapping_by_hand():
    """With one cell only labels can change. Rates of 0.2 and 0.8 meet at 0.5, which keeps the total."""
    mapping, missed = solve(np.array([[[80, 20]], [[20, 80]]]), np.zeros((1, 1)), 1.0, 3.0)
    assert not missed
    np.testing.assert_allclose(mapping[:, 0, :, 0, 1], [[30 / 80, 1], [0, 50 / 80]], atol=1e-8)


def test_optimized_meets_its_target_in_the_table_or_says_not():
    X, y = biased()
    assert worst_ratio(X.group, prepared(eh.OptimizedPreprocessingClassifier, X, y, target=0.95).y) > 0.9
    with pytest.warns(eh.EvenhandWarning, match="out of reach"):
        stuck = prepared(eh.OptimizedPreprocessingClassifier, X, y, distortion=0)
    np.testing.assert_array_equal(stuck.y, y)


def test_optimized_works_on_the_observed_cells():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.choice(list("vwxyz"), (50, 12))).add_prefix("c").assign(group=list("ab") * 25)
    model = eh.OptimizedPreprocessingClassifier(sensitive="group", features=12).fit(
        X, rng.integers(2, size=50)
    )
    assert model.details()["cells"] <= 50
    assert len(model.predict(X)) == 50


def test_lfr_loss_and_gradient():
    rng = np.random.default_rng(0)
    x, y, groups = rng.normal(size=(30, 4)), rng.integers(2, size=30), np.arange(30) % 3
    loss, table = Loss(x, y, averaging_matrix(groups, np.arange(2)), 1.5, 0.3), rng.normal(0, 0.4, (3, 5))
    mix = np.exp(-((x[:, None] - table[:, :4]) ** 2).sum(axis=2))
    mix /= mix.sum(axis=1, keepdims=True)
    chance = mix @ (1 / (1 + np.exp(-table[:, 4])))
    gaps = np.array([mix[groups == group].mean(axis=0) - mix.mean(axis=0) for group in (0, 1)])
    rebuilding = ((x - mix @ table[:, :4]) ** 2).sum() - (x**2).sum()  # the last term is a constant
    expected = -np.log(np.where(y, chance, 1 - chance)).mean() + 0.75 * np.hypot(gaps, 0.01).sum()
    value, gradient = loss(table.ravel())
    assert value == pytest.approx(expected + 0.3 * rebuilding / 30)
    np.testing.assert_allclose(gradient, numerical_gradient(lambda p: loss(p)[0], table.ravel()), atol=1e-7)


def test_lfr_hands_out_a_mix_that_groups_share():
    X, y = biased(900)
    mix = eh.LFRClassifier(sensitive="group", prototypes=4).fit(X, y).prepare(X.drop(columns="group")).X
    assert list(mix) == [f"prototype_{number}" for number in (1, 2, 3, 4)]
    np.testing.assert_allclose(mix.sum(axis=1), 1)
    assert mix.groupby(X.group).mean().agg(np.ptp).max() < 0.02


@pytest.mark.parametrize(
    "method",
    [eh.ReweighingClassifier, eh.RepairClassifier, eh.MassagingClassifier, eh.PreferentialSamplingClassifier],
)
def test_the_prepared_table_trains_the_same_model_elsewhere(method):
    X, y = biased(600)
    X, y = X.drop(columns="kind"), np.where(y, "hired", "refused")
    learner = LogisticRegression(C=1e9, tol=1e-10, max_iter=1000)
    model = method(learner, sensitive="group", favorable="hired").fit(X, y)
    elsewhere = learner.fit(*model.prepare(X, y))
    np.testing.assert_allclose(elsewhere.predict_proba(model.prepare(X).X), model.predict_proba(X), atol=1e-5)

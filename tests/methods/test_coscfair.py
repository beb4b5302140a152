import numpy as np
import pandas as pd
import polars as pl
import pytest
from pytest import approx
from samples import SENSITIVE, applicants
from scipy.spatial.distance import cdist
from sklearn.base import BaseEstimator
from sklearn.cluster import KMeans
from sklearn.decomposition import PCA
from sklearn.metrics import adjusted_rand_score, silhouette_samples
from sklearn.mixture import GaussianMixture
from sklearn.model_selection import GridSearchCV, cross_validate
from sklearn.neighbors import KNeighborsClassifier
from sklearn.preprocessing import minmax_scale, scale

import evenhand as eh
from evenhand.methods.coscfair.cmeans import silhouettes
from evenhand.methods.coscfair.projection import fit_projection
from evenhand.predictor.clusters import FuzzyClusters, project
from evenhand.predictor.encoding import Encoder
from evenhand.predictor.rows import Rows

pytestmark = pytest.mark.filterwarnings("ignore::evenhand.EvenhandWarning")
X, Y = applicants(900)
CELL = ["cluster", *SENSITIVE, "label"]


def fitted(X=X, y=Y, **settings):
    return eh.COSCFairClassifier(**{"estimator": "logistic", "sensitive": SENSITIVE, **settings}).fit(X, y)


@pytest.mark.parametrize("categories", [[], ["district", "role"]])
def test_the_projection_is_pca_of_the_famd_matrix(categories):
    numbers = X[["skill", "years"]].assign(noise=np.random.default_rng(0).random(len(X)))
    matrix = minmax_scale(numbers)
    if categories:
        dummies = pd.get_dummies(X[categories]).astype(float)
        matrix = np.c_[scale(numbers), dummies / np.sqrt(dummies.mean())]
    rows = Rows(*Encoder.fit(numbers.join(X[categories])))
    projection, oracle = fit_projection(rows, 3), PCA(3)
    assert np.abs(project(projection, rows)) == approx(np.abs(oracle.fit_transform(matrix)), abs=1e-8)
    assert projection.explained == approx(oracle.explained_variance_ratio_)


def test_memberships_fall_with_the_square_of_distance():
    shares = FuzzyClusters(np.array([[0.0], [3.0]])).memberships(np.array([[1.0], [3.0]]))
    assert shares == approx(np.array([[0.8, 0.2], [0, 1]]))


def test_silhouettes_agree_with_scikit_learn():
    points, labels = np.random.default_rng(0).random((60, 3)), np.r_[np.arange(59) % 3, 7]
    assert silhouettes(cdist(points, points), labels) == approx(silhouette_samples(points, labels))


def noisy_table(shift):
    rng, truth = np.random.default_rng(0), np.arange(300) % 3
    points = rng.normal(size=(300, 53)) + shift * np.eye(53)[truth]
    return (
        pd.DataFrame(points).add_prefix("f").assign(sex=rng.integers(2, size=300)),
        rng.integers(2, size=300),
        truth,
    )


def test_three_clusters_are_found_among_fifty_noise_columns():
    frame, y, truth = noisy_table(5)
    assert (
        adjusted_rand_score(truth, fitted(frame, y, sensitive="sex").memberships(frame).argmax(axis=1)) > 0.9
    )


def test_collapse_is_said_and_recovered_from():
    frame, y, _ = noisy_table(5)
    with pytest.warns(eh.EvenhandWarning, match="collapsed"):
        model = fitted(frame, y, sensitive="sex", n_components=40)
    assert model.memberships(frame).max(axis=1).mean() > 0.6


def test_a_table_without_clusters_is_said_to_have_none():
    with pytest.warns(eh.EvenhandWarning, match="Could not find distinct clusters"):
        fitted(*noisy_table(0)[:2], sensitive="sex")


def test_the_balanced_table_keeps_every_row_and_adds_plausible_ones():
    model = fitted(max_growth=100)
    table = model.balanced_table(X, Y)
    assert (table.groupby(CELL).size().groupby("cluster").nunique() == 1).all()
    assert len(table) == model.cells_["after"].sum()
    original, added = table[~table["synthetic"]], table[table["synthetic"]]
    assert sorted(zip(original["skill"], original["race"], original["label"], strict=True)) == sorted(
        zip(X["skill"], X["race"], Y, strict=True)
    )
    assert set(added["role"]) <= set(X["role"]) and added["years"].dtype.kind == "i"
    inside = added.join(original.groupby(CELL)["skill"].agg(["min", "max"]), on=CELL)
    assert inside["skill"].between(inside["min"], inside["max"]).all()
    assert not set(added["skill"]) <= set(X["skill"])


def test_growth_is_capped_and_weights_make_up_the_rest():
    table = fitted(max_growth=1.2).balanced_table(X, Y)
    assert len(X) < len(table) <= 1.2 * len(X)
    assert table.groupby(CELL)["weight"].sum().groupby("cluster").std().max() == approx(0, abs=1e-9)


def test_favourable_only_oversampling_evens_the_label_rates():
    table = fitted(oversample="favorable", n_clusters=1).balanced_table(X, Y)
    assert (table.loc[table["synthetic"], "label"] == 1).all()
    assert np.ptp(table.groupby(SENSITIVE)["label"].mean()) < 0.01


def test_each_strategy_decides_as_defined():
    weighted, nearest = fitted(n_clusters=4), fitted(n_clusters=4, strategy="nearest")
    votes = np.column_stack(
        [model.score(weighted.encode(X)) >= 0.5 for model in weighted.predictor_.root.members]
    )
    shares = weighted.memberships(X)
    assert (weighted.predict(X) == ((shares * votes).sum(axis=1) >= 0.5)).all()
    assert (nearest.predict(X) == votes[np.arange(len(X)), shares.argmax(axis=1)]).all()
    assert fitted(strategy="single").score(X, Y) > 0.7


def test_a_cluster_with_one_label_votes_that_label():
    frame = pd.DataFrame({"sex": ["F", "M"] * 50, "x": np.r_[np.linspace(0, 1, 50), np.linspace(9, 10, 50)]})
    model = fitted(frame, frame["x"] > 5, sensitive="sex", n_clusters=2)
    assert (model.predict(frame) == (frame["x"] > 5)).all()
    assert "4 empty cell(s)" in model.notes_[0]


def test_restricting_by_subgroup_skips_clusters_that_never_saw_it():
    frame = pd.DataFrame(
        {"sex": ["F"] * 50 + ["M"] * 50, "x": np.r_[np.linspace(0, 1, 50), np.linspace(9, 10, 50)]}
    )
    model = fitted(frame, frame["x"] > 5, sensitive="sex", n_clusters=2, by_subgroup=True)
    assert not model.blind
    assert model.predict(pd.DataFrame({"sex": ["F", "M"], "x": 9.5})).tolist() == [False, True]


class RepeatFirst(BaseEstimator):
    """An oversampler with imbalanced-learn's interface."""

    def __init__(self, sampling_strategy=None):
        self.sampling_strategy = sampling_strategy

    def fit_resample(self, X, y):
        rows = np.r_[np.arange(len(X)), [y.argmax()] * (self.sampling_strategy[1] - y.sum())]
        return X[rows], y[rows]


def test_the_parts_can_be_swapped():
    assert set(np.unique(fitted(clusterer=KMeans(3), n_components=None).memberships(X))) == {0, 1}
    assert (
        fitted(clusterer=GaussianMixture(2), estimator=KNeighborsClassifier(15), max_growth=20).score(X, Y)
        > 0.6
    )
    table = fitted(oversampler=RepeatFirst(), n_clusters=1).balanced_table(X, Y).round(6)
    assert len(table) > len(X) == len(table[X.columns].drop_duplicates())


@pytest.mark.parametrize("frame", [X, pl.from_pandas(X)], ids=["pandas", "polars"])
def test_cross_validation_and_grid_search_take_raw_frames(frame):
    model = eh.COSCFairClassifier("logistic", sensitive=SENSITIVE)
    scoring = {"accuracy": "accuracy", "ratio": eh.scorer(), "gap": eh.scorer("parity_difference")}
    found = cross_validate(model, frame, Y, cv=2, scoring=scoring, return_estimator=True, return_indices=True)
    test = X.iloc[found["indices"]["test"][0]]
    rates = (
        test.assign(decision=found["estimator"][0].predict(test))
        .groupby(SENSITIVE)["decision"]
        .agg(["mean", "size"])
    )
    rates = rates.loc[rates["size"] >= 30, "mean"]
    assert (found["test_ratio"][0], found["test_gap"][0]) == approx(
        (rates.min() / rates.max(), -np.ptp(rates))
    )
    search = GridSearchCV(
        model, {"strategy": ["single", "weighted"]}, scoring=scoring, refit="ratio", cv=2
    ).fit(frame, Y)
    assert len(search.predict(frame)) == len(X)


def test_german_credit_comes_out_near_the_thesis():
    """Table 5.3 has DI 0.911 at accuracy 0.749; benchmarks/thesis.py runs all ten splits and all data sets."""
    data = eh.datasets.load("german")
    runs = [eh.fit(data.X, data.y, data.sensitive, method="coscfair", random_state=seed) for seed in range(4)]
    figures = [run.to_dict()["holdout"]["model"] for run in runs]
    assert np.mean([each["impact_ratio"] for each in figures]) > 0.8
    assert np.mean([each["accuracy"] for each in figures]) > 0.7

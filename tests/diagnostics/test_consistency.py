import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial.distance import cdist
from sklearn.neighbors import NearestNeighbors

from evenhand import InputError, consistency
from evenhand.diagnostics.consistency import Neighbours
from evenhand.predictor.encoding import Encoder


def neighbours(frame, **settings):
    return Neighbours.of(*Encoder.fit(frame), **settings)


def points(frame):
    wide = pd.get_dummies(frame).astype(float)
    return ((wide - wide.min()) / (wide.max() - wide.min())).fillna(0).to_numpy()


def by_definition(frame, decisions, k):
    distances = cdist(points(frame), points(frame), "sqeuclidean")
    np.fill_diagonal(distances, np.inf)
    radius = np.sort(distances, axis=1)[:, [k - 1]]
    tied = np.isclose(distances, radius, rtol=1e-10, atol=0)
    inside = (distances < radius) & ~tied
    weight = inside + tied * ((k - inside.sum(axis=1)) / tied.sum(axis=1))[:, None]
    return 1 - np.abs(decisions - weight @ decisions / k).mean()


def test_alternating_decisions_have_no_consistency():
    assert neighbours(pd.DataFrame({"x": [0, 1, 10, 11]}), k=1).consistency([0, 1, 0, 1]) == (0, 0, 0)


@settings(derandomize=True, max_examples=60, deadline=None)
@given(
    st.integers(0, 999),
    st.sampled_from([8, 90, 900]),
    st.lists(st.sampled_from([2, 7, 1000]), max_size=4),
    st.lists(st.sampled_from([2, 4, 12]), max_size=4),
    st.integers(1, 7),
)
def test_the_search_equals_the_definition_whatever_the_ties(seed, size, numbers, categories, k):
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame({"constant": np.ones(size)})
    for place, values in enumerate(numbers):
        frame[f"n{place}"] = rng.integers(values, size=size)
    for place, values in enumerate(categories):
        frame[f"c{place}"] = rng.choice(list("abcdefghijkl")[:values], size, p=rng.dirichlet([1] * values))
    decisions = rng.integers(2, size=size)
    found = neighbours(frame, k=k).consistency(decisions).value
    assert found == pytest.approx(by_definition(frame, decisions, k))


def test_counting_oneself_matches_scikit_learn():
    rng = np.random.default_rng(0)
    frame, decisions = pd.DataFrame(rng.random((400, 15))).add_prefix("x"), rng.integers(2, size=400)
    found = NearestNeighbors(n_neighbors=5).fit(points(frame)).kneighbors(points(frame))[1]
    expected = 1 - np.abs(decisions - decisions[found].mean(axis=1)).mean()
    assert neighbours(frame, include_self=True).consistency(decisions).value == pytest.approx(expected)


def test_counting_oneself_matches_aif360():
    from aif360.sklearn.metrics import consistency_score

    rng = np.random.default_rng(1)
    frame = pd.DataFrame(
        {"x": rng.random(500), "y": rng.normal(size=500), "job": rng.choice(list("abc"), 500)}
    )
    decisions = (rng.random(500) < frame.x).astype(int)
    value, low, high = consistency(frame, decisions, include_self=True)
    assert low == value == high == pytest.approx(consistency_score(points(frame), decisions, n_neighbors=5))


def test_sampled_intervals_cover_the_exact_value_in_any_row_order():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"x": rng.random(2000), "y": rng.random(2000)})
    decisions = (rng.random(2000) < frame.x).to_numpy()
    exact = neighbours(frame).consistency(decisions).value
    sampled = [neighbours(frame, queries=200, seed=seed).consistency(decisions) for seed in range(60)]
    assert sum(found.low < exact < found.high for found in sampled) >= 52
    assert all(found.high - found.low < 0.1 for found in sampled)
    assert neighbours(frame[::-1], queries=200).consistency(decisions[::-1]) == sampled[0]


def test_twins_with_unlike_scores_are_the_worst_pair():
    frame = pd.DataFrame({"x": [0, 50, 50, 99, 100]})
    pairs = neighbours(frame, k=1).unlike_pairs(np.array([0.5, 0.1, 0.9, 0.6, 0.3]), np.arange(5))
    assert [pair["rows"] for pair in pairs] == [(2, 1), (3, 4)]
    assert (pairs[1]["distance"], pairs[1]["gap"]) == pytest.approx((0.01, 0.3))


def test_too_few_rows_are_refused():
    with pytest.raises(InputError, match="needs more than 3 rows"):
        neighbours(pd.DataFrame({"x": [1, 2, 3]}))

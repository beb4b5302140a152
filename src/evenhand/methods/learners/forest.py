"""A random forest, grown by scikit-learn."""

from typing import Any

import numpy as np

from evenhand.parallel import cores
from evenhand.predictor.forest import Forest, category_codes, tree_inputs
from evenhand.predictor.rows import Rows

TREES = 100
LEAF_ROWS = 2  #: no leaf stands for one person
MAX_ROWS_PER_TREE = 100_000  #: keeps a forest's size bounded on large tables


def fit_forest(rows: Rows, seed: int, n_jobs: int | None) -> Forest:
    from sklearn.ensemble import RandomForestRegressor

    ranks = [_ranks(rows, position) for position in range(len(rows.encoder.features))]
    # On 0/1 labels squared error picks the same splits as Gini impurity, and it takes soft labels.
    grown = RandomForestRegressor(
        TREES,
        max_features="sqrt",
        min_samples_leaf=LEAF_ROWS,
        max_samples=MAX_ROWS_PER_TREE if len(rows) > MAX_ROWS_PER_TREE else None,
        random_state=seed,
        n_jobs=cores(n_jobs) if len(rows) > 5_000 else 1,
    ).fit(tree_inputs(rows, ranks), rows.y, rows.weight)
    trees = [estimator.tree_ for estimator in grown.estimators_]
    roots = np.cumsum([0, *(tree.node_count for tree in trees[:-1])])
    children, feature, value = map(np.concatenate, zip(*map(_arrays, trees, roots), strict=True))
    return Forest(ranks, roots, children.astype(np.int32), feature.astype(np.int16), value.astype(np.float32))


def _arrays(tree: Any, root: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """One tree's part of a forest's children, features and values."""
    leaf = tree.children_left < 0
    children = np.where(leaf, np.arange(tree.node_count), [tree.children_left, tree.children_right])
    value = np.where(leaf, tree.value[:, 0, 0], _rounded_down(tree.threshold))
    return root + children.T.ravel(), np.where(leaf, 0, tree.feature), value


def _rounded_down(thresholds: np.ndarray) -> np.ndarray:
    """In single precision, with every single-precision input staying on its side."""
    single = thresholds.astype(np.float32)
    return np.where(single > thresholds, np.nextafter(single, np.float32(-np.inf)), single)


def _ranks(rows: Rows, position: int) -> np.ndarray:
    """Order categories by their smoothed mean label, so that one split can part any best two sets."""
    feature = rows.encoder.features[position]
    if not feature.is_category:
        return np.empty(0, dtype=np.intp)
    codes = category_codes(rows.features[:, position])
    size = len(feature.levels) + 1
    lift = np.bincount(codes, rows.weights * (rows.y - np.average(rows.y, weights=rows.weights)), size)
    return (lift / (np.bincount(codes, rows.weights, size) + 10)).argsort(kind="stable").argsort()

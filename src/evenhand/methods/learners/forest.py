"""A random forest, grown by scikit-learn and kept as arrays of nodes."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from joblib import Parallel, delayed

from evenhand.predictor.rows import Rows
from evenhand.storable import storable
from evenhand.threads import free_threads

TREES = 100
LEAF_ROWS = 2  #: no leaf stands for one person
MAX_ROWS_PER_TREE = 100_000  #: keeps a forest's size bounded on large tables
_GAP = -1e30
_CHUNK = 1 << 15


@storable("forest")
@dataclass
class Forest:
    """The nodes of all trees, end to end. A leaf is its own child."""

    ranks: list[np.ndarray]  #: per feature, the order given to its categories; empty for a number
    roots: np.ndarray
    children: np.ndarray  #: node i goes to ``children[2 * i]``, or to the next entry above its threshold
    feature: np.ndarray
    value: np.ndarray  #: a branch's threshold, or a leaf's share of favourable labels

    @classmethod
    def fit(cls, rows: Rows, seed: int = 0) -> Forest:
        from sklearn.ensemble import RandomForestRegressor

        ranks = [_ranks(rows, position) for position in range(len(rows.encoder.features))]
        # On 0/1 labels squared error picks the same splits as Gini impurity, and it takes soft labels.
        grown = RandomForestRegressor(
            TREES,
            max_features="sqrt",
            min_samples_leaf=LEAF_ROWS,
            max_samples=MAX_ROWS_PER_TREE if len(rows) > MAX_ROWS_PER_TREE else None,
            random_state=seed,
            n_jobs=free_threads() if len(rows) > 5_000 else None,
        ).fit(_inputs(rows, ranks), rows.y, rows.weight)
        trees = [estimator.tree_ for estimator in grown.estimators_]
        roots = np.cumsum([0, *(tree.node_count for tree in trees[:-1])])
        children, feature, value = [], [], []
        for root, tree in zip(roots, trees, strict=True):
            leaf, own = tree.children_left < 0, np.arange(tree.node_count)
            children.append(root + np.where(leaf, own, [tree.children_left, tree.children_right]).T.ravel())
            feature.append(np.where(leaf, 0, tree.feature))
            value.append(np.where(leaf, tree.value[:, 0, 0], _rounded_down(tree.threshold)))
        kinds = zip((children, feature, value), (np.int32, np.int16, np.float32), strict=True)
        return cls(ranks, roots, *(np.concatenate(parts).astype(kind) for parts, kind in kinds))

    def score(self, rows: Rows) -> np.ndarray:
        inputs = _inputs(rows, self.ranks)
        if len(inputs) <= 2_000:
            return self._mean_leaf(inputs)
        threads = free_threads()
        chunks = np.array_split(inputs, max(threads, len(inputs) // _CHUNK))
        return np.concatenate(Parallel(threads, require="sharedmem")(map(delayed(self._mean_leaf), chunks)))

    def _mean_leaf(self, inputs: np.ndarray) -> np.ndarray:
        """Walk as many trees at once as fit in the processor's cache, and add them in a fixed order."""
        total, together = np.zeros(len(inputs)), max(1, _CHUNK // max(1, len(inputs)))
        for start in range(0, len(self.roots), together):
            for leaves in self._leaves(inputs, self.roots[start : start + together]):
                total += self.value.take(leaves)
        return total / len(self.roots)

    def _leaves(self, inputs: np.ndarray, roots: np.ndarray) -> np.ndarray:
        flat, node = inputs.ravel(), np.repeat(roots, len(inputs))
        offset = np.tile(np.arange(len(inputs)) * inputs.shape[1], len(roots))
        leaves, place = node.copy(), np.arange(len(node))
        while len(node):
            for _ in range(4):
                above = flat.take(offset + self.feature.take(node)) > self.value.take(node)
                node = self.children.take(2 * node + above).astype(np.intp)
            leaves[place] = node
            going = np.flatnonzero(self.children.take(2 * node) != node)
            node, offset, place = node.take(going), offset.take(going), place.take(going)
        return leaves.reshape(len(roots), len(inputs))


def _rounded_down(thresholds: np.ndarray) -> np.ndarray:
    """In single precision, with every single-precision input staying on its side."""
    single = thresholds.astype(np.float32)
    return np.where(single > thresholds, np.nextafter(single, np.float32(-np.inf)), single)


def _ranks(rows: Rows, position: int) -> np.ndarray:
    """Order categories by their smoothed mean label, so that one split can part any best two sets."""
    feature = rows.encoder.features[position]
    if not feature.is_category:
        return np.empty(0, dtype=np.intp)
    codes, size = _codes(rows.features[:, position]), len(feature.levels) + 1
    lift = np.bincount(codes, rows.weights * (rows.y - np.average(rows.y, weights=rows.weights)), size)
    return (lift / (np.bincount(codes, rows.weights, size) + 10)).argsort(kind="stable").argsort()


def _codes(column: np.ndarray) -> np.ndarray:
    return np.nan_to_num(column, nan=-1).astype(np.intp) + 1


def _inputs(rows: Rows, ranks: list[np.ndarray]) -> np.ndarray:
    inputs = np.empty(rows.features.shape, dtype=np.float32)
    for position, (feature, rank) in enumerate(zip(rows.encoder.features, ranks, strict=True)):
        column = rows.features[:, position]
        if feature.is_category:
            inputs[:, position] = rank[_codes(column)]
        else:
            inputs[:, position] = np.nan_to_num((column - feature.mean) / feature.scale, nan=_GAP)
    return inputs

"""A forest, kept as arrays of nodes."""

import numpy as np

from evenhand.parallel import BATCH, in_batches
from evenhand.predictor.nodes import Node
from evenhand.predictor.rows import Rows

_GAP = -1e30


class Forest(Node):
    """The branches and leaves of all trees, end to end. A leaf is its own child."""

    ranks: list[np.ndarray]  #: per feature, the order given to its categories; empty for a number
    roots: np.ndarray
    children: np.ndarray  #: node i goes to ``children[2 * i]``, or to the next entry above its threshold
    feature: np.ndarray
    value: np.ndarray  #: a branch's threshold, or a leaf's share of favourable labels

    def score(self, rows: Rows, n_jobs: int | None = 1) -> np.ndarray:
        return in_batches(self._mean_leaf, tree_inputs(rows, self.ranks), n_jobs)

    def _mean_leaf(self, inputs: np.ndarray) -> np.ndarray:
        """Walk as many trees at once as fit in the processor's cache, and add them in a fixed order."""
        total = np.zeros(len(inputs))
        together = max(1, BATCH // max(1, len(inputs)))
        for start in range(0, len(self.roots), together):
            for leaves in self._leaves(inputs, self.roots[start : start + together]):
                total += self.value.take(leaves)
        return total / len(self.roots)

    def _leaves(self, inputs: np.ndarray, roots: np.ndarray) -> np.ndarray:
        node = np.repeat(roots, len(inputs))
        offset = np.tile(np.arange(len(inputs)) * inputs.shape[1], len(roots))
        leaves = node.copy()
        place = np.arange(len(node))
        while len(node):
            for _ in range(4):
                above = inputs.take(offset + self.feature.take(node)) > self.value.take(node)
                node = self.children.take(2 * node + above).astype(np.intp)
            leaves[place] = node
            going = np.flatnonzero(self.children.take(2 * node) != node)
            node, offset, place = (each.take(going) for each in (node, offset, place))
        return leaves.reshape(len(roots), len(inputs))


def category_codes(column: np.ndarray) -> np.ndarray:
    """An encoded column of categories as whole numbers, with 0 for a gap."""
    return np.nan_to_num(column, nan=-1).astype(np.intp) + 1


def tree_inputs(rows: Rows, ranks: list[np.ndarray]) -> np.ndarray:
    """What the trees split on: each category's rank, and standardised numbers with gaps below them all."""
    inputs = np.empty(rows.features.shape, dtype=np.float32)
    for position, (feature, rank) in enumerate(zip(rows.encoder.features, ranks, strict=True)):
        column = rows.features[:, position]
        if feature.is_category:
            inputs[:, position] = rank[category_codes(column)]
        else:
            inputs[:, position] = np.nan_to_num((column - feature.mean) / feature.scale, nan=_GAP)
    return inputs

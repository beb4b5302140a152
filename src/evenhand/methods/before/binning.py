"""A coarse grid over the few features that say most about the label."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np
from scipy.special import entr

from evenhand.predictor.rows import Rows
from evenhand.storable import storable

BINS = 4


@storable("binned-feature")
@dataclass
class Binned:
    """One feature in ordered bins: numbers by size, and categories by their favourable rate."""

    position: int
    ranks: np.ndarray  #: each category's place in the order; empty for a number
    edges: np.ndarray
    typical: np.ndarray  #: the value that stands for each bin

    @classmethod
    def fit(cls, rows: Rows, position: int) -> Binned:
        """Halve the bin that gains most information about the label, until there are ``BINS``."""
        column = rows.features[:, position]
        values, y = column[~np.isnan(column)], rows.y[~np.isnan(column)]
        ranks, keys = np.empty(0), values
        if rows.encoder.features[position].is_category and len(values):
            codes = values.astype(np.intp)
            rates = (np.bincount(codes, y) + 10 * y.mean()) / (np.bincount(codes) + 10)
            ranks = rates.argsort(kind="stable").argsort().astype(float)
            keys = ranks[codes]
        order = np.argsort(keys, kind="stable")
        keys, values, reach = keys[order], values[order], np.r_[0, np.cumsum(y[order])]
        cuts, possible = [0, len(keys)], np.flatnonzero(np.diff(keys)) + 1
        for _ in range(BINS - 1):
            possible = possible[np.abs(possible[:, None] - np.array(cuts)).min(axis=1) >= 0.03 * len(keys)]
            if len(possible):
                bounds = np.array(cuts)
                low, high = (bounds[np.searchsorted(bounds, possible) + side] for side in (-1, 0))
                spans = ((low, high), (low, possible), (possible, high))
                whole, left, right = (_entropy(reach[b] - reach[a], b - a) for a, b in spans)
                cuts = sorted([*cuts, possible[(whole - left - right).argmax()]])
        bounds = np.array(cuts if len(keys) else [0])
        return cls(position, ranks, keys[bounds[1:-1]], values[(bounds[:-1] + bounds[1:]) // 2])

    def bins(self, rows: Rows) -> np.ndarray:
        """Each row's bin. Gaps have one of their own, after the others."""
        column = rows.features[:, self.position]
        keys = self.ranks[np.nan_to_num(column).astype(np.intp)] if len(self.ranks) else column
        return np.where(np.isnan(column), len(self.typical), np.searchsorted(self.edges, keys, side="right"))


def _entropy(favourable: np.ndarray, total: np.ndarray) -> np.ndarray:
    return entr(favourable) + entr(total - favourable) - entr(total)


def cell_codes(features: list[Binned], rows: Rows) -> np.ndarray:
    """Each row's bins as one number."""
    return np.ravel_multi_index([feature.bins(rows) for feature in features], (BINS + 1,) * len(features))


def most_informative(rows: Rows, count: int, most_cells: int) -> list[Binned]:
    """Up to ``count`` features, each the best addition to those before, in ``most_cells`` observed cells."""
    left = [Binned.fit(rows, position) for position in range(len(rows.encoder.features))]
    bins = [feature.bins(rows) for feature in left]
    chosen: list[Binned] = []
    cells = np.zeros(len(rows), dtype=np.intp)
    while left and len(chosen) < count:
        costs = []
        for own in bins:
            joint = cells * (BINS + 1) + own
            sizes = np.bincount(joint)
            observed = np.count_nonzero(sizes)
            fits = observed <= most_cells or not chosen
            costs.append(_entropy(np.bincount(joint, rows.y), sizes).sum() + observed if fits else math.inf)
        best = int(np.argmin(costs))
        if costs[best] == math.inf:
            break
        chosen.append(left.pop(best))
        cells = np.unique(cells * (BINS + 1) + bins.pop(best), return_inverse=True)[1]
    return chosen

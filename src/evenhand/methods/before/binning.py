"""A coarse grid over the few features that say most about the label."""

import math

import numpy as np
from scipy.special import entr

from evenhand.predictor.input_maps import BINS, Binned
from evenhand.predictor.rows import Rows


def bin_feature(rows: Rows, position: int) -> Binned:
    known = ~np.isnan(rows.features[:, position])
    values = keys = rows.features[known, position]
    y = rows.y[known]
    ranks = np.empty(0)
    if rows.encoder.features[position].is_category and len(values):
        codes = values.astype(np.intp)
        rates = (np.bincount(codes, y) + 10 * y.mean()) / (np.bincount(codes) + 10)
        ranks = rates.argsort(kind="stable").argsort().astype(float)
        keys = ranks[codes]
    order = np.argsort(keys, kind="stable")
    bounds = _bounds(keys[order], y[order])
    return Binned(position, ranks, keys[order[bounds[1:-1]]], values[order[(bounds[:-1] + bounds[1:]) // 2]])


def _bounds(keys: np.ndarray, y: np.ndarray) -> np.ndarray:
    """Halve the bin of sorted rows that gains most information about the label, until there are ``BINS``."""
    reach = np.r_[0, np.cumsum(y)]
    bounds = np.unique([0, len(keys)])
    possible = np.flatnonzero(np.diff(keys)) + 1
    for _ in range(BINS - 1):
        possible = possible[np.abs(possible[:, None] - bounds).min(axis=1) >= 0.03 * len(keys)]
        if len(possible):
            low, high = (bounds[np.searchsorted(bounds, possible) + side] for side in (-1, 0))
            spans = ((low, high), (low, possible), (possible, high))
            whole, left, right = (_entropy(reach[b] - reach[a], b - a) for a, b in spans)
            bounds = np.union1d(bounds, possible[(whole - left - right).argmax()])
    return bounds


def _entropy(favourable: np.ndarray, total: np.ndarray) -> np.ndarray:
    return entr(favourable) + entr(total - favourable) - entr(total)


def most_informative(rows: Rows, count: int, most_cells: int) -> list[Binned]:
    """Up to ``count`` features, each the best addition to those before, in ``most_cells`` observed cells."""
    left = [bin_feature(rows, position) for position in range(len(rows.encoder.features))]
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

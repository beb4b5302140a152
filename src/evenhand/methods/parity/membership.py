"""How likely each row is to be in each subgroup, from its features. Used in training, and never kept.

One ridge regression on binned features serves all subgroups at once, so its cost does not grow with
their number as a boosted model's would. Each subgroup gets the shrinkage that predicts it best.
"""

from __future__ import annotations

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.linalg import eigh
from sklearn.tree import DecisionTreeRegressor

from evenhand.methods.rows import Rows

_SHRINKAGES = 3.0 ** np.arange(1, 11)
_MAX_COLUMNS = 600
_CHUNK = 8_192
_REGIONS, _REGION_ROWS = 48, 200


def memberships(rows: Rows, favourable: np.ndarray, groups: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each row's chance of each of ``groups``, and per group the leverage of a row on its own chance.

    ``favourable`` is the label's chance, a useful feature. The leverage lets a caller take each row's
    own group back out, as if the row had been left out of the regression.
    """
    labels = sparse.csr_array(rows.groups[:, None] == groups).astype(np.float32)
    design = sparse.hstack(
        [*_design(rows, favourable), _regions(rows, favourable, labels)], format="csr", dtype=np.float32
    )
    size, gram = len(rows), np.zeros((design.shape[1],) * 2)
    for start in range(0, size, _CHUNK):
        dense = design[start : start + _CHUNK].toarray()
        gram += dense.T @ dense
    mean, prior = (np.asarray(part.astype(float).mean(axis=0)).ravel() for part in (design, labels))
    values, vectors = eigh(gram - size * np.outer(mean, mean), driver="evd")
    values = np.maximum(values, 0)
    turned = vectors.T @ ((design.T @ labels).toarray() - size * np.outer(mean, prior))
    inverse = 1 / (values + _SHRINKAGES[:, None])
    leverage = (1 + inverse @ values) / size
    errors = size * prior * (1 - prior) - (inverse * (2 - inverse * values)) @ turned**2
    best = (errors / np.maximum(1 - leverage[:, None], 1e-6) ** 2).argmin(
        axis=0
    )  # generalised cross-validation
    slopes = vectors @ (inverse[best].T * turned)
    found = design @ slopes.astype(np.float32)
    found += (prior - mean @ slopes).astype(np.float32)
    return found.clip(0, 1, out=found), leverage[best]


def _design(rows: Rows, favourable: np.ndarray) -> list[sparse.csr_array]:
    """One column per common category, and for each number a broken line."""
    room = max(2, _MAX_COLUMNS // (len(rows.encoder.features) + 1))
    knots = int(np.clip(len(rows) ** 0.25, 2, min(room, 12)))
    blocks = [_broken_line(favourable, knots)]
    for feature, column in zip(rows.encoder.features, rows.features.T, strict=True):
        if feature.is_category:
            blocks.append(_categories(column, min(len(feature.levels), 2 * room)))
            continue
        blocks.append(_broken_line(column, knots))
        if feature.whole:  # it may be a code, such as a place of birth, whose order means nothing
            values, counts = np.unique(column[~np.isnan(column)], return_counts=True)
            common = values[
                np.argsort(-counts, kind="stable")[: min(2 * room, (counts >= _REGION_ROWS).sum())]
            ]
            blocks.append(_categories(pd.Index(common).get_indexer(column) + 1, len(common)))
    return blocks


def _regions(rows: Rows, favourable: np.ndarray, labels: sparse.csr_array) -> sparse.csr_array:
    """The leaves of one small tree, which let the regression see how features interact."""
    inputs = np.column_stack([np.nan_to_num(rows.features), favourable]).clip(-1e30, 1e30).astype(np.float32)
    stride = len(rows) // 30_000 + 1
    wanted = labels[::stride].toarray()
    beyond_noise = (30 / wanted.shape[1] + 2) / len(wanted)  # a split that chance alone would not give
    tree = DecisionTreeRegressor(
        max_leaf_nodes=_REGIONS,
        min_samples_leaf=_REGION_ROWS,
        min_impurity_decrease=beyond_noise,
        random_state=0,
    )
    tree.fit(inputs[::stride], wanted / np.sqrt(wanted.mean(axis=0) + 1e-4))
    leaves = np.cumsum(tree.tree_.children_left < 0) - 1
    return _categories(leaves[tree.apply(inputs)], int(leaves[-1]))


def _categories(codes: np.ndarray, most: int) -> sparse.csr_array:
    columns = np.minimum(np.nan_to_num(codes, nan=most), most).astype(np.int32)
    return sparse.csr_array(
        (np.ones(len(codes), np.float32), columns, np.arange(len(codes) + 1)), (len(codes), most + 1)
    )


def _broken_line(numbers: np.ndarray, count: int) -> sparse.csr_array:
    """Each number shared between its two nearest knots. A gap has a column of its own."""
    gap = np.isnan(numbers)
    sample = numbers[~gap][:: len(numbers) // 5_000 + 1] if not gap.all() else np.zeros(1)
    steps = np.linspace(0, 1, count)
    knots = np.unique(np.r_[np.quantile(sample, steps), np.quantile(np.unique(sample), steps[::3])])
    place = np.where(gap, len(knots), np.interp(np.where(gap, 0, numbers), knots, np.arange(len(knots))))
    left = np.minimum(place.astype(np.int32), len(knots) - 1)
    entries = (
        np.column_stack([left + 1 - place, place - left]).ravel(),
        np.column_stack([left, left + 1]).ravel(),
    )
    return sparse.csr_array((*entries, 2 * np.arange(len(numbers) + 1)), (len(numbers), len(knots) + 1))

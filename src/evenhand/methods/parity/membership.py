"""How likely each row is to be in each subgroup, from its features. Used in training, and never kept.

One ridge regression on binned features serves all subgroups at once, so its cost does not grow with
their number as a boosted model's would. Each subgroup gets the shrinkage that predicts it best.
"""

from __future__ import annotations

import warnings

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.linalg import eigh
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression
from sklearn.tree import DecisionTreeRegressor

from evenhand.methods.rows import Rows

_SHRINKAGES = 3.0 ** np.arange(1, 11)
_MAX_COLUMNS = 600
_CHUNK = 8_192
_MOST_SHARPENED = 30
#: Rows near the boundary have more leverage than the mean row, and the regions and the shrinkage are
#: chosen from the data too. Without this factor, populations with known rates miss the target too often.
_CAUTION = 1.5
_REGIONS, _REGION_ROWS = 48, 200


def memberships(rows: Rows, favourable: np.ndarray, groups: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each row's chance of each of ``groups``, and per group the leverage of a row on its own chance.

    ``favourable`` is the label's chance, a useful feature. The leverage lets a caller take each row's
    own group back out, as if the row had been left out of the regression.
    """
    labels = sparse.csr_array(rows.groups[:, None] == groups).astype(np.float32)
    room = max(2, _MAX_COLUMNS // (len(rows.encoder.features) + 1))
    plain, codes = [*_design(rows, favourable, room), _regions(rows, favourable, labels)], _codes(rows, room)
    design = sparse.hstack(plain + codes, format="csr", dtype=np.float32)
    size, gram = len(rows), np.zeros((design.shape[1],) * 2)
    for start in range(0, size, _CHUNK):
        dense = design[start : start + _CHUNK].toarray()
        gram += dense.T @ dense
    mean, prior = (np.asarray(part.astype(float).mean(axis=0)).ravel() for part in (design, labels))
    gram -= size * np.outer(mean, mean)
    cross = (design.T @ labels).toarray() - size * np.outer(mean, prior)
    widths = sorted({sum(block.shape[1] for block in plain), len(mean)})
    errors, leverages, slopes = map(np.array, zip(*(_ridge(gram, cross, prior, size, w) for w in widths), strict=True))
    best, each = errors.argmin(axis=0), np.arange(len(groups))
    chosen, leverage = slopes[best, :, each].T, leverages[best, each]
    found = design @ chosen.astype(np.float32)
    found += (prior - mean @ chosen).astype(np.float32)
    if len(groups) <= _MOST_SHARPENED and size >= 500 * len(groups):
        found, leverage = _sharpen(found, labels), leverage + len(groups) / size
    return found.clip(0, 1, out=found), np.minimum(_CAUTION * leverage, 0.5)


def _ridge(gram: np.ndarray, cross: np.ndarray, prior: np.ndarray, size: int, width: int) -> tuple[np.ndarray, ...]:
    """Per group, the error, leverage and slopes of the best ridge fit on the first ``width`` columns."""
    values, vectors = eigh(gram[:width, :width], driver="evd")
    values, turned = np.maximum(values, 0), vectors.T @ cross[:width]
    inverse = 1 / (values + _SHRINKAGES[:, None])
    leverage = (1 + inverse @ values) / size
    errors = size * prior * (1 - prior) - (inverse * (2 - inverse * values)) @ turned**2
    errors /= np.maximum(1 - _CAUTION * leverage[:, None], 1e-6) ** 2  # generalised cross-validation
    best, slopes = errors.argmin(axis=0), np.zeros_like(cross)
    slopes[:width] = vectors @ (inverse[best].T * turned)
    return errors.min(axis=0), leverage[best], slopes


def _sharpen(linear: np.ndarray, labels: sparse.csr_array) -> np.ndarray:
    """A softmax over the linear estimates, so that chances level off at 0 and 1 as true ones do."""
    inputs = (linear - linear.mean(axis=0)) / (linear.std(axis=0) + 1e-6)
    classes = (labels @ np.arange(1, labels.shape[1] + 1)).astype(int)  # 0: in none of the groups
    rank = pd.Series(classes).groupby(classes).cumcount().to_numpy()
    stride = (np.bincount(classes) // 4_000 + 1)[classes]
    sample = rank % stride == 0
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):  # a rough fit only costs accuracy
        softmax = LogisticRegression(tol=1e-3).fit(inputs[sample], classes[sample], stride[sample])
    found = np.zeros((len(inputs), labels.shape[1] + 1), dtype=np.float32)
    found[:, softmax.classes_] = softmax.predict_proba(inputs)
    return found[:, 1:]


def _design(rows: Rows, favourable: np.ndarray, room: int) -> list[sparse.csr_array]:
    """One column per common category, and for each number a broken line."""
    knots = int(np.clip(len(rows) ** 0.25, 2, min(room, 12)))
    blocks = [_broken_line(favourable, knots)]
    for feature, column in zip(rows.encoder.features, rows.features.T, strict=True):
        most = min(len(feature.levels), 2 * room)
        blocks.append(_categories(column, most) if feature.is_category else _broken_line(column, knots))
    return blocks


def _codes(rows: Rows, room: int) -> list[sparse.csr_array]:
    """Common whole numbers as categories: they may be codes, such as places of birth, in no order."""
    blocks = []
    for feature, column in zip(rows.encoder.features, rows.features.T, strict=True):
        if feature.whole:
            counts = pd.Series(column).value_counts()
            common = counts.index[counts >= _REGION_ROWS][: 2 * room]
            blocks.append(_categories(common.get_indexer(column) + 1, len(common)))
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

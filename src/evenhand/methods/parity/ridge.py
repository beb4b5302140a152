"""Linear estimates of each row's subgroup, with and without the row itself.

One ridge regression on binned features serves all subgroups at once, so its cost does not grow with
their number as a boosted model's would. Each subgroup gets the shrinkage that predicts it best.
"""

from __future__ import annotations

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.linalg import eigh

from evenhand.predictor.rows import Rows

_SHRINKAGES = 3.0 ** np.arange(1, 11)
_MAX_COLUMNS = 600
_CHUNK = 8_192
#: The shrinkage and the softmax are chosen from the data too, which the formula for leverage leaves out.
_CAUTION = 1.25
_COLUMN_ROWS = 200  #: the fewest rows for which a code gets a column


def ridge_estimates(rows: Rows, favourable: np.ndarray, labels: sparse.csr_array) -> np.ndarray:
    """The 0/1 columns of ``labels`` as fitted, and as if each row had been left out."""
    room = max(2, _MAX_COLUMNS // (len(rows.encoder.features) + 1))
    plain = _design(rows, favourable, room)
    design = sparse.hstack(plain + _codes(rows, room), format="csr", dtype=np.float32)
    gram = np.zeros((design.shape[1],) * 2)
    for start in range(0, len(rows), _CHUNK):
        dense = design[start : start + _CHUNK].toarray()
        gram += dense.T @ dense
    fits = [
        _Ridge(design[:, :width], labels, gram[:width, :width])
        for width in sorted({sum(b.shape[1] for b in plain), len(gram)})
    ]
    best = np.argmin([fit.errors for fit in fits], axis=0)
    found = np.empty((2, *labels.shape), dtype=np.float32)
    for position in np.unique(best):
        found[:, :, best == position] = fits[position].estimates(best == position)
    return found


class _Ridge:
    """Ridge regressions of all groups, each with the shrinkage that generalised cross-validation picks."""

    def __init__(self, design: sparse.csr_array, labels: sparse.csr_array, gram: np.ndarray) -> None:
        self.design, self.labels, size = design, labels, design.shape[0]
        self.mean, self.prior = (
            np.asarray(part.astype(float).mean(axis=0)).ravel() for part in (design, labels)
        )
        values, self.vectors = eigh(gram - size * np.outer(self.mean, self.mean), driver="evd")
        values = np.maximum(values, 0)
        self.turned = self.vectors.T @ (
            (design.T @ labels).toarray() - size * np.outer(self.mean, self.prior)
        )
        inverse = 1 / (values + _SHRINKAGES[:, None])
        errors = size * self.prior * (1 - self.prior) - (inverse * (2 - inverse * values)) @ self.turned**2
        errors /= np.maximum(1 - _CAUTION * (1 + inverse @ values)[:, None] / size, 1e-6) ** 2
        self.errors, self.inverse = errors.min(axis=0), inverse[errors.argmin(axis=0)].T

    def estimates(self, chosen: np.ndarray) -> np.ndarray:
        """The fitted and the leave-one-out estimates of some of the groups."""
        size, labels = self.design.shape[0], self.labels[:, np.flatnonzero(chosen)]
        vectors, centre, inverse, slopes = (
            part.astype(np.float32)
            for part in (
                self.vectors,
                self.mean @ self.vectors,
                self.inverse[:, chosen],
                (self.inverse * self.turned)[:, chosen],
            )
        )
        found = np.empty((2, *labels.shape), dtype=np.float32)
        for start in range(0, size, _CHUNK):
            part = slice(start, start + _CHUNK)
            turned = self.design[part] @ vectors - centre
            fitted = turned @ slopes + self.prior[chosen]
            leverage = np.minimum(_CAUTION * (np.square(turned) @ inverse + 1 / size), 0.5)
            found[:, part] = fitted, (fitted - leverage * labels[part].toarray()) / (1 - leverage)
        return found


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
            common = counts.index[counts >= _COLUMN_ROWS][: 2 * room]
            blocks.append(_categories(common.get_indexer(column) + 1, len(common)))
    return blocks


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

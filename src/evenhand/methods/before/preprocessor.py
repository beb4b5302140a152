"""The base of the methods that work before training, and the table that they hand out."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from evenhand.methods.base import FairClassifier
from evenhand.methods.steering import fit_weighted
from evenhand.predictor.rows import Rows
from evenhand.preparing.inputs import is_table, to_frame
from evenhand.rules import find_column


class Prepared(NamedTuple):
    """The arguments of another learner's ``fit``."""

    X: pd.DataFrame
    y: np.ndarray | None
    sample_weight: np.ndarray | None


class Preprocessor(FairClassifier):
    """Learns a change to the rows in ``_learn``, makes it in ``_change``, and trains on the result."""

    def __init__(
        self,
        estimator: Any = None,
        *,
        sensitive: Any = None,
        n_jobs: int | None = -1,
        favorable: Any = None,
        random_state: Any = 0,
    ) -> None:
        self.n_jobs = n_jobs
        self.estimator = estimator
        self.sensitive = sensitive
        self.favorable = favorable
        self.random_state = random_state

    def _learn(self, rows: Rows, rng: np.random.Generator) -> None:
        raise NotImplementedError

    def _change(self, rows: Rows, rng: np.random.Generator) -> Rows:
        """Labelled rows as the learner should train on them."""
        return self._change_new(rows)

    def _change_new(self, rows: Rows) -> Rows:
        """Rows as the learner should see them at prediction."""
        return rows

    def _fit(self, rows: Rows, rng: np.random.Generator) -> None:
        self._learn(rows, rng)
        changed = self._change(rows, np.random.default_rng(self.seed_))
        self.model_ = fit_weighted(self._learner(), changed, rng)

    def prepare(self, X: Any, y: Any = None) -> Prepared:
        """The features, labels and weights after this method's change, to train on elsewhere.

        The sensitive columns are left out. Without ``y`` the rows are taken as new ones, and come back
        as a model trained on the prepared table should see them.
        """
        rows = self.encode(X, y)
        rows = rows.replace(raw=to_frame(X) if is_table(X) else self._name_columns(to_frame(X)))
        rows = self._change_new(rows) if y is None else self._change(rows, np.random.default_rng(self.seed_))
        return Prepared(self._table(rows), None if y is None else self.labels_for(rows.y), rows.weight)

    def _table(self, rows: Rows) -> pd.DataFrame:
        """The features in the caller's own values. A column that did not change is handed back as it came."""
        table = self.encoder_.decode(rows.features)
        if rows.raw is not None:
            for name, before, after in zip(
                table.columns, self.encoder_.encode(rows.raw).T, rows.features.T, strict=True
            ):
                if np.array_equal(before, after, equal_nan=True):
                    table[name] = rows.raw[find_column(name, rows.raw.columns)].reset_index(drop=True)
        return table


def cell_sizes(rows: Rows, size: int) -> tuple[np.ndarray, np.ndarray]:
    """The weight of each subgroup and label: as found, and if the label were independent of the subgroup."""
    found = np.bincount(rows.cells, rows.weights, 2 * size).reshape(size, 2)
    return found, np.outer(found.sum(axis=1), found.sum(axis=0)) / found.sum()


def border_ranks(rows: Rows, scores: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Each row's rank in its cell, from 0 for the row that looks most like the other label."""
    cells = rows.cells
    order = np.lexsort((rng.random(len(rows)), np.where(rows.y == 1, scores, -scores), cells))
    ranks = np.empty(len(rows), dtype=np.intp)
    ranks[order] = np.arange(len(rows)) - np.searchsorted(cells[order], cells[order])
    return ranks

"""The base of the methods that work before training, and the table that they hand out."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from evenhand.methods.base import LearnerClassifier
from evenhand.predictor.input_maps import CellMap, InputMap, QuantileMap
from evenhand.predictor.nodes import Node
from evenhand.predictor.rows import Rows
from evenhand.rules import find_column


class TrainingSet(NamedTuple):
    """The arguments of another learner's ``fit``.

    Attributes
    ----------
    X : pandas.DataFrame
        The features.
    y : numpy.ndarray or None
        The labels, if any were given.
    sample_weight : numpy.ndarray or None
        The weights, if the method sets any.
    """

    X: pd.DataFrame
    y: np.ndarray | None
    sample_weight: np.ndarray | None


class Preprocessor(LearnerClassifier):
    """Learns a change to the rows in ``_learn``, makes it in ``_change``, and trains on the result."""

    def _learn(self, rows: Rows, rng: np.random.Generator) -> None:
        raise NotImplementedError

    def _change(self, rows: Rows, rng: np.random.Generator) -> Rows:
        """Labelled rows as the learner should train on them."""
        return self._change_new(rows)

    def _transform(self) -> QuantileMap | CellMap | None:
        """The change that new rows get too, if there is one."""
        return None

    def _change_new(self, rows: Rows) -> Rows:
        transform = self._transform()
        return transform(rows) if transform else rows

    def _fit(self, rows: Rows, rng: np.random.Generator) -> Node:
        self._learn(rows, rng)
        changed = self._change(rows, np.random.default_rng(self.seed_))
        node = self._learner().fit_or_resample(changed, rng)
        transform = self._transform()
        return InputMap(node, transform) if transform else node

    def prepare(self, X: Any, y: Any = None) -> TrainingSet:
        """Give the rows after this method's change, to train on elsewhere.

        Parameters
        ----------
        X : table, path or array
            The rows. The sensitive columns are left out of the result.
        y : array-like, optional
            Their labels. Without them the rows are taken as new ones, and come back as a model trained
            on the prepared table should see them.

        Returns
        -------
        TrainingSet
            A named tuple of ``X``, ``y`` and ``sample_weight``.
        """
        rows = self.encode(X, y).replace(raw=self.predictor_.frame(X))
        rows = self._change_new(rows) if y is None else self._change(rows, np.random.default_rng(self.seed_))
        return TrainingSet(_table(rows), None if y is None else self._labels_for(rows.y), rows.weight)


def _table(rows: Rows) -> pd.DataFrame:
    """The features in the caller's own values. A column that did not change is handed back as it came."""
    table = rows.encoder.decode(rows.features)
    if rows.raw is not None:
        for name, before, after in zip(table, rows.encoder.encode(rows.raw).T, rows.features.T, strict=True):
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

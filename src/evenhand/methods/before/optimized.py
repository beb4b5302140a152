"""Optimized preprocessing (Calmon et al. 2017)."""

from __future__ import annotations

from typing import Any

import numpy as np
from scipy import sparse
from scipy.optimize import linprog

from evenhand.errors import InputError, require_share
from evenhand.methods.base import About
from evenhand.methods.before.binning import BINS, cell_codes, most_informative
from evenhand.methods.before.preprocessor import Preprocessor
from evenhand.methods.chance import both_rules, draws, pick
from evenhand.methods.steering import positions, require_within, sample, steered
from evenhand.predictor.rows import Rows

MOST_CELLS = 400  #: subgroups × observed feature cells; features are added only while they fit
LABEL_COST = 2.0  #: the distortion of a changed label; a move to the next bin costs 1
_SAMPLE = 50_000
_MISS_COST = 100.0
_MOVE_COST = 0.05  #: among mappings that keep the distribution equally well, prefer the least distortion


class OptimizedPreprocessingClassifier(Preprocessor):
    """Moves rows between bins of a few features, and changes labels, until subgroups' rates are alike.

    A linear programme finds the mapping that best keeps the joint distribution. New rows are mapped too.

    Parameters
    ----------
    target : the least ratio between two subgroups' favourable rates after the mapping.
    features : how many of the most informative features to bin and change. The others pass through.
    distortion : the most that any kind of row may be changed on average, in bins moved.
    randomize : map a new row by lot, as published, and not to its likeliest cell.

    Attributes
    ----------
    binned_, cells_ : the features that may change, and their observed combinations of bins.
    mapping_ : by subgroup, cell and label, the chance of each new cell and label.
    """

    about = About("optimized", "before", "statistical parity", "Calmon et al. 2017", blind=False)

    def __init__(
        self,
        estimator: Any = None,
        *,
        sensitive: Any = None,
        target: float = 0.8,
        features: int = 3,
        distortion: float = 3.0,
        randomize: bool = False,
        n_jobs: int | None = -1,
        favorable: Any = None,
        random_state: Any = 0,
    ) -> None:
        super().__init__(estimator, sensitive=sensitive, favorable=favorable, random_state=random_state)
        self.n_jobs = n_jobs
        self.target = target
        self.features = features
        self.distortion = distortion
        self.randomize = randomize

    def _fit(self, rows: Rows, rng: np.random.Generator) -> None:
        super()._fit(rows, rng)
        rows = sample(rows, _SAMPLE // 5, rng)
        fixed, drawn = (self.model_.score(self._map_new(rows, lot)) >= 0.5 for lot in (False, True))
        self.rules_ = both_rules(self.subgroups_, rows, fixed, drawn)

    def _learn(self, rows: Rows, rng: np.random.Generator) -> None:
        require_share("target", self.target, allow_one=True)
        require_within("features", self.features, 1, 12, whole=True)
        require_within("distortion", self.distortion, 0)
        self.groups_ = steered(self, rows)
        most = MOST_CELLS // max(len(self.groups_), 4)
        few = sample(rows, _SAMPLE, rng)
        self.binned_ = most_informative(few, self.features, most)
        self.cells_ = np.unique(cell_codes(self.binned_, few))
        inside, source = self._sources(rows)
        shape = (len(self.groups_), len(self.cells_), 2)
        counts = np.bincount(2 * source + rows.y[inside], minlength=np.prod(shape)).reshape(shape)
        self.mapping_, missed = solve(counts, self._steps(), self.target, self.distortion)
        weights = np.where(counts.any(axis=2, keepdims=True), counts, 1)
        self.new_cells_ = np.einsum("gcy,gcydz->gcd", weights, self.mapping_)
        if missed:
            self._warn(
                f"The target {self.target:g} is out of reach within a distortion of {self.distortion:g}."
            )

    def _bins(self) -> np.ndarray:
        return np.array(np.unravel_index(self.cells_, (BINS + 1,) * len(self.binned_)))

    def _steps(self) -> np.ndarray:
        """The bins moved between any two cells. Only one feature may change, and a gap stays a gap."""
        bins = self._bins()
        gap = bins == np.array([[len(feature.typical)] for feature in self.binned_])
        moved = np.abs(bins[:, :, None] - bins[:, None, :])
        allowed = ((moved > 0).sum(axis=0) <= 1) & (gap[:, :, None] == gap[:, None, :]).all(axis=0)
        return np.where(allowed, moved.sum(axis=0), np.inf)

    def _sources(self, rows: Rows) -> tuple[np.ndarray, np.ndarray]:
        """The rows that the mapping covers, and for each its subgroup and cell as one number."""
        group = positions(rows.groups, self.groups_)
        cell = positions(cell_codes(self.binned_, rows), self.cells_)
        inside = np.flatnonzero((group < len(self.groups_)) & (cell < len(self.cells_)))
        return inside, (group * len(self.cells_) + cell)[inside]

    def _moved(self, rows: Rows, inside: np.ndarray, cells: np.ndarray) -> Rows:
        """Put some rows in new cells, and give every row its bins' typical values."""
        features = rows.features.copy(order="F")
        for feature, moved in zip(self.binned_, self._bins()[:, cells], strict=True):
            bins = feature.bins(rows)
            bins[inside] = moved
            features[:, feature.position] = np.r_[feature.typical, np.nan][bins]
        return rows.replace(features=features)

    def _change(self, rows: Rows, rng: np.random.Generator) -> Rows:
        inside, source = self._sources(rows)
        chances = self.mapping_.reshape(-1, 2 * len(self.cells_))
        drawn, y = pick(chances, 2 * source + rows.y[inside], rng.random(len(inside))), rows.y.copy()
        y[inside] = drawn % 2
        return self._moved(rows, inside, drawn // 2).replace(y=y)

    def _map_new(self, rows: Rows, by_lot: bool) -> Rows:
        inside, source = self._sources(rows)
        chances = self.new_cells_.reshape(-1, len(self.cells_))
        if by_lot:
            return self._moved(rows, inside, pick(chances, source, draws(rows, self.seed_)[inside]))
        return self._moved(rows, inside, chances.argmax(axis=1)[source])

    def _change_new(self, rows: Rows) -> Rows:
        return self._map_new(rows, self.randomize)

    def _score(self, rows: Rows) -> np.ndarray:
        return self.model_.score(self._change_new(rows))

    def details(self) -> dict[str, Any]:
        names = [self.encoder_.names[feature.position] for feature in self.binned_]
        return {"features": names, "cells": len(self.cells_), **self.rules_}


def solve(counts: np.ndarray, steps: np.ndarray, target: float, limit: float) -> tuple[np.ndarray, bool]:
    """The mapping for ``counts`` by subgroup, cell and label, and whether it misses the target.

    The variables are the chance of each allowed move, the change in each new cell's share, the highest
    rate under each of the two parity constraints, and the miss.
    """
    cells = counts.shape[1]
    mapping = np.tile(np.eye(2 * cells).reshape(cells, 2, cells, 2), (len(counts), 1, 1, 1, 1))
    if len(counts) < 2:
        return mapping, False
    allowed = (counts > 0)[..., None, None] & np.isfinite(steps)[:, None, :, None] & np.ones(2, dtype=bool)
    group, cell, y, new_cell, new_y = np.nonzero(allowed)
    source = np.unique((group * cells + cell) * 2 + y, return_inverse=True)[1]
    people, cost = counts[group, cell, y], steps[cell, new_cell] + LABEL_COST * (y != new_y)

    def summed(index: np.ndarray, values: np.ndarray, size: int) -> sparse.csr_array:
        return sparse.csr_array((values, (index, np.arange(len(index)))), shape=(size, len(index)))

    joint, sources = counts.sum(axis=0) / counts.sum(), source.max() + 1
    within = people / counts.sum(axis=(1, 2))[group]
    # Labels swapped within a cell would even out the labels and teach the learner nothing new. So a second
    # constraint evens out the decisions that the cells imply: their rates, with the log odds doubled.
    implied = joint[:, 1] ** 2 / np.maximum((joint**2).sum(axis=1), 1e-24)
    rates = sparse.vstack([summed(group, within * hit, len(counts)) for hit in (new_y, implied[new_cell])])
    top, one = np.repeat(np.eye(2), len(counts), axis=0), np.ones((2 * len(counts), 1))
    bounded = sparse.block_array(
        [
            [
                summed(2 * new_cell + new_y, people / counts.sum(), 2 * cells),
                -sparse.eye_array(2 * cells),
                None,
                None,
            ],
            [rates, None, -top, None],
            [-rates, None, target * top, -one],
            [summed(source, cost, sources), None, None, None],
        ]
    )
    whole = sparse.hstack(
        [summed(source, np.ones(len(source)), sources), sparse.csr_array((sources, 2 * cells + 3))]
    )
    found = linprog(
        np.r_[_MOVE_COST * cost * people / counts.sum(), np.ones(2 * cells), 0, 0, _MISS_COST],
        bounded,
        np.r_[joint.ravel(), np.zeros(4 * len(counts)), np.full(sources, limit)],
        whole,
        np.ones(sources),
    )
    if not found.success:
        raise InputError(f"Optimized preprocessing found no mapping: {found.message}")
    mapping[allowed] = found.x[: len(source)].clip(0, 1)
    return mapping, bool(found.x[-1] > 1e-6)

"""Optimized preprocessing (Calmon et al. 2017)."""

from typing import Any, ClassVar

import numpy as np
from scipy import sparse
from scipy.optimize import linprog

from evenhand.errors import InputError
from evenhand.methods.base import About
from evenhand.methods.before.binning import most_informative
from evenhand.methods.before.preprocessor import Preprocessor
from evenhand.methods.randomised import both_rules
from evenhand.methods.sampling import sample
from evenhand.methods.settings import Limits, Range, classifier
from evenhand.predictor.input_maps import CellGrid, CellMap, cell_codes
from evenhand.predictor.lottery import pick
from evenhand.predictor.nodes import Node
from evenhand.predictor.rows import Rows

MOST_CELLS = 400  #: subgroups × observed feature cells; features are added only while they fit
LABEL_COST = 2.0  #: the distortion of a changed label; a move to the next bin costs 1
_SAMPLE = 50_000
_MISS_COST = 100.0
_MOVE_COST = 0.05  #: among mappings that keep the distribution equally well, prefer the least distortion


@classifier
class OptimizedPreprocessingClassifier(Preprocessor):
    """Moves rows between bins of a few features, and changes labels, until subgroups' rates are alike.

    A linear programme finds the mapping that best keeps the joint distribution. New rows are mapped too.

    Parameters
    ----------
    {Parameters}
    target : float, default=0.8
        The least ratio between two subgroups' favourable rates after the mapping.
    features : int, default=3
        How many of the most informative features to bin and change. The others pass through.
    distortion : float, default=3.0
        The most that any kind of row may be changed on average, in bins moved.
    randomize : bool, default=False
        Map a new row by lot, as published, and not to its likeliest cell.

    Attributes
    ----------
    {Attributes}
    binned_ : list of Binned
        The features that may change.
    cells_ : numpy.ndarray
        Their observed combinations of bins.
    mapping_ : numpy.ndarray
        By subgroup, cell and label, the chance of each new cell and label.

    Examples
    --------
    >>> import evenhand as eh
    >>> data = eh.datasets.load("compas")
    >>> model = eh.OptimizedPreprocessingClassifier("logistic", sensitive=data.sensitive).fit(data.X, data.y)
    >>> len(model.details()["features"])
    3
    """

    about = About("optimized", "before", "statistical parity", "Calmon et al. 2017", blind=False)
    _limits: ClassVar[Limits] = {"features": Range(1, 12, whole=True), "distortion": Range(0)}

    target: float = 0.8
    features: int = 3
    distortion: float = 3.0
    randomize: bool = False

    def _fit(self, rows: Rows, rng: np.random.Generator) -> Node:
        root: Any = super()._fit(rows, rng)
        rows = sample(rows, _SAMPLE // 5, rng)
        maps = (CellMap(self._grid, self.new_cells_, seed) for seed in (None, self.seed_))
        fixed, drawn = (root.node.score(each(rows), self.n_jobs) >= 0.5 for each in maps)
        self.rules_ = both_rules(self.subgroups_, rows, fixed, drawn)
        return root

    def _learn(self, rows: Rows, rng: np.random.Generator) -> None:
        self.groups_ = self._constrained(rows)
        most = MOST_CELLS // max(len(self.groups_), 4)
        few = sample(rows, _SAMPLE, rng)
        self.binned_ = most_informative(few, self.features, most)
        self.cells_ = np.unique(cell_codes(self.binned_, few))
        inside, source = self._grid.sources(rows)
        shape = (len(self.groups_), len(self.cells_), 2)
        counts = np.bincount(2 * source + rows.y[inside], minlength=np.prod(shape)).reshape(shape)
        self.mapping_, missed = solve(counts, _steps(self._grid), self._goal().target, self.distortion)
        weights = np.where(counts.any(axis=2, keepdims=True), counts, 1)
        self.new_cells_ = np.einsum("gcy,gcydz->gcd", weights, self.mapping_)
        if missed:
            self._warn(
                f"The target {self.target:g} is out of reach within a distortion of {self.distortion:g}."
            )

    @property
    def _grid(self) -> CellGrid:
        return CellGrid(self.groups_, self.binned_, self.cells_)

    def _change(self, rows: Rows, rng: np.random.Generator) -> Rows:
        inside, source = self._grid.sources(rows)
        chances = self.mapping_.reshape(-1, 2 * len(self.cells_))
        drawn = pick(chances, 2 * source + rows.y[inside], rng.random(len(inside)))
        y = rows.y.copy()
        y[inside] = drawn % 2
        return self._grid.moved(rows, inside, drawn // 2).replace(y=y)

    def _transform(self) -> CellMap:
        return CellMap(self._grid, self.new_cells_, self.seed_ if self.randomize else None)

    def _details(self) -> dict[str, Any]:
        names = [self.predictor_.encoder.names[feature.position] for feature in self.binned_]
        return {"features": names, "cells": len(self.cells_), **self.rules_}


def _steps(grid: CellGrid) -> np.ndarray:
    """The bins moved between any two cells. Only one feature may change, and a gap stays a gap."""
    gap = grid.bins == np.array([[len(feature.typical)] for feature in grid.features])
    moved = np.abs(grid.bins[:, :, None] - grid.bins[:, None, :])
    allowed = ((moved > 0).sum(axis=0) <= 1) & (gap[:, :, None] == gap[:, None, :]).all(axis=0)
    return np.where(allowed, moved.sum(axis=0), np.inf)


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
    people = counts[group, cell, y]
    cost = steps[cell, new_cell] + LABEL_COST * (y != new_y)

    def summed(index: np.ndarray, values: np.ndarray, size: int) -> sparse.csr_array:
        return sparse.csr_array((values, (index, np.arange(len(index)))), shape=(size, len(index)))

    joint = counts.sum(axis=0) / counts.sum()
    sources = source.max() + 1
    within = people / counts.sum(axis=(1, 2))[group]
    # Labels swapped within a cell would even out the labels and teach the learner nothing new. So a second
    # constraint evens out the decisions that the cells imply: their rates, with the log odds doubled.
    implied = joint[:, 1] ** 2 / np.maximum((joint**2).sum(axis=1), 1e-24)
    rates = sparse.vstack([summed(group, within * hit, len(counts)) for hit in (new_y, implied[new_cell])])
    top = np.repeat(np.eye(2), len(counts), axis=0)
    new_shares = summed(2 * new_cell + new_y, people / counts.sum(), 2 * cells)
    bounded = sparse.block_array(
        [
            [new_shares, -sparse.eye_array(2 * cells), None, None],
            [rates, None, -top, None],
            [-rates, None, target * top, -np.ones((len(top), 1))],
            [summed(source, cost, sources), None, None, None],
        ]
    )
    totals = summed(source, np.ones(len(source)), sources)
    whole = sparse.hstack([totals, sparse.csr_array((sources, 2 * cells + 3))])
    costs = np.r_[_MOVE_COST * cost * people / counts.sum(), np.ones(2 * cells), 0, 0, _MISS_COST]
    bounds = np.r_[joint.ravel(), np.zeros(4 * len(counts)), np.full(sources, limit)]
    found = linprog(costs, bounded, bounds, whole, np.ones(sources))
    if not found.success:
        raise InputError(f"Optimized preprocessing found no mapping: {found.message}")
    mapping[allowed] = found.x[: len(source)].clip(0, 1)
    return mapping, bool(found.x[-1] > 1e-6)

"""Encoded rows, as methods and learners pass them around, and ways to split them."""

from __future__ import annotations

import dataclasses
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from evenhand.measures.rates import Tally
from evenhand.predictor.encoding import Encoder

FEW_ROWS = 10_000  #: up to here, loading SciPy would take longer than it saves


@dataclass
class Rows:
    """Features with what is known about each row. At prediction there are no labels."""

    encoder: Encoder
    features: np.ndarray  #: one float column per feature; NaN is a gap
    groups: Any = None  #: each row's subgroup; None when a blind method predicts
    y: Any = None  #: 1 for a favourable label, else 0; built-in learners also take values between
    weight: Any = None  #: None when all rows count the same
    raw: pd.DataFrame | None = None  #: the caller's own frame, kept only for an already fitted model
    _design: list[Any] = field(default_factory=list, repr=False)  #: shared with copies of the same features

    def __len__(self) -> int:
        return len(self.features)

    def take(self, index: np.ndarray) -> Rows:
        """Some of the rows, by positions or by a mask."""
        known = (None if part is None else part[index] for part in (self.groups, self.y, self.weight))
        groups, y, weight = known
        raw = None if self.raw is None else self.raw.iloc[index]
        design = [built[index] for built in self._design]
        return Rows(self.encoder, self.features[index], groups, y, weight, raw, design)

    @classmethod
    def join(cls, parts: list[Rows]) -> Rows:
        """Several sets of training rows as one."""
        features, groups, y, weight = (
            np.concatenate([getattr(part, name) for part in parts])
            for name in ("features", "groups", "y", "weights")
        )
        return cls(parts[0].encoder, features, groups, y, None if (weight == 1).all() else weight)

    def replace(self, **changes: Any) -> Rows:
        if "features" in changes:
            changes["_design"] = []
        return dataclasses.replace(self, **changes)

    @property
    def weights(self) -> np.ndarray:
        """The weights, or ones."""
        return np.ones(len(self)) if self.weight is None else self.weight

    @property
    def cells(self) -> np.ndarray:
        """Each row's subgroup and label as one number: ``2 * subgroup + label``."""
        return 2 * self.groups + self.y

    def design(self) -> Any:
        """The encoder's design matrix, built once. It must not be changed in place."""
        if not self._design:
            self._design.append(self.encoder.design(self.features))
        return self._design[0]

    @property
    def worth_scipy(self) -> bool:
        return len(self) > FEW_ROWS or bool(self._design)

    def times(self, matrix: np.ndarray) -> np.ndarray:
        """The design matrix times another. Either way, a row's terms are added in the features' order."""
        if self.worth_scipy:
            return self.design() @ matrix
        total = np.zeros((len(self), *matrix.shape[1:]))
        for column, value in self.encoder.entries(self.features):
            total += (matrix[column].T * value).T
        return total

    def tally(self, decisions: np.ndarray, size: int) -> Tally:
        """Count 0/1 decisions on these rows by subgroup."""
        return Tally.of(self.groups, size, decisions, self.y, self.weight)


def positions(codes: np.ndarray, chosen: np.ndarray) -> np.ndarray:
    """Each code's position among the sorted ``chosen`` ones, or their number if it is none of them."""
    return np.where(np.isin(codes, chosen), np.searchsorted(chosen, codes), len(chosen))


def members(codes: np.ndarray, count: int) -> list[np.ndarray]:
    """The rows that have each of ``count`` codes."""
    order = np.argsort(codes.astype(np.min_scalar_type(count)), kind="stable")
    return np.split(order, np.bincount(codes, minlength=count).cumsum()[:-1])


def stratified_order(cells: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """The rows in random order within each cell, cell after cell.

    Cells come in the order of their first row, so that no split depends on how they are coded.
    """
    shuffled = rng.permutation(len(cells))
    codes, found = pd.factorize(cells)
    return shuffled[np.argsort(codes.astype(np.min_scalar_type(len(found)))[shuffled], kind="stable")]


def folds(cells: np.ndarray, count: int, rng: np.random.Generator) -> np.ndarray:
    """Each row's fold, with every cell spread evenly over the folds."""
    fold = np.empty(len(cells), dtype=np.intp)
    fold[stratified_order(cells, rng)] = np.arange(len(cells)) % count
    return fold


def hold_out(cells: np.ndarray, share: float, rng: np.random.Generator) -> np.ndarray:
    """A mask of ``share`` of each cell's rows. Every cell keeps at least one row outside it."""
    order = stratified_order(cells, rng)
    chosen = np.diff(np.floor(np.arange(len(cells) + 1) * share + 0.5)) > 0
    held = np.empty(len(cells), dtype=bool)
    held[order] = chosen
    emptied = np.bincount(cells, ~held) == 0
    last = np.r_[cells[order][1:] != cells[order][:-1], True]
    held[order[last & emptied[cells[order]]]] = False
    return held

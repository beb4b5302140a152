"""The disparate impact remover (Feldman et al. 2015)."""

from __future__ import annotations

from typing import Any

import numpy as np

from evenhand.methods.base import About
from evenhand.methods.before.preprocessor import Preprocessor
from evenhand.methods.steering import measurable, positions, require_within
from evenhand.predictor.rows import Rows

QUANTILES = 200


class RepairClassifier(Preprocessor):
    """Moves each numeric feature so that all subgroups share one distribution, keeping ranks within each.

    Categories have no order to keep, and stay as they are.

    Parameters
    ----------
    level : how far to move, from 0 (not at all) to 1 (all the way).

    Attributes
    ----------
    repaired_ : the subgroups that have enough rows for a distribution of their own.
    quantiles_ : for each numeric feature's position, the quantiles of each of them, then those of all rows.
    medians_ : for each, the median of the subgroups' quantiles, which is the shared distribution.
    """

    about = About(
        "repair", "before", "statistical parity", "Feldman et al. 2015", blind=False, needs_favorable=False
    )

    def __init__(
        self,
        estimator: Any = None,
        *,
        sensitive: Any = None,
        level: float = 1.0,
        n_jobs: int | None = -1,
        favorable: Any = None,
        random_state: Any = 0,
    ) -> None:
        super().__init__(estimator, sensitive=sensitive, favorable=favorable, random_state=random_state)
        self.n_jobs = n_jobs
        self.level = level

    def _learn(self, rows: Rows, rng: np.random.Generator) -> None:
        require_within("level", self.level, 0, 1)
        self.repaired_ = measurable(self.subgroups_, rows.tally(rows.y, len(self.subgroups_)), everyone=0)
        self.quantiles_: dict[int, np.ndarray] = {}
        self.medians_: dict[int, np.ndarray] = {}
        members = self._members(rows)[:-1]
        for position, feature in enumerate(self.encoder_.features):
            if feature.is_category or feature.gaps == 1 or not members:
                continue
            column = rows.features[:, position]
            pooled = _quantiles(column, column)
            own = [_quantiles(column[inside], pooled) for inside in members]
            self.quantiles_[position] = np.array([*own, pooled])
            self.medians_[position] = np.median(own, axis=0)
        if not self.quantiles_:
            self._warn("No feature was repaired: the method moves only numbers, in rows of known subgroups.")

    def _members(self, rows: Rows) -> list[np.ndarray]:
        """The rows of each repaired subgroup, then all the other rows."""
        place = positions(rows.groups, self.repaired_)
        sizes = np.bincount(place, minlength=len(self.repaired_) + 1)
        return np.split(np.argsort(place.astype(np.int16), kind="stable"), np.cumsum(sizes)[:-1])

    def _change_new(self, rows: Rows) -> Rows:
        features, members = rows.features.copy(order="F"), self._members(rows)
        for position, table in self.quantiles_.items():
            column = features[:, position]
            for inside, quantiles in zip(members, table, strict=True):
                if len(inside):
                    values = column[inside]
                    moved = _move(values, quantiles, self.medians_[position])
                    column[inside] = (1 - self.level) * values + self.level * moved
        return rows.replace(features=features)

    def _score(self, rows: Rows) -> np.ndarray:
        return self.model_.score(self._change_new(rows))

    def details(self) -> dict[str, Any]:
        return {"repaired_features": [self.encoder_.names[position] for position in self.quantiles_]}


def _quantiles(values: np.ndarray, otherwise: np.ndarray) -> np.ndarray:
    ordered = np.sort(values[~np.isnan(values)])
    steps = (np.arange(QUANTILES) + 0.5) / QUANTILES
    return ordered[(steps * len(ordered)).astype(int)] if len(ordered) else otherwise


def _move(values: np.ndarray, source: np.ndarray, target: np.ndarray) -> np.ndarray:
    """Each value's counterpart at the same quantile. Tied values go to the middle of their run."""
    knots, first, run = np.unique(source, return_index=True, return_counts=True)
    return np.interp(values, knots, target[first + run // 2])

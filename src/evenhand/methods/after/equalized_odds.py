"""Equalized odds post-processing (Hardt, Price and Srebro 2016)."""

from __future__ import annotations

from typing import Any

import numpy as np
from scipy import sparse
from scipy.optimize import linprog

from evenhand.measures.rates import Tally
from evenhand.methods.after.postprocessor import Postprocessor, recentre, sweep
from evenhand.methods.base import About
from evenhand.methods.chance import draws, pick, summary
from evenhand.methods.steering import by_subgroup, measurable
from evenhand.predictor.rows import Rows

_AXES = ("fpr", "tpr")


class EqualizedOddsClassifier(Postprocessor):
    """Gives all subgroups the most accurate pair of error rates that each of them can reach.

    Exact equality takes a lottery among thresholds. The fixed rule takes the one nearest that pair.

    Parameters
    ----------
    randomize : draw each row's threshold by lot, as published.

    Attributes
    ----------
    point_ : the shared false and true positive rates.
    thresholds_ : the fixed rule's threshold for each subgroup.
    grid_, chances_ : the thresholds tried, and how often the randomised rule draws each, by subgroup.
    """

    about = About(
        "equalized-odds",
        "after",
        "equalized odds",
        "Hardt, Price and Srebro 2016",
        blind=False,
        takes_fitted=True,
    )

    def __init__(
        self,
        estimator: Any = None,
        *,
        sensitive: Any = None,
        randomize: bool = False,
        n_jobs: int | None = -1,
        favorable: Any = None,
        random_state: Any = 0,
    ) -> None:
        self.n_jobs = n_jobs
        self.estimator, self.sensitive, self.randomize = estimator, sensitive, randomize
        self.favorable, self.random_state = favorable, random_state

    def _learn(self, rows: Rows, scores: np.ndarray) -> None:
        self.grid_, tally = sweep(rows, scores, len(self.subgroups_))
        curves = np.array([tally.rate(rate) for rate in _AXES])
        pooled = np.array([tally.overall().rate(rate) for rate in _AXES])
        equal, measured = self._measurable(tally, None), self._measurable(tally, 0)
        groups = np.flatnonzero(equal.any(axis=0))
        chosen = np.full(len(tally), np.searchsorted(self.grid_, 0.5))
        self.point_, mixed = pooled[:, 0, chosen[0]], np.eye(len(self.grid_))[chosen[groups]]
        if len(groups) > 1:
            right = tally.share("accuracy").hits[groups] / len(rows)
            self.point_, mixed = _best_lottery(curves[:, groups], equal[:, groups], right, self.point_)
            # Where a subgroup's own rate cannot be measured, everyone's stands in for it.
            distances = (
                (np.where(measured[..., None], curves, pooled) - self.point_[:, None, None]) ** 2
            ).sum(0)
            chosen = (distances + 1e-9 * np.abs(self.grid_ - 0.5)).argmin(axis=1)
        self.thresholds_, self.chances_ = self.grid_[chosen], np.eye(len(self.grid_))[chosen]
        self.chances_[groups] = mixed
        expected = np.einsum("gt,gtk->gk", self.chances_, tally.people)
        self.rules_ = {
            "fixed": summary(self.subgroups_, tally[np.arange(len(tally)), chosen]),
            "randomised": summary(self.subgroups_, Tally(expected, expected, expected)),
        }
        gap = self.rules_["fixed"]["equalized_odds_gap"] or 0
        if len(self.grid_) < 10 and gap > 0.05 and not self.randomize:
            self._warn(
                f"The model gives too few different scores for thresholds to close the gap of {gap:.3f}. "
                "Use a model with finer scores, or randomize=True."
            )

    def _measurable(self, tally: Tally, everyone: float | None) -> np.ndarray:
        groups = [measurable(self.subgroups_, tally[:, 0], rate, everyone) for rate in _AXES]
        return np.array([np.isin(np.arange(len(tally)), found) for found in groups])

    def _adjust(self, rows: Rows, scores: np.ndarray) -> np.ndarray:
        if self.randomize:
            return recentre(scores, self.grid_[pick(self.chances_, rows.groups, draws(rows, self.seed_))])
        return recentre(scores, self.thresholds_[rows.groups])

    def details(self) -> dict[str, Any]:
        return {
            "point": dict(zip(_AXES, self.point_.tolist(), strict=True)),
            "thresholds": by_subgroup(self.subgroups_, threshold=self.thresholds_),
            **self.rules_,
        }


def _best_lottery(
    curves: np.ndarray, equal: np.ndarray, right: np.ndarray, otherwise: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The shared point, and each subgroup's chances over its thresholds, that get most decisions right."""
    groups, count = right.shape
    axis, group = np.nonzero(equal)
    sums = sparse.kron(sparse.eye_array(groups), np.ones((1, count)), format="csr")
    rates = sparse.csr_array(sums[group].multiply(np.nan_to_num(curves).reshape(2, -1)[axis]))
    matrix = sparse.block_array([[sums, None], [rates, -np.eye(2)[axis]]])
    sides = np.r_[np.ones(groups), np.zeros(len(axis))]
    found = linprog(np.r_[-right.ravel(), 0, 0], A_eq=matrix, b_eq=sides, options={"presolve": False})
    return np.where(equal.any(axis=1), found.x[-2:], otherwise), found.x[:-2].clip(0).reshape(groups, count)

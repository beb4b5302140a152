"""Equalized odds post-processing (Hardt, Price and Srebro 2016)."""

from typing import Any

import numpy as np
from scipy import sparse
from scipy.optimize import linprog

from evenhand.measures.rates import Tally
from evenhand.methods.after.postprocessor import Postprocessor, sweep
from evenhand.methods.base import About
from evenhand.methods.randomised import summary
from evenhand.methods.settings import classifier
from evenhand.methods.subgroups import by_subgroup, measurable
from evenhand.predictor.nodes import Node
from evenhand.predictor.rows import Rows
from evenhand.predictor.score_maps import GroupThreshold

_AXES = ("fpr", "tpr")


@classifier
class EqualizedOddsClassifier(Postprocessor):
    """Gives all subgroups the most accurate pair of error rates that each of them can reach.

    Exact equality takes a lottery among thresholds. The fixed rule takes the one nearest that pair.

    Parameters
    ----------
    {Parameters}
    randomize : bool, default=False
        Draw each row's threshold by lot, as published.

    Attributes
    ----------
    {Attributes}
    point_ : numpy.ndarray
        The shared false and true positive rates.
    thresholds_ : numpy.ndarray
        The fixed rule's threshold for each subgroup.
    grid_ : numpy.ndarray
        The thresholds tried.
    chances_ : numpy.ndarray
        How often the randomised rule draws each of them, by subgroup.

    Examples
    --------
    >>> import evenhand as eh
    >>> data = eh.datasets.load("compas")
    >>> model = eh.EqualizedOddsClassifier("logistic", sensitive=data.sensitive).fit(data.X, data.y)
    >>> round(model.details()["randomised"]["equalized_odds_gap"], 6)
    0.0
    """

    about = About(
        "equalized-odds",
        "after",
        "equalized odds",
        "Hardt, Price and Srebro 2016",
        blind=False,
        takes_fitted=True,
    )

    randomize: bool = False

    def _learn(self, node: Node, rows: Rows, scores: np.ndarray) -> GroupThreshold:
        self.grid_, tally = sweep(rows, scores, len(self.subgroups_))
        curves = np.array([tally.rate(rate) for rate in _AXES])
        pooled = np.array([tally.overall().rate(rate) for rate in _AXES])
        equal = self._measurable(tally, None)
        groups = np.flatnonzero(equal.any(axis=0))
        chosen = np.full(len(tally), np.searchsorted(self.grid_, 0.5))
        self.point_ = pooled[:, 0, chosen[0]]
        mixed = np.eye(len(self.grid_))[chosen[groups]]
        if len(groups) > 1:
            right = tally.share("accuracy").hits[groups] / len(rows)
            self.point_, mixed = _best_lottery(curves[:, groups], equal[:, groups], right, self.point_)
            # Where a subgroup's own rate cannot be measured, everyone's stands in for it.
            rates = np.where(self._measurable(tally, 0)[..., None], curves, pooled)
            distances = ((rates - self.point_[:, None, None]) ** 2).sum(0)
            chosen = (distances + 1e-9 * np.abs(self.grid_ - 0.5)).argmin(axis=1)
        self.thresholds_ = self.grid_[chosen]
        self.chances_ = np.eye(len(self.grid_))[chosen]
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
        if self.randomize:
            return GroupThreshold(node, self.grid_, self.chances_, self.seed_)
        return GroupThreshold(node, self.thresholds_)

    def _measurable(self, tally: Tally, everyone: float | None) -> np.ndarray:
        groups = [measurable(self.subgroups_, tally[:, 0], rate, everyone) for rate in _AXES]
        return np.array([np.isin(np.arange(len(tally)), found) for found in groups])

    def _details(self) -> dict[str, Any]:
        return {
            "point": dict(zip(_AXES, self.point_, strict=True)),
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

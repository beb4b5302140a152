"""The decision-boundary covariance constraint (Zafar et al. 2017)."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np

from evenhand.methods.base import About, FairClassifier
from evenhand.methods.chance import in_fixed_order
from evenhand.methods.during.linear import NOT_CONVERGED, LinearProblem
from evenhand.methods.steering import averager, require_within, steered
from evenhand.predictor.rows import Rows

_ROUNDS = 30
_TOLERANCE = 1e-4


class CovarianceClassifier(FairClassifier):
    """Logistic regression with a bound on the covariance between each subgroup and the log odds.

    That covariance, over the subgroup's share, is how far its mean log odds lie from everyone's.

    Parameters
    ----------
    allowance : the bound, as a share of the largest such offset in an unconstrained fit.

    Attributes
    ----------
    offsets_ : the largest offset without the bound, and with it.
    """

    about = About("covariance", "during", "statistical parity", "Zafar et al. 2017")

    def __init__(
        self, *, sensitive: Any = None, allowance: float = 0.1, favorable: Any = None, random_state: Any = 0
    ) -> None:
        self.sensitive = sensitive
        self.allowance = allowance
        self.favorable = favorable
        self.random_state = random_state

    def _fit(self, rows: Rows, rng: np.random.Generator) -> None:
        require_within("allowance", self.allowance, 0, 1)
        rows = in_fixed_order(rows)
        groups, problem = steered(self, rows, most=None), LinearProblem(rows)
        bound = Bound(averager(rows.groups, groups), np.zeros(len(groups)))
        problem.solve()
        before = bound.largest(problem.log_odds())
        bound.limit = self.allowance * before
        for _ in range(_ROUNDS):
            problem.solve(bound)
            if settled := bound.tighten(problem.log_odds()) < _TOLERANCE:
                break
        if not (settled and problem.converged):
            self._warn(NOT_CONVERGED)
        self.model_, self.offsets_ = problem.model(), [before, bound.largest(problem.log_odds())]

    def details(self) -> dict[str, Any]:
        return {"largest_offset": dict(zip(("before", "after"), self.offsets_, strict=True))}


@dataclass
class Bound:
    """The augmented Lagrangian of ``|offset| <= limit`` for every subgroup."""

    means: Any  #: from ``averager``
    multipliers: np.ndarray
    limit: float = 0.0
    stiffness: float = 10.0

    def offsets(self, odds: np.ndarray) -> np.ndarray:
        return self.means @ odds - odds.mean()

    def largest(self, odds: np.ndarray) -> float:
        return float(np.abs(self.offsets(odds)).max(initial=0))

    def _pull(self, odds: np.ndarray) -> np.ndarray:
        shifted = self.offsets(odds) + self.multipliers / self.stiffness
        return self.stiffness * (shifted - shifted.clip(-self.limit, self.limit))

    def __call__(self, odds: np.ndarray) -> tuple[float, np.ndarray]:
        pull = self._pull(odds)
        return float(pull @ pull / (2 * self.stiffness)), self.means.T @ pull - pull.sum() / len(odds)

    def tighten(self, odds: np.ndarray) -> float:
        """Update the multipliers, and return how far the solution still is from meeting the bounds."""
        before, self.multipliers = self.multipliers, self._pull(odds)
        distance = float(np.abs(self.multipliers - before).max(initial=0) / self.stiffness)
        self.stiffness = min(3 * self.stiffness, 1e4)
        return distance

"""The decision-boundary covariance constraint (Zafar et al. 2017)."""

from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from evenhand.methods.base import About, FairClassifier
from evenhand.methods.during.linear import NOT_CONVERGED, LinearProblem
from evenhand.methods.sampling import in_fixed_order
from evenhand.methods.settings import Limits, Range, classifier
from evenhand.methods.subgroups import averaging_matrix
from evenhand.predictor.nodes import Node
from evenhand.predictor.rows import Rows

_ROUNDS = 30
_TOLERANCE = 1e-4


@classifier
class CovarianceClassifier(FairClassifier):
    """Logistic regression with a bound on the covariance between each subgroup and the log odds.

    That covariance, over the subgroup's share, is how far its mean log odds lie from everyone's.

    Parameters
    ----------
    {Parameters}
    allowance : float, default=0.1
        The bound, as a share of the largest such offset in an unconstrained fit.

    Attributes
    ----------
    {Attributes}
    offsets_ : list of float
        The largest offset without the bound, and with it.

    Examples
    --------
    >>> import evenhand as eh
    >>> data = eh.datasets.load("compas")
    >>> model = eh.CovarianceClassifier(sensitive=data.sensitive).fit(data.X, data.y)
    >>> before, after = model.offsets_
    >>> round(after / before, 2)
    0.1
    """

    about = About("covariance", "during", "statistical parity", "Zafar et al. 2017")
    _limits: ClassVar[Limits] = {"allowance": Range(0, 1)}

    allowance: float = 0.1

    def _fit(self, rows: Rows, rng: np.random.Generator) -> Node:
        rows = in_fixed_order(rows)
        groups = self._constrained(rows, most=None)
        problem = LinearProblem(rows)
        bound = Bound(averaging_matrix(rows.groups, groups), np.zeros(len(groups)))
        problem.solve()
        before = bound.largest(problem.log_odds())
        bound.limit = self.allowance * before
        for _ in range(_ROUNDS):
            problem.solve(bound)
            if settled := bound.tighten(problem.log_odds()) < _TOLERANCE:
                break
        if not (settled and problem.converged):
            self._warn(NOT_CONVERGED)
        self.offsets_ = [before, bound.largest(problem.log_odds())]
        return problem.model()

    def _details(self) -> dict[str, Any]:
        return {"largest_offset": dict(zip(("before", "after"), self.offsets_, strict=True))}


@dataclass
class Bound:
    """The augmented Lagrangian of ``|offset| <= limit`` for every subgroup."""

    means: Any  #: from ``averaging_matrix``
    multipliers: np.ndarray
    limit: float = 0.0
    penalty: float = 10.0

    def offsets(self, odds: np.ndarray) -> np.ndarray:
        return self.means @ odds - odds.mean()

    def largest(self, odds: np.ndarray) -> float:
        return float(np.abs(self.offsets(odds)).max(initial=0))

    def _next_multipliers(self, odds: np.ndarray) -> np.ndarray:
        shifted = self.offsets(odds) + self.multipliers / self.penalty
        return self.penalty * (shifted - shifted.clip(-self.limit, self.limit))

    def __call__(self, odds: np.ndarray) -> tuple[float, np.ndarray]:
        slopes = self._next_multipliers(odds)
        return float(slopes @ slopes / (2 * self.penalty)), self.means.T @ slopes - slopes.sum() / len(odds)

    def tighten(self, odds: np.ndarray) -> float:
        """Update the multipliers, and return how far the solution still is from meeting the bounds."""
        updated = self._next_multipliers(odds)
        distance = float(np.abs(updated - self.multipliers).max(initial=0) / self.penalty)
        self.multipliers = updated
        self.penalty = min(3 * self.penalty, 1e4)
        return distance

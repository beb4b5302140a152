"""Finding the operating point: the margin that gives the confidence, and the frontier around it."""

from __future__ import annotations

import dataclasses
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from evenhand.measures.intervals import critical
from evenhand.methods.parity.solver import Requirement, Solution, Solver

_FRONTIER_POINTS = 10


def gave_up(approved: float, unmitigated: float) -> bool:
    """Whether approvals or refusals have shrunk to under a fifth of what they were without mitigation."""
    return bool(approved < unmitigated / 5 or 1 - approved < (1 - unmitigated) / 5)


@dataclass
class Search:
    solver: Solver
    goal: Requirement
    confidence: float

    def __post_init__(self) -> None:
        free = dataclasses.replace(self.goal, target=0.0, z=0.0, floors=None)
        self.unmitigated = self.solver.solve(free)
        self.least_worth = self.worth(self.unmitigated.decisions) / 10

    def worth(self, decisions: np.ndarray) -> float:
        """What the decisions gain over the best that ignore the features, which meet any target."""
        gain, share = self.solver.gain, self.goal.share
        for_nothing = max(gain.mean(), 0) if share is None else gain.mean() * decisions.mean()
        return float((gain * decisions).mean() - for_nothing)

    def useless(self, decisions: np.ndarray) -> bool:
        """Whether they approve nearly everyone or no one, or are little better than doing so."""
        approved, before = decisions.mean(), self.unmitigated.decisions.mean()
        return gave_up(approved, before) or self.worth(decisions) < self.least_worth - 1e-6

    def usable(self, solution: Solution) -> bool:
        return solution.met and not self.useless(solution.decisions)

    def chance(self, rates: np.ndarray) -> float:
        return self.solver.cells.chance(rates[:-1], self.solver.errors(rates), self.goal.target)

    def settle(self) -> tuple[Requirement, Solution]:
        """The goal with just the margin that ``confidence`` needs, or the nearest one within reach."""
        wanted = critical(1 - self.confidence)
        goal, bare = dataclasses.replace(self.goal, z=wanted), self.solver.solve(self.goal)
        if not self.usable(bare):
            return self._retreat(self.eased, self.solver.solve(self.eased(0)))
        solution = self.solver.solve(goal, bare)
        for _ in range(4):  # several limits can each be missed, so the margin must exceed that of one
            lack = wanted - critical(1 - np.clip(self.chance(solution.rates), 1e-3, 1 - 1e-4))
            if abs(lack) < 0.03 or not solution.prices.any() or not self.usable(solution):
                break
            goal = dataclasses.replace(goal, z=max(wanted, goal.z + 0.75 * min(lack, 1.0)))
            solution = self.solver.solve(goal, solution)
        if self.usable(solution):
            return goal, solution
        return self._retreat(lambda level: dataclasses.replace(goal, z=level * goal.z), bare)

    def eased(self, level: float) -> Requirement:
        """A goal without a margin, from no mitigation at level 0 to the target at level 1."""
        target = self.goal.target
        free = min(np.nan_to_num(self.solver.cells.worst_ratio(self.unmitigated.rates)), target)
        return dataclasses.replace(self.goal, target=free + level * (target - free))

    def _retreat(
        self, goal_at: Callable[[float], Requirement], best: Solution
    ) -> tuple[Requirement, Solution]:
        """The highest level under 1 whose goal a usable rule meets, by bisection. ``best`` is that of 0."""
        low, high = 0.0, 1.0
        for _ in range(5):
            middle = (low + high) / 2
            tried = self.solver.solve(goal_at(middle), best)
            low, high, best = (middle, high, tried) if self.usable(tried) else (low, middle, best)
        return goal_at(low), best

    def frontier(self, chosen: Solution, labels: np.ndarray) -> list[dict[str, Any]]:
        """Out-of-fold accuracy against parity, from no mitigation to as far as can be reached."""
        cells, points, solution = self.solver.cells, [self.unmitigated], None
        start = np.nan_to_num(cells.worst_ratio(self.unmitigated.rates), nan=1.0)
        for target in np.linspace(start, 0.99, _FRONTIER_POINTS)[1:] if start < 0.99 else []:
            solution = self.solver.solve(
                dataclasses.replace(self.goal, target=target), solution, steps=12, tolerance=3e-3
            )
            if gave_up(solution.rates[-1], self.unmitigated.rates[-1]) or self.worth(solution.decisions) < 0:
                break
            points.append(solution)
        points = [*(point for point in points if not np.array_equal(point.scores, chosen.scores)), chosen]
        rows = [
            {
                "worst_ratio": cells.worst_ratio(point.rates),
                "accuracy": float(np.mean(point.decisions == labels)),
                "approved": float(point.rates[-1]),
                "chosen": point is chosen,
            }
            for point in points
        ]
        return sorted(rows, key=lambda row: row["worst_ratio"])

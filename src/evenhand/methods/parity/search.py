"""Finding the operating point: the margin that gives the confidence, and the frontier around it."""

from __future__ import annotations

import dataclasses
from dataclasses import dataclass
from typing import Any

import numpy as np

from evenhand.measures.intervals import critical
from evenhand.methods.parity.solver import Goal, Solution, Solver

_FRONTIER_POINTS = 10


def gave_up(approved: float, unmitigated: float) -> bool:
    """Whether approvals or refusals have shrunk to under a fifth of what they were without mitigation."""
    return bool(approved < unmitigated / 5 or 1 - approved < (1 - unmitigated) / 5)


@dataclass
class Search:
    solver: Solver
    goal: Goal
    confidence: float

    def __post_init__(self) -> None:
        free = dataclasses.replace(self.goal, target=0.0, z=0.0, floors=None)
        self.unmitigated = self.solver.solve(free)

    def usable(self, solution: Solution) -> bool:
        """Whether a rule meets its limits by some means other than approving nearly everyone or no one."""
        return solution.met and not gave_up(solution.rates[-1], self.unmitigated.rates[-1])

    def chance(self, rates: np.ndarray) -> float:
        return self.solver.cells.chance(rates[:-1], self.solver.errors(rates), self.goal.target)

    def settle(self) -> tuple[Goal, Solution]:
        """The goal with just the margin that ``confidence`` needs, or the nearest one within reach."""
        wanted = critical(1 - self.confidence)
        goal = dataclasses.replace(self.goal, z=wanted)
        solution = self.solver.solve(goal)
        for _ in range(4):  # several limits can each be missed, so the margin must exceed that of one
            lack = wanted - critical(1 - np.clip(self.chance(solution.rates), 1e-3, 1 - 1e-4))
            if abs(lack) < 0.03 or not solution.prices.any() or not self.usable(solution):
                break
            goal = dataclasses.replace(goal, z=max(wanted, goal.z + 0.75 * min(lack, 1.0)))
            solution = self.solver.solve(goal, solution)
        return (goal, solution) if self.usable(solution) else self._retreat(goal)

    def eased(self, goal: Goal, level: float) -> Goal:
        """From level 1 down to 0.5 the margin is given up; from there to 0, the target itself."""
        free = min(np.nan_to_num(self.solver.cells.worst_ratio(self.unmitigated.rates)), goal.target)
        target = float(np.interp(level, (0, 0.5), (free, goal.target)))
        return dataclasses.replace(goal, target=target, z=goal.z * max(0.0, 2 * level - 1))

    def _retreat(self, goal: Goal) -> tuple[Goal, Solution]:
        """The least eased goal that a usable rule meets, by bisection."""
        low, high, best = 0.0, 1.0, self.solver.solve(self.eased(goal, 0))
        for _ in range(6):
            middle = (low + high) / 2
            tried = self.solver.solve(self.eased(goal, middle), best)
            low, high, best = (middle, high, tried) if self.usable(tried) else (low, middle, best)
        return self.eased(goal, low), best

    def frontier(self, chosen: Solution, labels: np.ndarray) -> list[dict[str, Any]]:
        """Out-of-fold accuracy against parity, from no mitigation to as far as can be reached."""
        cells, points, solution = self.solver.cells, [self.unmitigated], None
        start = np.nan_to_num(cells.worst_ratio(self.unmitigated.rates), nan=1.0)
        for target in np.linspace(start, 0.99, _FRONTIER_POINTS)[1:] if start < 0.99 else []:
            solution = self.solver.solve(
                dataclasses.replace(self.goal, target=target), solution, steps=12, tolerance=3e-3
            )
            if gave_up(solution.rates[-1], self.unmitigated.rates[-1]):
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

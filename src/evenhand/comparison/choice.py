"""Choosing among methods from their validation decisions, allowing for noise."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from evenhand.comparison.evaluation import standing
from evenhand.comparison.task import Task
from evenhand.measures.rates import Tally
from evenhand.methods.parity.search import gave_up

LIKELY = 0.75  #: the chance of the target holding from which a method counts as meeting it


@dataclass
class Contender:
    method: str
    accuracy: float
    worst_ratio: float
    approved: float
    chance: float  #: that the target holds in the population
    rows: float

    @classmethod
    def of(cls, method: str, task: Task, tally: Tally, target: float) -> Contender:
        rates, performance = standing(task, tally), tally.performance()
        chance = rates.chance(target) if np.isfinite(rates.worst_ratio) else 0.0
        return cls(
            method,
            performance["accuracy"],
            rates.worst_ratio,
            performance["approved"],
            chance,
            tally.people.sum(),
        )

    def degenerate(self, baseline: Contender) -> bool:
        """Whether it approves nearly everyone or no one, which meets any target and is of no use."""
        return self is not baseline and gave_up(self.approved, baseline.approved)

    def meets(self, baseline: Contender) -> bool:
        return self.chance >= LIKELY and not self.degenerate(baseline)


def choose(contenders: list[Contender], baseline: Contender) -> Contender:
    """The most accurate that meets the target, or else the closest to it.

    No mitigation wins if it meets the target and trails by less than a standard error of accuracy.
    """
    meeting = [contender for contender in contenders if contender.meets(baseline)]
    if not meeting:
        return max(
            contenders,
            key=lambda c: (not c.degenerate(baseline), round(c.chance, 2), np.nan_to_num(c.worst_ratio)),
        )
    best = max(meeting, key=lambda contender: contender.accuracy)
    error = np.sqrt(best.accuracy * (1 - best.accuracy) / best.rows)
    return baseline if baseline in meeting and baseline.accuracy >= best.accuracy - error else best

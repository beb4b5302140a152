"""Choosing among methods from their validation decisions, allowing for noise."""

from collections.abc import Mapping

import numpy as np

from evenhand.comparison.results import Contender
from evenhand.comparison.task import Task
from evenhand.measures.rates import Tally
from evenhand.methods.parity.search import gave_up


def contenders(task: Task, tallies: Mapping[str, Tally]) -> dict[str, Contender]:
    """Each method's standing, from the tally of its decisions. "none" is the baseline."""
    unmitigated = tallies["none"].performance()["approved"]
    found = {}
    for method, tally in tallies.items():
        judgement = task.judge(tally)
        performance = tally.performance()
        degenerate = gave_up(performance["approved"], unmitigated)
        found[method] = Contender(
            method=method,
            accuracy=performance["accuracy"],
            worst_ratio=judgement.worst_ratio,
            approved=performance["approved"],
            chance=judgement.chance,
            rows=tally.people.sum(),
            meets=judgement.likely and not degenerate,
            degenerate=degenerate,
        )
    return found


def choose(eligible: list[Contender]) -> Contender:
    """The most accurate that meets the goal, or else the closest to it. The first is the baseline.

    That wins if it meets the goal and trails by less than a standard error of accuracy.
    """
    meeting = [contender for contender in eligible if contender.meets]
    if not meeting:
        return max(
            eligible, key=lambda each: (not each.degenerate, round(each.chance, 2), each.worst_ratio or 0)
        )
    best = max(meeting, key=lambda contender: contender.accuracy)
    error = np.sqrt(best.accuracy * (1 - best.accuracy) / best.rows)
    baseline = eligible[0]
    return baseline if baseline.meets and baseline.accuracy >= best.accuracy - error else best

"""From the priced rule to a model whose own rates meet the goal."""

from __future__ import annotations

import dataclasses
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from evenhand.methods.parity.search import Search
from evenhand.methods.parity.solver import Requirement, Solution
from evenhand.methods.parity.student import Student, cutoff, with_cutoff
from evenhand.predictor.nodes import Node
from evenhand.progress import track

_MAX_COPIES = 4


class Copy(NamedTuple):
    useless: bool
    miss: float
    build: Callable[[], Node]
    cutoff: float
    rates: np.ndarray


def ship(search: Search, student: Student) -> tuple[Node, np.ndarray, Requirement, Solution]:
    """The final model and its rates, with the goal and the rule that it follows.

    A rule can meet its goal by leaving a crowd of identical people on the boundary, whom a model must
    then all approve or all refuse. If that makes every copy useless, the goal is eased.
    """
    goal, solution = search.settle()
    copy = _best_copy(search, student, goal, solution)
    for eased in (dataclasses.replace(goal, z=goal.z / 2), *map(search.eased, (1.0, 0.5, 0.0))):
        if copy.useless and (eased.target, eased.z) < (goal.target, goal.z):
            goal = eased
            solution = search.solver.solve(goal)
            student.latest = None
            copy = _best_copy(search, student, goal, solution)
    return with_cutoff(copy.build(), copy.cutoff), copy.rates, goal, solution


def _best_copy(search: Search, student: Student, goal: Requirement, solution: Solution) -> Copy:
    """Copy the rule. Where the copy's rates stray from the rule's, aim off by that much and copy again."""
    solver, tried = search.solver, []
    for _ in track(range(_MAX_COPIES), "Training the final model", _MAX_COPIES):
        scores, build = student.attempt(solution.scores)
        at = 0.5 if goal.share is None else cutoff(scores, goal.share)
        rates = np.clip(solver.rates(scores >= at) - solution.flattery, 0, 1)
        useless = search.useless(scores >= at)
        tried.append(Copy(useless, solver.miss(goal, rates, solution.prices), build, at, rates))
        if tried[-1].miss <= 1:
            break
        goal = dataclasses.replace(goal, offsets=goal.offsets + rates - solution.rates)
        solution = solver.solve(goal, solution)
        if search.useless(solution.decisions):
            break
    return min(tried, key=lambda copy: (copy.useless, copy.miss))

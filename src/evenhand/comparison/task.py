"""People to learn from: their splits, the models trained on them, and how those models' decisions stand."""

from __future__ import annotations

import dataclasses
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from evenhand.comparison.request import TrainingRequest
from evenhand.errors import InputError
from evenhand.groups import Subgroups
from evenhand.measures.goal import Goal, Judgement
from evenhand.measures.rates import Tally
from evenhand.methods.base import FairClassifier
from evenhand.methods.registry import make_method
from evenhand.predictor.rows import hold_out
from evenhand.preparing import prepare
from evenhand.preparing.inputs import is_table
from evenhand.preparing.people import People


@dataclass(frozen=True)
class Task:
    """Some rows of a table. They are sent to other processes, so they do not hold the rest of it."""

    subgroups: Subgroups
    sensitive: list[str]
    classes: np.ndarray  #: the unfavourable and the favourable label, as the user spells them
    goal: Goal
    X: pd.DataFrame
    y: np.ndarray  #: 1 if favourable
    groups: np.ndarray

    @classmethod
    def of(cls, request: TrainingRequest) -> tuple[Task, People]:
        goal = Goal(target=request.target)
        with prepare(request) as prepared:
            people = prepared.people()
        if people.subgroups.known.sum() < 2:
            raise InputError("There is nothing to compare: only one group is present.")
        assert people.label
        X = people.frame.drop(columns=people.label.column or [])
        if request.dataset or is_table(request.source):
            X = X.drop(columns=list(people.left_out))
        else:  # new rows of an array have the same columns, so these keep their places and are blanked
            X = X.assign(**dict.fromkeys(people.left_out, pd.Categorical([None] * len(X))))
        sensitive = people.selection.rules()["sensitive"]
        return cls(
            people.subgroups, sensitive, people.label.classes, goal, X, people.label.sides, people.groups
        ), people

    def __len__(self) -> int:
        return len(self.y)

    @property
    def cells(self) -> np.ndarray:
        return 2 * self.groups + self.y

    def take(self, index: np.ndarray) -> Task:
        return dataclasses.replace(self, X=self.X.iloc[index], y=self.y[index], groups=self.groups[index])

    def split(self, test_share: float, rng: np.random.Generator) -> tuple[Task, Task]:
        """Training and test rows, stratified by subgroup and label."""
        held = hold_out(self.cells, test_share, rng)
        if not held.any():
            raise InputError(
                "The subgroups are too small to hold any rows out for a test; use fewer attributes."
            )
        return self.take(~held), self.take(held)

    def fit(self, method: str, **settings: Any) -> FairClassifier:
        """Train a method on these rows. Anything degenerate stays in its ``notes_``, which results pass on."""
        shared = {
            "sensitive": self.sensitive,
            "favorable": self.classes.tolist()[1],
            "target": self.goal.target,
        }
        return make_method(method, **shared, **settings)._train(self.X, self.classes[self.y])

    def decisions(self, model: FairClassifier) -> np.ndarray:
        return model.score_rows(model.encode(self.X)) >= 0.5

    def tally(self, decisions: np.ndarray) -> Tally:
        return Tally.of(self.groups, len(self.subgroups), decisions, self.y)

    def judge(self, tally: Tally) -> Judgement:
        return Judgement.of(self.goal, [[tally[self.subgroups.known]]], tally.people.sum())

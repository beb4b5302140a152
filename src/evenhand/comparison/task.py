"""A table to learn from, with its labels, its subgroups and what was left out of it."""

from __future__ import annotations

import dataclasses
import warnings
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from evenhand.errors import EvenhandWarning, InputError
from evenhand.groups import Subgroups, outcome
from evenhand.measures.rates import Tally
from evenhand.methods.base import FairClassifier
from evenhand.methods.registry import make_method
from evenhand.predictor.rows import hold_out
from evenhand.preparing.inputs import read_labels, to_frame
from evenhand.preparing.screening import screen
from evenhand.rules import find_column, sensitive_rules

FEWEST_ROWS = 20


@dataclass
class Task:
    X: pd.DataFrame
    y: np.ndarray  #: 1 if favourable
    classes: np.ndarray  #: the unfavourable and the favourable label, as the user spells them
    sensitive: list[str]
    subgroups: Subgroups
    groups: np.ndarray
    favourable: str  #: the favourable outcome in words
    left_out: dict[str, str] = field(default_factory=dict)  #: each column that is not a feature, and why
    notes: list[str] = field(default_factory=list)

    @classmethod
    def of(cls, X: Any, y: Any, sensitive: Any, favorable: Any = None) -> Task:
        """From features and labels, as a method takes them."""
        frame = to_frame(X)
        if len(frame) < FEWEST_ROWS:
            raise InputError(
                f"{len(frame)} labelled rows are too few to train and test on; the least is {FEWEST_ROWS}."
            )
        classes, positive, labels = read_labels(y, favorable, len(frame), must_know=True)
        rules = sensitive_rules(sensitive, frame.columns)
        subgroups, groups = Subgroups.fit(frame, rules)
        if subgroups.known.sum() < 2:
            raise InputError("There is nothing to compare: only one group is present.")
        words = f"the label is {classes[positive]}"
        rules_text = [str(rule) for rule in rules]
        return cls(
            frame,
            labels,
            classes[[1 - positive, positive]],
            rules_text,
            subgroups,
            groups,
            words,
            notes=subgroups.notes,
        )

    @classmethod
    def from_table(cls, frame: pd.DataFrame, label: str, sensitive: Any, keep: Sequence[str] = ()) -> Task:
        """From a whole table and a label rule. Columns that should not be features are left out and named."""
        sides, split = outcome(frame, label)
        columns = [rule.column for rule in sensitive_rules(sensitive, frame.columns)]
        kept = [find_column(name, frame.columns) for name in keep]
        if split.rule.column in columns + kept:
            raise InputError(
                f"{split.rule.column!r} is the label, so it can be neither sensitive nor a feature."
            )
        if not (sides == 0).any():
            raise InputError(f"Every labelled row meets '{split.rule}'; training needs both outcomes.")
        known = sides >= 0
        X = frame.drop(columns=split.rule.column)
        X = X if known.all() else X[known].reset_index(drop=True)
        left_out = screen(X, sides[known], columns, kept)
        if len(left_out) + len(columns) == X.shape[1] and left_out:
            name, reason = next(iter(left_out.items()))
            raise InputError(
                f"No feature is left. {name!r} was left out because {reason}; --keep brings a column back."
            )
        classes = np.array(split.classes())
        task = cls.of(X.drop(columns=list(left_out)), classes[sides[known]], sensitive, classes[1])
        task.favourable, task.left_out = split.words(), left_out
        task.notes += split.notes + [f"{(~known).sum():,} with a blank label left out."] * (not known.all())
        return task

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
        """Train a method on these rows. Its warnings stay in its ``notes_``, which results pass on."""
        model = make_method(method, sensitive=self.sensitive, favorable=self.classes.tolist()[1], **settings)
        with warnings.catch_warnings(action="ignore", category=EvenhandWarning):
            return model.fit(self.X, self.classes[self.y])

    def decisions(self, model: FairClassifier) -> np.ndarray:
        return model.score_rows(model.encode(self.X)) >= 0.5

    def tally(self, decisions: np.ndarray) -> Tally:
        return Tally.of(self.groups, len(self.subgroups), decisions, self.y)

    def describe(self) -> dict[str, Any]:
        """What every result says about its input."""
        return {
            "schema": 1,
            "favourable": self.favourable,
            "sensitive": self.sensitive,
            "features": [name for name in self.X.columns if name not in self.subgroups.columns],
            "left_out": [{"column": name, "reason": reason} for name, reason in self.left_out.items()],
        }

"""A table read for an investigation: its groups, its outcomes and its other columns as numbers."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from evenhand.diagnostics.scorer import Scorer
from evenhand.errors import InputError
from evenhand.groups import Subgroups, distinct, outcome
from evenhand.predictor.encoding import Encoder, Feature
from evenhand.preparing.screening import screen
from evenhand.rules import ScoreRule, find_column, sensitive_rules
from evenhand.values import key


@dataclass
class Study:
    """Decisions and labels are 1 if favourable, 0 if not and -1 if blank."""

    frame: pd.DataFrame
    subgroups: Subgroups
    groups: np.ndarray
    seed: int
    decisions: np.ndarray | None = None
    labels: np.ndarray | None = None
    scores: np.ndarray | None = None  #: from 0 to 1, higher being more favourable
    scorer: Scorer | None = None
    columns: dict[str, str] = field(default_factory=dict)  #: those of the decision, the label and the score
    favourable: dict[str, str | None] = field(default_factory=lambda: {"decision": None, "label": None})
    notes: list[str] = field(default_factory=list)
    encoder: Encoder = field(init=False)
    features: np.ndarray = field(init=False)
    grounds: list[int] = field(init=False)  #: the features by which people count as alike

    @classmethod
    def of(cls, frame: pd.DataFrame, sensitive: Any, seed: int = 0) -> Study:
        if frame.empty:
            raise InputError("The table has no rows.")
        subgroups, groups = Subgroups.fit(frame, sensitive_rules(sensitive, frame.columns))
        return cls(frame, subgroups, groups, seed, notes=list(subgroups.notes))

    def read_outcomes(self, decision: str | None, label: str | None) -> None:
        self.decisions, self.labels = self._outcome("decision", decision), self._outcome("label", label)
        if self.decisions is not None and self.labels is not None:
            self.labels = np.where(self.decisions < 0, -1, self.labels)

    def _outcome(self, role: str, rule: str | None) -> np.ndarray | None:
        if rule is None:
            return None
        sides, split = outcome(self.frame, rule)
        if split.rule.column in self.subgroups.columns:
            raise InputError(f"{split.rule.column!r} cannot be both sensitive and the {role}.")
        self.columns[role], self.favourable[role] = split.rule.column, split.words()
        self.notes += split.notes
        if blank := int((sides < 0).sum()):
            self.notes.append(f"{blank:,} with a blank {role} left out of the measures that need one.")
        return sides

    def read_score(self, rule: str) -> None:
        parsed = ScoreRule.parse(rule, self.frame.columns)
        values = Feature(parsed.column, "number", "float").encode(self.frame[parsed.column])
        if np.isnan(values).all():
            raise InputError(f"The score {parsed.column!r} is blank in every row.")
        low, high = np.nanmin(values), np.nanmax(values)
        if low < 0 or high > 1:
            values = (values - low) / (high - low or 1)
        self.columns["score"], self.scores = parsed.column, values if parsed.high else 1 - values

    def read_model(self, model: Any, favorable: Any) -> None:
        """The model's decisions and scores stand in for any that the table does not give."""
        self.scorer = Scorer.of(model, favorable, hidden=list(self.columns.values()))
        scores = self.scorer.scores(self.frame)
        if self.scores is None:
            self.scores = scores
        if self.decisions is None:
            self.decisions = (scores >= 0.5).astype(np.intp)
            self.favourable["decision"] = f"the model predicts {self.scorer.favorable}"

    def read_features(self, drop: Sequence[str], keep: Sequence[str]) -> None:
        """Encode every other column but the identifiers, and set aside those that restate an answer.

        A copy of the outcome or of an attribute would make unlike people seem alike, yet it can be a proxy.
        """
        frame, sensitive = self.frame, self.subgroups.columns
        taken = {*sensitive, *self.columns.values(), *(find_column(name, frame.columns) for name in drop)}
        kept = [find_column(name, frame.columns) for name in keep]
        kept += [name for name in frame if frame[name].dtype.kind == "M"]
        others = [name for name in frame if name not in taken]
        unusable = screen(frame[others], None, [], kept)
        self.encoder, self.features = Encoder.fit(frame[[name for name in others if name not in unusable]])
        table, y = frame[[*sensitive, *self.encoder.names]], self.outcome
        aside = (
            screen(table, None, sensitive, kept)
            if y is None
            else screen(table[y >= 0], y[y >= 0], sensitive, kept)
        )
        self.grounds = [position for position, name in enumerate(self.encoder.names) if name not in aside]
        self.notes += [f"{name!r} was left out: {why}." for name, why in unusable.items()]
        if y is not None:
            self.notes += [f"{name!r} was not used to match people: {why}." for name, why in aside.items()]

    @property
    def outcome(self) -> np.ndarray | None:
        """The decisions or, without them, the labels."""
        return self.labels if self.decisions is None else self.decisions

    @cached_property
    def codes(self) -> np.ndarray:
        """One row per attribute, holding each person's group or -1."""
        return self.subgroups.table.T.astype(np.int16)[:, self.groups]

    def blanks(self) -> Iterator[tuple[str, np.ndarray]]:
        """Each column that has blanks, and where they are."""
        for feature, column in zip(self.encoder.features, self.features.T, strict=True):
            blank = np.isnan(column)
            if feature.is_category and blank.any():  # a category too rare to encode is not a blank
                codes, values, _ = distinct(self.frame[feature.name])
                blank = np.array([key(value) is None for value in values])[codes]
            if blank.any():
                yield feature.name, blank

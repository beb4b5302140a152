"""People made ready for an examination: the model's scores, and the other columns as numbers."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from evenhand.diagnostics.request import ExamineRequest
from evenhand.errors import InputError
from evenhand.groups import distinct
from evenhand.predictor.encoding import Encoder, Feature
from evenhand.preparing.people import People
from evenhand.preparing.screening import screen
from evenhand.results import Favourable
from evenhand.rules import ScoreRule
from evenhand.values import key


class Study:
    """Decisions and labels are 1 if favourable, 0 if not and -1 if blank.

    The model's decisions and scores stand in for any that the table does not give.
    """

    def __init__(self, request: ExamineRequest, people: People) -> None:
        self.request = request
        self.people = people
        self.notes = list(people.notes)
        #: One row per attribute, holding each person's group or -1.
        self.codes = people.subgroups.table.T.astype(np.int16)[:, people.groups]
        self.decisions = people.decision.sides if people.decision else None
        self.labels = people.label.sides if people.label else None
        if self.decisions is not None and self.labels is not None:
            self.labels = np.where(self.decisions < 0, -1, self.labels)
        #: From 0 to 1, higher being more favourable.
        self.scores = _scaled(people.frame, people.selection.score) if people.selection.score else None
        self.scorer = None if request.model is None else request.scorer(people.selection)
        decided = people.decision.words if people.decision else None
        if self.scorer:
            scores = self.scorer.scores(people.frame)
            if self.scores is None:
                self.scores = scores
            if self.decisions is None:
                self.decisions = (scores >= 0.5).astype(np.intp)
                decided = f"the model predicts {self.scorer.favorable}"
        self.favourable = Favourable(decision=decided, label=people.label.words if people.label else None)
        self.outcome = self.labels if self.decisions is None else self.decisions
        self._encode(people.frame, people.subgroups.columns)

    def _encode(self, frame: pd.DataFrame, sensitive: list[str]) -> None:
        """Encode every other column but the identifiers, and set aside those that restate an answer.

        A copy of the outcome or of an attribute would make unlike people seem alike, yet it can be a proxy.
        """
        keep = [*self.people.selection.keep, *(name for name in frame if frame[name].dtype.kind == "M")]
        others = frame[self.people.others]
        unusable = screen(others, None, [], keep)
        self.notes += [f"{name!r} was left out: {why}." for name, why in unusable.items()]
        self.encoder, self.features = Encoder.fit(others.drop(columns=list(unusable)))
        leaks: dict[str, str] = {}
        if self.outcome is not None:
            known = self.outcome >= 0
            leaks = screen(
                frame.loc[known, sensitive + self.encoder.names], self.outcome[known], sensitive, keep
            )
        self.notes += [f"{name!r} was not used to match people: {why}." for name, why in leaks.items()]
        #: The positions of the features by which people count as alike.
        self.covariates = [position for position, name in enumerate(self.encoder.names) if name not in leaks]

    def blanks(self) -> Iterator[tuple[str, np.ndarray]]:
        """Each column that has blanks, and where they are."""
        for feature, column in zip(self.encoder.features, self.features.T, strict=True):
            blank = np.isnan(column)
            if feature.is_category and blank.any():  # a category too rare to encode is not a blank
                codes, values, _ = distinct(self.people.frame[feature.name])
                blank = np.array([key(value) is None for value in values])[codes]
            if blank.any():
                yield feature.name, blank


def _scaled(frame: pd.DataFrame, rule: ScoreRule) -> np.ndarray:
    values = Feature(rule.column, "number", "float").encode(frame[rule.column])
    if np.isnan(values).all():
        raise InputError(f"The score {rule.column!r} is blank in every row.")
    low, high = np.nanmin(values), np.nanmax(values)
    if low < 0 or high > 1:
        values = (values - low) / (high - low or 1)
    return values if rule.high else 1 - values

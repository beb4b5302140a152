"""A model as a function of its factors: the user's columns and, if it decides by group, the group."""

from __future__ import annotations

from typing import Any

import numpy as np
import pandas as pd

from evenhand.diagnostics.scorer import Scorer
from evenhand.errors import InputError
from evenhand.explaining.exact import exact
from evenhand.explaining.lime import Lime
from evenhand.groups import combine, distinct
from evenhand.methods.base import FairClassifier
from evenhand.methods.learners import Boosting, Logistic
from evenhand.predictor.encoding import Encoder, Feature
from evenhand.predictor.rows import Rows
from evenhand.preparing.inputs import is_table, to_frame
from evenhand.rules import find_column
from evenhand.values import key, plain


class Factors:
    """Any model with ``predict``. What is typical of each column is learnt from a background table."""

    is_exact = False

    def __init__(self, scorer: Scorer, background: Any) -> None:
        self.scorer = scorer
        frame = self.frame(background)
        if len(frame) < 2:
            raise InputError("The background needs at least two rows, such as the training rows.")
        self.encoder = Encoder.fit(frame[scorer.columns(frame)])[0]

    @staticmethod
    def of(model: Any, background: Any = None, favorable: Any = None) -> Factors:
        scorer = Scorer.of(model, favorable)
        if isinstance(model, FairClassifier) and background is None:
            return OwnFactors(scorer)
        if background is None:
            raise InputError("A model from elsewhere needs background=, such as its training rows.")
        return Factors(scorer, background)

    def frame(self, X: Any) -> pd.DataFrame:
        model, frame = self.scorer.model, to_frame(X)
        return model._name_columns(frame) if isinstance(model, FairClassifier) and not is_table(X) else frame

    def encode(self, frame: pd.DataFrame) -> np.ndarray:
        return self.encoder.encode(frame)

    def read(self, frame: pd.DataFrame) -> tuple[np.ndarray, np.ndarray]:
        """The rows encoded, and their scores."""
        return self.encode(frame), self.scorer.scores(frame)

    def values(self, frame: pd.DataFrame, position: int) -> np.ndarray:
        """One factor's values as the user wrote them."""
        codes, values, _ = distinct(frame[find_column(self.encoder.names[position], frame.columns)])
        return np.array([plain(value) for value in values], dtype=object)[codes]

    def contributions(self, encoded: np.ndarray, samples: int | None = None, seed: int = 0) -> np.ndarray:
        """What each factor adds towards the favourable decision, and last the starting point."""
        if not len(encoded):
            return np.empty((0, len(self.encoder.features) + 1))
        place, first = combine([np.unique(column, return_inverse=True)[1] for column in encoded.T])
        return self._contributions(encoded[first], samples, seed)[place].round(12) + 0.0

    def _contributions(self, encoded: np.ndarray, samples: int | None, seed: int) -> np.ndarray:
        return Lime.plan(self.encoder.features, samples, seed).contributions(self._score, encoded)

    def _score(self, encoded: np.ndarray) -> np.ndarray:
        return self.scorer.scores(self.encoder.decode(encoded))


class OwnFactors(Factors):
    """One of evenhand's classifiers, which remembers what is typical of its training rows."""

    def __init__(self, scorer: Scorer) -> None:
        self.scorer, self.model = scorer, scorer.model
        self.reversed = key(scorer.favorable) != key(self.model.favorable_)
        single = type(self.model)._score is FairClassifier._score
        self.is_exact = single and isinstance(self.model.model_, Boosting | Logistic)
        features, subgroups = self.model.encoder_.features, self.model.subgroups_
        in_features = set(subgroups.columns) <= set(self.model.encoder_.names)
        self.by_group = not (self.model.blind or self.is_exact or (single and in_features))
        if self.by_group:
            name = " × ".join(subgroups.columns)
            name += " (group)" * (name in self.model.encoder_.names)
            labels = [subgroups.label(code) for code in range(len(subgroups))]
            counted = subgroups.known | ~subgroups.known.any()
            features = [*features, Feature(name, "category", "object", labels, list(counted / counted.sum()))]
        self.encoder = Encoder(features)

    def encode(self, frame: pd.DataFrame) -> np.ndarray:
        rows = self.model.encode(frame)
        return np.column_stack([rows.features, rows.groups]) if self.by_group else rows.features

    def read(self, frame: pd.DataFrame) -> tuple[np.ndarray, np.ndarray]:
        if self.reversed or self.model._learner().frozen:
            return super().read(frame)
        encoded = self.encode(frame)
        return encoded, self._score(encoded)

    def values(self, frame: pd.DataFrame, position: int) -> np.ndarray:
        if position < len(self.model.encoder_.features):
            return super().values(frame, position)
        return np.array(self.encoder.features[-1].levels, dtype=object)[self.model.subgroups_.codes(frame)]

    def _contributions(self, encoded: np.ndarray, samples: int | None, seed: int) -> np.ndarray:
        if not self.is_exact:
            return super()._contributions(encoded, samples, seed)
        return exact(self.model.model_, self.encoder, encoded) * (-1 if self.reversed else 1)

    def _score(self, encoded: np.ndarray) -> np.ndarray:
        rows = Rows(self.model.encoder_, encoded)
        if self.by_group:
            rows = Rows(rows.encoder, encoded[:, :-1], encoded[:, -1].astype(np.intp))
        if self.model._learner().frozen:
            rows.raw = self._raw(rows)
        scores = self.model.score_rows(rows)
        return 1 - scores if self.reversed else scores

    def _raw(self, rows: Rows) -> pd.DataFrame:
        """The columns for a model fitted elsewhere, which may read the sensitive ones as well."""
        raw, subgroups = rows.encoder.decode(rows.features), self.model.subgroups_
        for attribute, codes in zip(subgroups.attributes, subgroups.table.T, strict=True):
            if self.by_group and attribute.split is None:
                raw[attribute.column] = pd.Series(map(attribute.name, codes)).to_numpy()[rows.groups]
        if getattr(self.model.estimator, "n_features_in_", 0) > raw.shape[1]:
            raise InputError(
                "The fitted model reads a sensitive column; give its training rows as background=."
            )
        return raw

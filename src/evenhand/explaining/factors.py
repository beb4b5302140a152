"""A model as a function of its factors: the user's columns and, if it decides by group, the group."""

from __future__ import annotations

from typing import Any

import numpy as np
import pandas as pd

from evenhand.diagnostics.scorer import Scorer
from evenhand.errors import InputError
from evenhand.explaining.lime import Lime
from evenhand.groups import combine, distinct
from evenhand.options import option
from evenhand.predictor import Predictor
from evenhand.predictor.encoding import Encoder, Feature
from evenhand.predictor.rows import Rows
from evenhand.preparing.inputs import to_frame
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
    def of(model: Any, background: Any = None, favorable: Any = None, n_jobs: int | None = None) -> Factors:
        scorer = Scorer.of(model, favorable, n_jobs=n_jobs)
        if background is not None:
            return Factors(scorer, background)
        if scorer.predictor is None:
            raise InputError(
                f"A model from elsewhere needs {option('background')}, such as its training rows."
            )
        return PredictorFactors(scorer, scorer.predictor)

    def frame(self, X: Any) -> pd.DataFrame:
        return self.scorer.predictor.frame(X) if self.scorer.predictor else to_frame(X)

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


class PredictorFactors(Factors):
    """One of evenhand's models, which remembers what is typical of its training rows."""

    def __init__(self, scorer: Scorer, predictor: Predictor) -> None:
        self.scorer = scorer
        self.predictor = predictor
        self.is_exact = predictor.root.explains_exactly
        features = predictor.encoder.features
        subgroups = predictor.subgroups
        self.by_group = not (predictor.blind or set(subgroups.columns) <= set(predictor.encoder.names))
        if self.by_group:
            name = " × ".join(subgroups.columns)
            if name in predictor.encoder.names:
                name += " (group)"
            labels = [subgroups.label(code) for code in range(len(subgroups))]
            counted = subgroups.known | ~subgroups.known.any()
            features = [*features, Feature(name, "category", "object", labels, list(counted / counted.sum()))]
        self.encoder = Encoder(features)

    def encode(self, frame: pd.DataFrame) -> np.ndarray:
        rows = self.predictor.encode(frame)
        return np.column_stack([rows.features, rows.groups]) if self.by_group else rows.features

    def read(self, frame: pd.DataFrame) -> tuple[np.ndarray, np.ndarray]:
        if self.predictor.root.raw_columns:
            return super().read(frame)
        encoded = self.encode(frame)
        return encoded, self._score(encoded)

    def values(self, frame: pd.DataFrame, position: int) -> np.ndarray:
        if position < len(self.predictor.encoder.features):
            return super().values(frame, position)
        return np.array(self.encoder.features[-1].levels, dtype=object)[self.predictor.subgroups.codes(frame)]

    def _contributions(self, encoded: np.ndarray, samples: int | None, seed: int) -> np.ndarray:
        if not self.is_exact:
            return super()._contributions(encoded, samples, seed)
        found = self.predictor.root.contributions(Rows(self.encoder, encoded), self.scorer.n_jobs)
        return found if key(self.scorer.favorable) == key(self.predictor.favorable) else -found

    def _score(self, encoded: np.ndarray) -> np.ndarray:
        rows = Rows(self.predictor.encoder, encoded)
        if self.by_group:
            rows = Rows(rows.encoder, encoded[:, :-1], encoded[:, -1].astype(np.intp))
        if self.predictor.root.raw_columns:
            rows.raw = self._raw(rows)
        return self.scorer.of_rows(rows)

    def _raw(self, rows: Rows) -> pd.DataFrame:
        """The columns for a model fitted elsewhere, which may read the sensitive ones as well."""
        raw = rows.encoder.decode(rows.features)
        subgroups = self.predictor.subgroups
        for attribute, codes in zip(subgroups.attributes, subgroups.table.T, strict=True):
            if self.by_group and attribute.split is None:
                raw[attribute.column] = pd.Series(map(attribute.name, codes)).to_numpy()[rows.groups]
        if len(self.predictor.root.raw_columns) > raw.shape[1]:
            raise InputError(
                f"The fitted model reads a sensitive column; give its training rows as {option('background')}."
            )
        return raw

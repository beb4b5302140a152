"""A caller's own scikit-learn classifier, to be trained or already fitted."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import expit
from sklearn.base import clone
from sklearn.pipeline import Pipeline
from sklearn.utils.validation import has_fit_parameter

from evenhand.errors import InputError, listing
from evenhand.predictor.rows import Rows
from evenhand.rules import find_column
from evenhand.storable import storable
from evenhand.values import key

JUST_UNDER_HALF = float(np.nextafter(0.5, 0))


def weight_argument(estimator: Any) -> str | None:
    """The keyword through which an estimator's ``fit`` takes weights, if it does."""
    if isinstance(estimator, Pipeline):
        step, last = estimator.steps[-1]
        inner = weight_argument(last)
        return inner and f"{step}__{inner}"
    return "sample_weight" if has_fit_parameter(estimator, "sample_weight") else None


def seeded(estimator: Any, seed: int) -> Any:
    """An unfitted copy in which every part left unseeded has a seed, and so no global generator."""
    unset = [
        name
        for name, value in estimator.get_params().items()
        if name.endswith("random_state") and value is None
    ]
    return clone(estimator).set_params(**dict.fromkeys(unset, seed))


def on_side(score: np.ndarray, favourable: np.ndarray) -> np.ndarray:
    """Scores moved, where they must be, to the side of 0.5 that matches the decision."""
    return np.where(favourable, np.maximum(score, 0.5), np.minimum(score, JUST_UNDER_HALF))


def _score(estimator: Any, inputs: Any, positive: int) -> np.ndarray:
    """The score of the class at ``positive``, kept on the side of 0.5 that ``predict`` takes.

    The two can differ, as in a classifier with a tuned threshold, and ``predict`` is the decision.
    """
    if type(estimator) is Pipeline and len(estimator) > 1:  # transform once for both calls
        return _score(estimator[-1], estimator[:-1].transform(inputs), positive)
    chosen = np.asarray(estimator.predict(inputs)) == estimator.classes_[positive]
    if hasattr(estimator, "predict_proba"):
        score = estimator.predict_proba(inputs)[:, positive].astype(float)
    elif hasattr(estimator, "decision_function"):
        score = expit(estimator.decision_function(inputs) * (1 if positive else -1))
    else:
        score = chosen.astype(float)
    return on_side(score, chosen)


@storable("own-estimator")
@dataclass
class Own:
    """A pipeline gets the named columns with their own values; a bare estimator gets numbers."""

    estimator: Any
    takes_frame: bool

    @classmethod
    def fit(cls, estimator: Any, rows: Rows, seed: int) -> Own:
        params, weights = estimator.get_params(), {}
        if rows.weight is not None:
            if (argument := weight_argument(estimator)) is None:
                raise InputError(
                    f"{type(estimator).__name__} takes no sample weights, and they are needed here."
                )
            weights = {argument: rows.weight}

        def train(takes_frame: bool) -> Own:
            model = cls(seeded(estimator, seed), takes_frame)
            model.estimator.fit(model._inputs(rows), (rows.y >= 0.5).astype(int), **weights)
            return model

        if not any(isinstance(part, Pipeline) for part in (estimator, *params.values())):
            return train(False)
        try:
            return train(True)
        except (ValueError, TypeError) as refusal:  # the pipeline may expect numbers without gaps
            try:
                return train(False)
            except (ValueError, TypeError):
                raise refusal from None

    def _inputs(self, rows: Rows) -> Any:
        return rows.encoder.decode(rows.features) if self.takes_frame else rows.design().toarray()

    def score(self, rows: Rows) -> np.ndarray:
        return _score(self.estimator, self._inputs(rows), 1) if len(rows) else np.empty(0)


@storable("fitted-estimator")
@dataclass
class Fitted:
    """A model trained elsewhere. It gets the caller's own columns, untouched."""

    estimator: Any
    columns: list[str]
    positive: int

    @classmethod
    def wrap(cls, estimator: Any, rows: Rows, favorable: Any) -> Fitted:
        assert rows.raw is not None
        classes = [key(label) for label in estimator.classes_]
        if len(classes) != 2 or key(favorable) not in classes:
            raise InputError(
                f"The fitted model predicts {listing(estimator.classes_.tolist())}; it must predict the two "
                f"classes of y, of which {favorable!r} is favourable."
            )
        if hasattr(estimator, "feature_names_in_"):
            columns = [find_column(name, rows.raw.columns) for name in estimator.feature_names_in_]
        elif getattr(estimator, "n_features_in_", None) == len(rows.encoder.features):
            columns = rows.encoder.names
        else:
            columns = list(rows.raw.columns)
        return cls(estimator, columns, classes.index(key(favorable)))

    def score(self, rows: Rows) -> np.ndarray:
        frame = rows.encoder.decode(rows.features) if rows.raw is None else rows.raw
        inputs = frame[[find_column(name, frame.columns) for name in self.columns]]
        if hasattr(self.estimator, "feature_names_in_"):
            return _score(
                self.estimator, inputs.set_axis(self.estimator.feature_names_in_, axis=1), self.positive
            )
        return _score(self.estimator, inputs.to_numpy(), self.positive)

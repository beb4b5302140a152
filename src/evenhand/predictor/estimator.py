"""A caller's own scikit-learn classifier as a node."""

from typing import Any

import numpy as np

from evenhand.predictor.nodes import Node, on_side
from evenhand.predictor.rows import Rows
from evenhand.rules import find_column


class Estimator(Node):
    """One that a method trained. A pipeline gets the named columns; a bare estimator gets numbers."""

    estimator: Any
    takes_frame: bool

    def inputs(self, rows: Rows) -> Any:
        return rows.encoder.decode(rows.features) if self.takes_frame else rows.design().toarray()

    def score(self, rows: Rows, n_jobs: int | None = 1) -> np.ndarray:
        return _score(self.estimator, self.inputs(rows), 1) if len(rows) else np.empty(0)


class PrefitEstimator(Node):
    """One trained elsewhere. It gets the caller's own columns, untouched."""

    estimator: Any
    columns: list[str]
    positive: int  #: the position of the favourable one among its classes

    @property
    def raw_columns(self) -> list[str]:
        return self.columns

    def score(self, rows: Rows, n_jobs: int | None = 1) -> np.ndarray:
        frame = rows.encoder.decode(rows.features) if rows.raw is None else rows.raw
        chosen = frame[[find_column(name, frame.columns) for name in self.columns]]
        names = getattr(self.estimator, "feature_names_in_", None)
        inputs = chosen.to_numpy() if names is None else chosen.set_axis(names, axis=1)
        return _score(self.estimator, inputs, self.positive)


def _score(estimator: Any, inputs: Any, positive: int) -> np.ndarray:
    """The score of the class at ``positive``, kept on the side of 0.5 that ``predict`` takes.

    The two can differ, as in a classifier with a tuned threshold, and ``predict`` is the decision.
    """
    from scipy.special import expit
    from sklearn.pipeline import Pipeline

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

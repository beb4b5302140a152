"""The three built-in learners, and a caller's own estimator, behind one interface."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np
from sklearn.frozen import FrozenEstimator

from evenhand.errors import InputError, require_choice
from evenhand.methods.learners.boosting import Boosting, Growing, is_large
from evenhand.methods.learners.crossing import Scored, cross_fit, three_folds
from evenhand.methods.learners.forest import Forest
from evenhand.methods.learners.logistic import Logistic
from evenhand.methods.learners.own import Fitted, Own, weight_argument
from evenhand.predictor.rows import Rows
from evenhand.storable import storable

LEARNERS: dict[str, Any] = {"logistic": Logistic, "forest": Forest, "boosting": Boosting}


class Model(Protocol):
    def score(self, rows: Rows) -> np.ndarray:
        """A number from 0 to 1 for each row; 0.5 or more is favourable."""


@storable("constant")
@dataclass
class Constant:
    """The model of rows that all have one label."""

    value: float

    def score(self, rows: Rows) -> np.ndarray:
        return np.full(len(rows), self.value)


@dataclass
class Learner:
    """What a method trains: a built-in learner by name, or any scikit-learn classifier."""

    estimator: Any
    seed: int
    favorable: Any = 1  #: the favourable class, as an already fitted model knows it

    def __post_init__(self) -> None:
        if self.built_in:
            require_choice("learner", self.estimator, LEARNERS)
        elif not (hasattr(self.estimator, "fit") and hasattr(self.estimator, "predict")):
            raise InputError(
                f"The estimator must be a scikit-learn classifier or one of {', '.join(LEARNERS)}."
            )

    @property
    def built_in(self) -> bool:
        return isinstance(self.estimator, str)

    @property
    def frozen(self) -> bool:
        return isinstance(self.estimator, FrozenEstimator)

    @property
    def smooth(self) -> bool:
        """Whether it is known not to learn single rows by heart, as a forest does."""
        return self.built_in and self.estimator != "forest"

    @property
    def takes_weights(self) -> bool:
        return self.built_in or (not self.frozen and weight_argument(self.estimator) is not None)

    def apart(self, rows: Rows) -> bool:
        """Whether to fit one model at a time: it uses all cores itself, or may not be safe on threads."""
        return self.estimator != "boosting" or is_large(rows)

    def fit(self, rows: Rows) -> Model:
        """Train on ``rows.y`` with ``rows.weight``. Weights that the estimator cannot take are refused."""
        if self.frozen:
            return Fitted.wrap(self.estimator.estimator, rows, self.favorable)
        if rows.weight is not None and not rows.weight.all():
            rows = rows.take(rows.weight > 0)
        if np.ptp(rows.y) == 0:
            return Constant(float(rows.y[0]))
        if self.built_in:
            return LEARNERS[self.estimator].fit(rows, self.seed)
        return Own.fit(self.estimator, rows, self.seed)

    def fit_scored(self, rows: Rows) -> Scored:
        """Train, and give a function for the model's scores of those same rows."""
        if self.estimator == "boosting" and np.ptp(rows.y) and rows.weights.all():
            growing = Growing(rows, self.seed)
            return growing.model(), growing.scores
        model = self.fit(rows)
        return model, lambda: model.score(rows)

    def out_of_fold(self, rows: Rows) -> np.ndarray:
        """Each row's score from a model that did not train on it."""
        return self.cross_fit(rows, averaged=False)[1]

    def cross_fit(self, rows: Rows, *, averaged: bool) -> np.ndarray:
        """As the function of that name. An already fitted model is taken not to have seen the rows."""
        if self.frozen:
            return np.tile(self.fit(rows).score(rows), (2, 1))
        return cross_fit(
            self.fit_scored, rows, three_folds(rows, self.seed), averaged=averaged, apart=self.apart(rows)
        )

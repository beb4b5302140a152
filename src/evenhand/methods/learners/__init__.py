"""The three built-in learners, and a caller's own estimator, behind one interface."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from sklearn.frozen import FrozenEstimator

from evenhand.errors import InputError, require_choice
from evenhand.methods.learners.boosting import Growing, is_large
from evenhand.methods.learners.crossing import Scored, cross_fit, three_folds
from evenhand.methods.learners.estimator import fit_estimator, prefit, weight_argument
from evenhand.methods.learners.forest import fit_forest
from evenhand.methods.learners.logistic import fit_logistic
from evenhand.predictor.nodes import Constant, Node
from evenhand.predictor.rows import Rows, stratified_order

LEARNERS = ("logistic", "forest", "boosting")


@dataclass
class Learner:
    """What a method trains: a built-in learner by name, or any scikit-learn classifier."""

    estimator: Any
    seed: int
    favorable: Any = 1  #: the favourable class, as an already fitted model knows it
    n_jobs: int | None = -1
    notes: list[str] = field(default_factory=list)  #: a fit that is degenerate adds to them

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

    def serial(self, rows: Rows) -> bool:
        """Whether to fit one model at a time: it uses all cores itself, or may not be safe on threads."""
        return self.estimator != "boosting" or is_large(rows)

    def fit(self, rows: Rows) -> Node:
        """Train on ``rows.y`` with ``rows.weight``. Weights that the estimator cannot take are refused."""
        if self.frozen:
            return prefit(self.estimator.estimator, rows, self.favorable)
        if rows.weight is not None and not rows.weight.all():
            rows = rows.take(rows.weight > 0)
        if np.ptp(rows.y) == 0:
            return Constant(float(rows.y[0]))
        if not self.built_in:
            return fit_estimator(self.estimator, rows, self.seed)
        if self.estimator == "logistic":
            return fit_logistic(rows, self.notes)
        if self.estimator == "forest":
            return fit_forest(rows, self.seed, self.n_jobs)
        return Growing(rows, self.seed, self.n_jobs).model()

    def fit_or_resample(self, rows: Rows, rng: np.random.Generator) -> Node:
        """Train with the rows' weights, or on a systematic resample if the estimator takes none."""
        if rows.weight is None or self.takes_weights:
            return self.fit(rows)
        order = stratified_order(rows.cells, rng)
        reach = np.cumsum(rows.weight[order])
        points = (np.arange(len(rows)) + 0.5) * reach[-1] / len(rows)
        return self.fit(rows.take(np.sort(order[np.searchsorted(reach, points)])).replace(weight=None))

    def fit_scored(self, rows: Rows) -> Scored:
        """Train, and give a function for the model's scores of those same rows."""
        if self.estimator == "boosting" and np.ptp(rows.y) and rows.weights.all():
            growing = Growing(rows, self.seed, self.n_jobs)
            return growing.model(), growing.scores
        model = self.fit(rows)
        return model, lambda: model.score(rows, self.n_jobs)

    def out_of_fold(self, rows: Rows) -> np.ndarray:
        """Each row's score from a model that did not train on it."""
        return self.cross_fit(rows, averaged=False)[1]

    def cross_fit(self, rows: Rows, *, averaged: bool) -> np.ndarray:
        """As the function of that name. An already fitted model is taken not to have seen the rows."""
        if self.frozen:
            return np.tile(self.fit(rows).score(rows), (2, 1))
        fold = three_folds(rows, self.seed)
        return cross_fit(
            self.fit_scored, rows, fold, self.n_jobs, averaged=averaged, serial=self.serial(rows)
        )

"""The model that is shipped: one ordinary model of the features, trained to copy the priced rule."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.special import expit, logit

from evenhand.methods.learners import Learner, Model
from evenhand.methods.learners.boosting import Boosting, settings
from evenhand.methods.learners.logistic import Logistic
from evenhand.methods.rows import Rows, folds
from evenhand.storable import storable

_SOFTNESS = 0.2  #: soft labels tell the student how near each row is to the boundary
_TOO_MANY_TO_REMEMBER = 20_000


@storable("shifted")
@dataclass
class Shifted:
    """A model whose cut-off has been moved to 0.5."""

    model: Model
    shift: float

    def score(self, rows: Rows) -> np.ndarray:
        return expit(logit(self.model.score(rows)) + self.shift)


class Student:
    """Trains models whose decisions follow a rule, and tells how they would score new rows."""

    def __init__(self, learner: Learner, rows: Rows) -> None:
        self.learner = Learner("boosting", learner.seed) if learner.frozen else learner
        self.rows = rows.replace(raw=None)
        self.boosting = self.learner.built_in and self.learner.estimator == "boosting"
        # A model that can remember its rows copies their noise too, and looks more even on them than it is.
        forgets = (
            self.learner.built_in and self.learner.estimator != "forest" and len(rows) > _TOO_MANY_TO_REMEMBER
        )
        self.fold = None if forgets else folds(rows.cells, 3, np.random.default_rng(learner.seed + 1))
        self.latest: Model | None = None

    @property
    def doubt(self) -> float:
        """The error of a measured rate as a multiple of the binomial one.

        Copies trained on folds only stand in for the final one. In populations with known rates, that
        adds about a third.
        """
        return 1.0 if self.fold is None else 1.35

    def attempt(self, rule: np.ndarray) -> tuple[np.ndarray, Callable[[], Model]]:
        """The scores of a copy of ``rule > 0`` as on new rows, and a function that gives that copy."""
        if self.fold is None:
            model = self.latest = self._copy(self.rows, rule, self.latest)
            return model.score(self.rows), lambda: model
        scores = np.empty(len(rule))
        for part in np.unique(self.fold):
            held = self.fold == part
            scores[held] = self._copy(self.rows.take(~held), rule[~held]).score(self.rows.take(held))
        return scores, lambda: self._copy(self.rows, rule)

    def _copy(self, rows: Rows, rule: np.ndarray, earlier: Model | None = None) -> Model:
        """Boosting mends an ``earlier`` copy with a few more trees; other learners start afresh."""
        if not self.learner.built_in:
            weight = np.abs(rule) / np.abs(rule).mean() if self.learner.takes_weights and rule.any() else None
            return self.learner.fit(rows.replace(y=(rule > 0).astype(np.intp), weight=weight))
        soft = rows.replace(y=expit(rule.astype(float) / _SOFTNESS))
        if not self.boosting:
            return self.learner.fit(soft)
        plain = settings(len(self.rows))  # soft labels carry little noise, so the trees can be larger
        larger = {**plain, "num_leaves": 2 * plain["num_leaves"] + 1, "max_depth": -1, "learning_rate": 0.2}
        if isinstance(earlier, Boosting):
            return Boosting.fit(
                soft, self.learner.seed, earlier, **{**larger, "num_iterations": plain["num_iterations"] // 5}
            )
        return Boosting.fit(soft, self.learner.seed, **larger)


def cutoff(scores: np.ndarray, share: float) -> float:
    """The cut-off that approves as near to ``share`` of these scores as ties allow."""
    values, counts = np.unique(scores, return_counts=True)
    if len(values) == 1:
        return 0.5
    last_refused = np.abs(counts.cumsum()[:-1] / len(scores) - (1 - share)).argmin()
    return float(values[last_refused : last_refused + 2].mean())


def with_cutoff(model: Model, at: float) -> Model:
    """The model with the score ``at`` moved to 0.5."""
    if at == 0.5:
        return model
    shift = -float(logit(at))
    return model.shifted(shift) if isinstance(model, Boosting | Logistic) else Shifted(model, shift)

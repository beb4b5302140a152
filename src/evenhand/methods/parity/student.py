"""The model that is shipped: one ordinary model of the features, trained to copy the priced rule."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace

import numpy as np
from scipy.special import expit, logit

from evenhand.methods.learners import Learner
from evenhand.methods.learners.boosting import Growing, settings
from evenhand.methods.learners.crossing import Scored, cross_fit, three_folds
from evenhand.methods.parity.solver import Doubt
from evenhand.predictor.boosted import BoostedTrees
from evenhand.predictor.nodes import Linear, Node
from evenhand.predictor.rows import Rows
from evenhand.predictor.score_maps import Shift

_SOFTNESS = 0.2  #: soft labels tell the student how near each row is to the boundary
_TOO_MANY_TO_REMEMBER = 20_000


class Student:
    """Trains models whose decisions follow a rule, and tells how they would score new rows."""

    def __init__(self, learner: Learner, rows: Rows) -> None:
        self.learner = replace(learner, estimator="boosting") if learner.frozen else learner
        self.rows = rows.replace(raw=None)
        self.boosting = self.learner.built_in and self.learner.estimator == "boosting"
        # A model that can remember its rows copies their noise too, and looks more even on them than it is.
        forgets = self.learner.smooth and len(rows) > _TOO_MANY_TO_REMEMBER
        self.fold = None if forgets else three_folds(rows, learner.seed + 1)
        self.latest: Growing | None = None

    @property
    def doubt(self) -> Doubt:
        """Copies trained on folds only stand in for the final one, which adds a third to the sampling error.

        A copy measured on its own rows needs no stand-in, but a little of it is fitted to those rows.
        """
        return Doubt(1.0, 0.02) if self.fold is None else Doubt(1.35, 0.01)

    def attempt(self, rule: np.ndarray) -> tuple[np.ndarray, Callable[[], Node]]:
        """The scores of a copy of ``rule > 0`` as on new rows, and a function that gives that copy."""
        taught = self._taught(rule)
        if self.fold is None:
            model, own_scores = self._copy(taught)
            return own_scores(), lambda: model
        serial = self.learner.serial(taught)
        scores = cross_fit(self._copy, taught, self.fold, self.learner.n_jobs, averaged=False, serial=serial)
        return scores[1], lambda: self._copy(taught)[0]

    def _taught(self, rule: np.ndarray) -> Rows:
        """The rows with the rule as their labels: soft ones, or else weighted by distance from the boundary."""
        if self.learner.built_in:
            return self.rows.replace(y=expit(rule.astype(float) / _SOFTNESS))
        weight = np.abs(rule) / np.abs(rule).mean() if self.learner.takes_weights and rule.any() else None
        return self.rows.replace(y=(rule > 0).astype(np.intp), weight=weight)

    def _copy(self, taught: Rows) -> Scored:
        """Boosting on all the rows continues its last copy with a few more trees; all else starts afresh."""
        if not self.boosting:
            return self.learner.fit_scored(taught)
        plain, growing = settings(len(self.rows)), self.latest
        if growing is None:  # soft labels carry little noise, so the trees can be larger
            larger = {
                **plain,
                "num_leaves": 2 * plain["num_leaves"] + 1,
                "max_depth": -1,
                "learning_rate": 0.2,
            }
            growing = Growing(taught, self.learner.seed, self.learner.n_jobs, **larger)
        else:
            growing.continue_towards(taught.y, plain["num_iterations"] // 5)
        self.latest = growing if self.fold is None else None
        return growing.model(), growing.scores


def cutoff(scores: np.ndarray, share: float) -> float:
    """The cut-off that approves as near to ``share`` of these scores as ties allow."""
    values, counts = np.unique(scores, return_counts=True)
    if len(values) == 1:
        return 0.5
    last_refused = np.abs(counts.cumsum()[:-1] / len(scores) - (1 - share)).argmin()
    return float(values[last_refused : last_refused + 2].mean())


def with_cutoff(model: Node, at: float) -> Node:
    """The model with the score ``at`` moved to 0.5."""
    if at == 0.5:
        return model
    shift = -float(logit(at))
    return model.shifted(shift) if isinstance(model, BoostedTrees | Linear) else Shift(model, shift)

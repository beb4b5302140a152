"""The model that is shipped: one ordinary model of the features, trained to copy the priced rule."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy.special import expit, logit

from evenhand.methods.learners import Learner, Model
from evenhand.methods.learners.boosting import Boosting, settings
from evenhand.methods.learners.logistic import Logistic
from evenhand.methods.rows import Rows
from evenhand.storable import storable

_SOFTNESS = 0.2  #: soft labels tell the student how near each row is to the boundary


@storable("shifted")
@dataclass
class Shifted:
    """A model whose cut-off has been moved to 0.5."""

    model: Model
    shift: float

    def score(self, rows: Rows) -> np.ndarray:
        return expit(_log_odds(self.model.score(rows)) + self.shift)


def _log_odds(scores: np.ndarray) -> np.ndarray:
    return logit(np.clip(scores, 1e-12, 1 - 1e-12))


def copy_rule(learner: Learner, rows: Rows, scores: np.ndarray, earlier: Model | None) -> Model:
    """Train a model whose decisions follow ``scores > 0``. An already fitted model is copied by boosting.

    Boosting mends its ``earlier`` copy with a few more trees; other learners start afresh.
    """
    soft = rows.replace(y=expit(scores.astype(float) / _SOFTNESS), raw=None)
    if learner.frozen or (learner.built_in and learner.estimator == "boosting"):
        # These labels carry no sampling noise, so the trees can be larger than for real ones.
        plain = settings(len(rows))
        larger = {"num_leaves": 2 * plain["num_leaves"] + 1, "max_depth": -1, "learning_rate": 0.2}
        if isinstance(earlier, Boosting):
            return Boosting.fit(
                soft, learner.seed, earlier, **larger, num_iterations=plain["num_iterations"] // 5
            )
        return Boosting.fit(soft, learner.seed, **larger)
    if learner.built_in:
        return learner.fit(soft)
    weight = np.abs(scores) / np.abs(scores).mean() if learner.takes_weights else None
    return learner.fit(rows.replace(y=(scores > 0).astype(np.intp), weight=weight))


def approving(model: Model, scores: np.ndarray, share: float) -> tuple[Model, np.ndarray]:
    """The model with a cut-off that approves as near to ``share`` of these scores as ties allow."""
    values, counts = np.unique(_log_odds(scores), return_counts=True)
    if len(values) == 1:
        return model, scores
    last_refused = np.abs(counts.cumsum()[:-1] / len(scores) - (1 - share)).argmin()
    shift = -float(values[last_refused : last_refused + 2].mean())
    moved = model.shifted(shift) if isinstance(model, Boosting | Logistic) else Shifted(model, shift)
    return moved, expit(_log_odds(scores) + shift)

"""No mitigation beyond leaving the sensitive columns out: the baseline of every comparison."""

from __future__ import annotations

from typing import Any

import numpy as np
import pandas as pd

from evenhand.methods.base import About, FairClassifier
from evenhand.predictor.rows import Rows


class UnmitigatedClassifier(FairClassifier):
    """The learner alone.

    Parameters
    ----------
    estimator : "logistic", "forest", "boosting" (the default) or a scikit-learn classifier.
    sensitive : the sensitive columns of ``X``, as column rules or positions.
    use_sensitive : let the learner see them. That is the second baseline, and it is not blind.
    favorable : the favourable class.
    random_state : the seed.
    """

    about = About(
        "none",
        "before",
        "nothing",
        "fairness through unawareness",
        needs_favorable=False,
        fractional_weights=True,
    )

    def __init__(
        self,
        estimator: Any = None,
        *,
        sensitive: Any = None,
        use_sensitive: bool = False,
        n_jobs: int | None = -1,
        favorable: Any = None,
        random_state: Any = 0,
    ) -> None:
        self.n_jobs = n_jobs
        self.estimator = estimator
        self.sensitive = sensitive
        self.use_sensitive = use_sensitive
        self.favorable = favorable
        self.random_state = random_state

    @property
    def blind(self) -> bool:
        return not self.use_sensitive

    def _feature_columns(self, frame: pd.DataFrame) -> pd.DataFrame:
        return frame if self.use_sensitive else super()._feature_columns(frame)

    def _fit(self, rows: Rows, rng: np.random.Generator) -> None:
        self.model_ = self._learner().fit(rows)

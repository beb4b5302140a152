"""No mitigation beyond leaving the sensitive columns out: the baseline of every comparison."""

import numpy as np
import pandas as pd

from evenhand.methods.base import About, LearnerClassifier
from evenhand.methods.settings import classifier
from evenhand.predictor.nodes import Node
from evenhand.predictor.rows import Rows


@classifier
class UnmitigatedClassifier(LearnerClassifier):
    """The learner alone.

    Parameters
    ----------
    {Parameters}
    use_sensitive : bool, default=False
        Let the learner see the sensitive columns. That is the second baseline, and it is not blind.

    Attributes
    ----------
    {Attributes}

    Examples
    --------
    >>> import evenhand as eh
    >>> data = eh.datasets.load("compas")
    >>> model = eh.UnmitigatedClassifier(sensitive=data.sensitive).fit(data.X, data.y)
    >>> model.blind
    True
    """

    about = About(
        "none",
        "before",
        "nothing",
        "fairness through unawareness",
        needs_favorable=False,
        fractional_weights=True,
    )

    use_sensitive: bool = False

    @property
    def blind(self) -> bool:
        """Whether ``predict`` works without the sensitive columns."""
        return not self.use_sensitive

    def _feature_columns(self, frame: pd.DataFrame, sensitive: list[str]) -> pd.DataFrame:
        return frame if self.use_sensitive else super()._feature_columns(frame, sensitive)

    def _fit(self, rows: Rows, rng: np.random.Generator) -> Node:
        return self._learner().fit(rows)

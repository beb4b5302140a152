"""Reweighing (Kamiran and Calders 2012)."""

from typing import Any

import numpy as np

from evenhand.measures.intervals import divide
from evenhand.methods.base import About
from evenhand.methods.before.preprocessor import Preprocessor, cell_sizes
from evenhand.methods.settings import classifier
from evenhand.methods.subgroups import by_subgroup
from evenhand.predictor.rows import Rows


@classifier
class ReweighingClassifier(Preprocessor):
    """Weights each subgroup and label so that the two are independent in the training rows.

    A learner that takes no weights is trained on a resample instead.

    Parameters
    ----------
    {Parameters}

    Attributes
    ----------
    {Attributes}
    weights_ : numpy.ndarray
        For each subgroup, the weight of an unfavourable and of a favourable row; NaN if it had none.

    Examples
    --------
    >>> import evenhand as eh
    >>> data = eh.datasets.load("compas")
    >>> model = eh.ReweighingClassifier("logistic", sensitive=data.sensitive).fit(data.X, data.y)
    >>> model.weights_.shape
    (4, 2)
    """

    about = About(
        "reweighing",
        "before",
        "statistical parity",
        "Kamiran and Calders 2012",
        needs_favorable=False,
        fractional_weights=True,
    )

    def _learn(self, rows: Rows, rng: np.random.Generator) -> None:
        found, expected = cell_sizes(rows, len(self.subgroups_))
        self.weights_ = divide(expected, found)

    def _change(self, rows: Rows, rng: np.random.Generator) -> Rows:
        return rows.replace(weight=rows.weights * np.nan_to_num(self.weights_, nan=1)[rows.groups, rows.y])

    def _details(self) -> dict[str, Any]:
        unfavourable, favourable = self.weights_.T
        return {"weights": by_subgroup(self.subgroups_, favourable=favourable, unfavourable=unfavourable)}

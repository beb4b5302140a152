"""Massaging (Kamiran and Calders 2012)."""

from typing import Any

import numpy as np

from evenhand.methods.base import About
from evenhand.methods.before.preprocessor import Preprocessor, border_ranks, cell_sizes
from evenhand.methods.learners.logistic import fit_logistic
from evenhand.methods.settings import classifier
from evenhand.methods.subgroups import by_subgroup
from evenhand.predictor.rows import Rows


@classifier
class MassagingClassifier(Preprocessor):
    """Flips the labels nearest the border until every subgroup has the overall favourable rate.

    Parameters
    ----------
    {Parameters}

    Attributes
    ----------
    {Attributes}
    ranker_ : Linear
        The logistic regression that says which rows are nearest the border.
    flips_ : numpy.ndarray
        For each subgroup, how many labels were promoted and how many demoted.

    Examples
    --------
    >>> import evenhand as eh
    >>> data = eh.datasets.load("compas")
    >>> model = eh.MassagingClassifier("logistic", sensitive=data.sensitive).fit(data.X, data.y)
    >>> model.flips_.shape
    (4, 2)
    """

    about = About("massaging", "before", "statistical parity", "Kamiran and Calders 2012")

    def _learn(self, rows: Rows, rng: np.random.Generator) -> None:
        self.ranker_ = fit_logistic(rows, self._warnings)
        self.flips_ = self._surplus(rows)

    def _surplus(self, rows: Rows) -> np.ndarray:
        """The whole rows that each cell has too many. Rounding down spares a subgroup of one."""
        found, expected = cell_sizes(rows, len(self.subgroups_))
        return np.floor(np.maximum(found - expected, 0) + 1e-9)

    def _change(self, rows: Rows, rng: np.random.Generator) -> Rows:
        ranks = border_ranks(rows, self.ranker_.score(rows), rng)
        return rows.replace(y=rows.y ^ (ranks < self._surplus(rows)[rows.groups, rows.y]))

    def _details(self) -> dict[str, Any]:
        return {"flips": by_subgroup(self.subgroups_, promoted=self.flips_[:, 0], demoted=self.flips_[:, 1])}

"""Preferential sampling (Kamiran and Calders 2012)."""

from typing import Any

import numpy as np

from evenhand.methods.base import About
from evenhand.methods.before.preprocessor import Preprocessor, border_ranks, cell_sizes
from evenhand.methods.learners.logistic import fit_logistic
from evenhand.methods.settings import classifier
from evenhand.methods.subgroups import by_subgroup
from evenhand.predictor.rows import Rows


@classifier
class PreferentialSamplingClassifier(Preprocessor):
    """Drops or repeats the rows nearest the border until every subgroup has the overall favourable rate.

    Parameters
    ----------
    {Parameters}

    Attributes
    ----------
    {Attributes}
    ranker_ : Linear
        The logistic regression that says which rows are nearest the border.
    added_ : numpy.ndarray
        For each subgroup, the unfavourable and the favourable rows added; negative if dropped.

    Examples
    --------
    >>> import evenhand as eh
    >>> data = eh.datasets.load("compas")
    >>> model = eh.PreferentialSamplingClassifier("logistic", sensitive=data.sensitive).fit(data.X, data.y)
    >>> model.added_.shape
    (4, 2)
    """

    about = About("preferential", "before", "statistical parity", "Kamiran and Calders 2012")

    def _learn(self, rows: Rows, rng: np.random.Generator) -> None:
        found, wanted = self._sizes(rows)
        self.ranker_ = fit_logistic(rows, self._warnings)
        self.added_ = wanted - found

    def _sizes(self, rows: Rows) -> tuple[np.ndarray, np.ndarray]:
        """Each cell's rows, found and wanted. A subgroup with one label has none to repeat, and stays."""
        found, expected = cell_sizes(rows, len(self.subgroups_))
        wanted = np.where(found.all(axis=1, keepdims=True), np.maximum(np.rint(expected), 1), found)
        return found.astype(np.intp), wanted.astype(np.intp)

    def _change(self, rows: Rows, rng: np.random.Generator) -> Rows:
        found, wanted = (sizes[rows.groups, rows.y] for sizes in self._sizes(rows))
        ranks = border_ranks(rows, self.ranker_.score(rows), rng)
        copies = np.where(wanted < found, ranks >= found - wanted, wanted // found + (ranks < wanted % found))
        return rows.take(np.repeat(np.arange(len(rows)), copies))

    def _details(self) -> dict[str, Any]:
        unfavourable, favourable = self.added_.T
        return {"added": by_subgroup(self.subgroups_, favourable=favourable, unfavourable=unfavourable)}

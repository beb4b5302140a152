"""The base of the methods that work after training, and the thresholds that two of them search."""

from __future__ import annotations

import numpy as np

from evenhand.measures.rates import FN, FP, KINDS, TN, TP, Tally
from evenhand.methods.base import FairClassifier
from evenhand.methods.learners.own import JUST_UNDER_HALF
from evenhand.predictor.rows import Rows

_QUANTILES = 200


class Postprocessor(FairClassifier):
    """Learns a rule in ``_learn`` from scores of rows that their model did not train on.

    ``_adjust`` then applies it to the scores of a model trained on all the rows, or of a frozen one.
    """

    def _check(self, rows: Rows) -> None:
        """Refuse bad settings before any training."""

    def _learn(self, rows: Rows, scores: np.ndarray) -> None:
        raise NotImplementedError

    def _adjust(self, rows: Rows, scores: np.ndarray) -> np.ndarray:
        raise NotImplementedError

    def _fit(self, rows: Rows, rng: np.random.Generator) -> np.ndarray:
        self._check(rows)
        learner = self._learner()
        self.model_ = learner.fit(rows)
        scores = self.model_.score(rows) if learner.frozen else learner.out_of_fold(rows)
        self._learn(rows, scores)
        return self._adjust(rows, scores)

    def _score(self, rows: Rows) -> np.ndarray:
        return self._adjust(rows, self.model_.score(rows))


def sweep(rows: Rows, scores: np.ndarray, size: int) -> tuple[np.ndarray, Tally]:
    """Thresholds from "approve all" to "approve none", and the counts by subgroup and threshold."""
    values = np.unique(scores)
    above = np.searchsorted(values, np.quantile(scores, np.linspace(0, 1, _QUANTILES + 1)))
    above = np.arange(1, len(values)) if len(values) <= _QUANTILES else above[above > 0]
    between = (values[above - 1] + values[above]) / 2
    thresholds = np.unique(np.r_[0, between, 0.5, 2])
    passed = np.searchsorted(thresholds, scores, side="right") - 1
    found = np.bincount(rows.cells * len(thresholds) + passed, minlength=2 * size * len(thresholds))
    approved = found.reshape(size, 2, -1)[..., ::-1].cumsum(axis=2)[..., ::-1].transpose(0, 2, 1)
    counts = np.zeros((size, len(thresholds), len(KINDS)))
    counts[..., [TN, FN]], counts[..., [FP, TP]] = approved[:, :1] - approved, approved
    return thresholds, Tally(counts, counts, counts)


def recentre(scores: np.ndarray, thresholds: np.ndarray) -> np.ndarray:
    """Stretch each score so that its threshold falls at 0.5. The order of scores is kept."""
    above = 0.5 + (scores - thresholds) / (2 * np.maximum(1 - thresholds, 1e-300))
    below = np.minimum(scores / (2 * np.maximum(thresholds, 1e-300)), JUST_UNDER_HALF)
    return np.where(scores >= thresholds, above, below)

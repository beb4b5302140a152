"""The base of the methods that work after training, and the thresholds that two of them search."""

import numpy as np

from evenhand.measures.rates import FN, FP, KINDS, TN, TP, Tally
from evenhand.methods.base import LearnerClassifier
from evenhand.predictor.nodes import Node
from evenhand.predictor.rows import Rows
from evenhand.predictor.score_maps import ScoreMap

_QUANTILES = 200


class Postprocessor(LearnerClassifier):
    """Learns a rule in ``_learn`` from scores of rows that their model did not train on.

    The rule then applies to the scores of a model trained on all the rows, or of a frozen one.
    """

    def _learn(self, node: Node, rows: Rows, scores: np.ndarray) -> ScoreMap:
        raise NotImplementedError

    def _fit(self, rows: Rows, rng: np.random.Generator) -> Node:
        learner = self._learner()
        node = learner.fit(rows)
        scores = node.score(rows) if learner.frozen else learner.out_of_fold(rows)
        root = self._learn(node, rows, scores)
        self._check_variety(root.adjust(rows, scores))
        return root

    def _try_out(self, root: Node, rows: Rows) -> None:
        """``_fit`` has done so, on the scores that it had at hand."""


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
    counts[..., [FP, TP]] = approved
    counts[..., [TN, FN]] = approved[:, :1] - approved
    return thresholds, Tally(counts, counts, counts)

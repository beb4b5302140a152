"""Nodes that change another node's scores."""

import numpy as np

from evenhand.predictor.ensembles import softmax
from evenhand.predictor.lottery import draws, pick
from evenhand.predictor.nodes import JUST_UNDER_HALF, Node
from evenhand.predictor.rows import Rows


class ScoreMap(Node):
    node: Node

    @property
    def raw_columns(self) -> list[str]:
        return self.node.raw_columns

    def adjust(self, rows: Rows, scores: np.ndarray) -> np.ndarray:
        raise NotImplementedError

    def score(self, rows: Rows, n_jobs: int | None = 1) -> np.ndarray:
        return self.adjust(rows, self.node.score(rows, n_jobs))


class Shift(ScoreMap):
    """Adds a constant to the log odds."""

    log_odds: float

    def adjust(self, rows: Rows, scores: np.ndarray) -> np.ndarray:
        from scipy.special import expit, logit

        return expit(logit(scores) + self.log_odds)


class GroupThreshold(ScoreMap):
    """A threshold for each subgroup. With ``chances`` by subgroup and threshold, each row draws its own."""

    thresholds: np.ndarray
    chances: np.ndarray | None = None
    seed: int = 0

    def adjust(self, rows: Rows, scores: np.ndarray) -> np.ndarray:
        if self.chances is None:
            return recentre(scores, self.thresholds[rows.groups])
        return recentre(scores, self.thresholds[pick(self.chances, rows.groups, draws(rows, self.seed))])


class Shrinkage(ScoreMap):
    """Moves each score a share of the way to its subgroup's base rate; with a seed, that share of the rows."""

    base_rates: np.ndarray
    shares: np.ndarray
    seed: int | None = None

    def adjust(self, rows: Rows, scores: np.ndarray) -> np.ndarray:
        share = self.shares[rows.groups]
        if self.seed is not None:
            share = (draws(rows, self.seed) < share).astype(float)
        return (1 - share) * scores + share * self.base_rates[rows.groups]


class ExpectedPayoff(ScoreMap):
    """What approval is expected to gain, given the chances of each subgroup and label. No gain is 0.5."""

    membership: np.ndarray  #: a softmax of the subgroup on the design columns, the label and a constant
    payoffs: np.ndarray  #: by subgroup and label

    def adjust(self, rows: Rows, scores: np.ndarray) -> np.ndarray:
        gain = (joint_chances(self.membership, rows, scores) * self.payoffs).sum(axis=1)
        return (0.5 + gain / (2 * np.abs(self.payoffs).max())).clip(0, 1)


def joint_chances(membership: np.ndarray, rows: Rows, scores: np.ndarray) -> np.ndarray:
    """Each row's chance of every subgroup and label."""
    odds = rows.times(membership[:-2]) + membership[-1]
    unfavourable = softmax(odds) * (1 - scores)[:, None]
    favourable = softmax(odds + membership[-2]) * scores[:, None]
    return np.stack([unfavourable, favourable], axis=2).reshape(len(rows), -1)


def recentre(scores: np.ndarray, thresholds: np.ndarray) -> np.ndarray:
    """Stretch each score so that its threshold falls at 0.5. The order of scores is kept."""
    above = 0.5 + (scores - thresholds) / (2 * np.maximum(1 - thresholds, 1e-300))
    below = np.minimum(scores / (2 * np.maximum(thresholds, 1e-300)), JUST_UNDER_HALF)
    return np.where(scores >= thresholds, above, below)

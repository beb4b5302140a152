"""Nodes that combine other nodes, and the gates that weight them."""

from collections.abc import Iterator, Sequence
from typing import Any, Protocol

import numpy as np

from evenhand.predictor.lottery import draws, pick
from evenhand.predictor.nodes import Node, Part, on_side
from evenhand.predictor.rows import Rows


class Gate(Protocol):
    def weights(self, rows: Rows) -> np.ndarray:
        """For each row, the weight of each member. A member is not asked about a row where it has none."""


class FixedGate(Part):
    """The same weights for everyone. With a seed they are chances, and each row draws one member."""

    shares: Any
    seed: int | None = None

    def weights(self, rows: Rows) -> np.ndarray:
        if self.seed is None:
            return np.broadcast_to(self.shares, (len(rows), len(self.shares)))
        drawn = pick(self.shares[None], np.zeros(len(rows), dtype=np.intp), draws(rows, self.seed))
        return drawn[:, None] == np.arange(len(self.shares))


class PrototypeGate(Part):
    """A softmax of the squared distances to some points among the design columns."""

    prototypes: np.ndarray

    def weights(self, rows: Rows) -> np.ndarray:
        return softmax(2 * rows.times(self.prototypes.T) - (self.prototypes**2).sum(axis=1))


class Sum(Node):
    """The weighted sum of its members' scores. A row's weights add up to 1."""

    members: Sequence[Node]
    gate: Gate

    def _ask(self, rows: Rows, n_jobs: int | None) -> Iterator[tuple[Any, np.ndarray, np.ndarray]]:
        """For each member: the rows where it has a weight, those weights, and its scores."""
        for member, weight in zip(self.members, self.gate.weights(rows).T, strict=True):
            if weight.all():
                yield slice(None), weight, member.score(rows, n_jobs)
            elif (asked := weight > 0).any():
                yield asked, weight[asked], member.score(rows.take(asked), n_jobs)

    def score(self, rows: Rows, n_jobs: int | None = 1) -> np.ndarray:
        total = np.zeros(len(rows))
        for asked, weight, score in self._ask(rows, n_jobs):
            total[asked] += weight * score
        return total.clip(0, 1)


class Vote(Sum):
    """The members' weighted 0/1 votes decide. The score is their mean score, kept on that side of 0.5."""

    def score(self, rows: Rows, n_jobs: int | None = 1) -> np.ndarray:
        weights, votes, total = np.zeros((3, len(rows)))
        for asked, weight, score in self._ask(rows, n_jobs):
            weights[asked] += weight
            votes[asked] += weight * (score >= 0.5)
            total[asked] += weight * score
        return on_side(total / weights, 2 * votes >= weights)


def softmax(odds: np.ndarray) -> np.ndarray:
    """Of each row. In row-major order, its sum does not depend on the batch."""
    powers = np.exp(np.ascontiguousarray(odds) - odds.max(axis=1, keepdims=True))
    return powers / powers.sum(axis=1, keepdims=True)

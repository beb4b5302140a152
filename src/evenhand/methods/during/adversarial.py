"""Adversarial debiasing (Zhang, Lemoine and Mitchell 2018)."""

from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np
from scipy.special import expit, softmax

from evenhand.methods.base import About, FairClassifier
from evenhand.methods.during.linear import LinearProblem
from evenhand.methods.settings import Limits, Range, classifier
from evenhand.predictor.nodes import Node
from evenhand.predictor.rows import Rows, folds, members, positions

SHARPNESS = 2.0  #: the adversary sees a steeper score than the predictor's, nearer to the decision
_FADE = 0.01  #: the projection fades out with the adversary's gradient, whose direction is then noise
#: On the adversary's slopes. Unchecked, it magnifies any score until the predictor gives up predicting.
_RIDGE = np.array([0, 0, 0.03, 0.03])
_STEPS = 400
_BATCH = 2_048


@classifier
class AdversarialClassifier(FairClassifier):
    """Logistic regression trained so that an adversary cannot tell the subgroup from its score.

    Parameters
    ----------
    {Parameters}
    constraint : str, default="parity"
        Or "equalized-odds", for which the adversary also sees the label. Any name of these goals will do.
    strength : float, default=5.0
        The weight of the adversary's loss in the predictor's step.

    Attributes
    ----------
    {Attributes}

    Examples
    --------
    >>> import evenhand as eh
    >>> data = eh.datasets.load("compas")
    >>> model = eh.AdversarialClassifier(sensitive=data.sensitive).fit(data.X, data.y)
    >>> model.predict(data.X).shape
    (5273,)
    """

    about = About(
        "adversarial",
        "during",
        "statistical parity, or equalized odds",
        "Zhang, Lemoine and Mitchell 2018",
        goals=("selection", "equalized_odds"),
    )
    _limits: ClassVar[Limits] = {"strength": Range(0)}

    constraint: str = "parity"
    strength: float = 5.0

    def _fit(self, rows: Rows, rng: np.random.Generator) -> Node:
        groups = np.unique(positions(rows.groups, self._constrained(rows)), return_inverse=True)[1]
        given = rows.y if self._goal().name == "equalized_odds" else np.zeros_like(rows.y)
        problem = LinearProblem(rows)
        problem.solve()
        fold = folds(rows.cells, -(-len(rows) // _BATCH), rng)
        parts = members(fold, fold.max() + 1)[:_STEPS]
        batches = [(problem.design[part], rows.y[part], groups[part], given[part]) for part in parts]
        self._play(problem, batches, Adversary.unaware(groups, given))
        return problem.model()

    def _play(self, problem: LinearProblem, batches: list[Any], adversary: "Adversary") -> None:
        """Let the two take turns, and keep the predictor's mean over the second half, where it circles."""
        point = problem.point
        total, momentum = np.zeros((2, len(point)))
        for step in range(_STEPS):
            design, y, groups, given = batches[step % len(batches)]
            weights = problem.basis @ point
            odds = design @ weights
            by_odds = adversary.learn(odds, groups, given)
            own = problem.basis.T @ (design.T @ (expit(odds) - y) / len(y) + problem.ridge * weights)
            other = problem.basis.T @ (design.T @ by_odds)
            momentum += 0.5 * (direction(own, other, self.strength) - momentum)
            point = point - 0.2 / (1 + self.strength / 5) * momentum
            if step >= _STEPS // 2:
                total += point
        problem.point = total / (_STEPS // 2)


def direction(own: np.ndarray, other: np.ndarray, strength: float) -> np.ndarray:
    """The predictor's gradient, without the part that helps the adversary, and turned against it."""
    helping = max(own @ other, 0) / (other @ other + _FADE) if strength else 0
    return own - (helping + strength) * other


@dataclass
class Adversary:
    """Softmax regression of the subgroup on the score, apart for each label that it is given."""

    weights: np.ndarray  #: by subgroup: the two labels' intercepts, then their slopes

    @classmethod
    def unaware(cls, groups: np.ndarray, given: np.ndarray) -> Self:
        sizes = np.bincount(2 * groups + given, minlength=2 * groups.max() + 2).reshape(-1, 2)
        return cls(np.hstack([np.log(sizes + 0.5), np.zeros(sizes.shape)]))

    @staticmethod
    def inputs(odds: np.ndarray, given: np.ndarray) -> np.ndarray:
        labels = np.array([1 - given, given])
        return np.vstack([labels, labels * expit(SHARPNESS * odds)])

    def gradients(
        self, odds: np.ndarray, groups: np.ndarray, given: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """Of its mean log loss: in its own weights, and in each row's log odds."""
        inputs = self.inputs(odds, given)
        errors = softmax(self.weights @ inputs, axis=0)
        errors[groups, np.arange(len(odds))] -= 1
        errors /= len(odds)
        score = inputs[2] + inputs[3]
        by_score = (self.weights[:, 2:].T @ errors * inputs[:2]).sum(axis=0)
        return errors @ inputs.T, by_score * SHARPNESS * score * (1 - score)

    def learn(self, odds: np.ndarray, groups: np.ndarray, given: np.ndarray) -> np.ndarray:
        """Take a step under Böhning's bound on the curvature, and return the gradient in the log odds."""
        inputs = self.inputs(odds, given)
        curvature = inputs @ inputs.T / (2 * len(odds)) + 1e-4 * np.eye(4) + np.diag(_RIDGE)
        by_weight, by_odds = self.gradients(odds, groups, given)
        self.weights -= np.linalg.solve(curvature, (by_weight + _RIDGE * self.weights).T).T
        return by_odds

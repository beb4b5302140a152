"""Learning fair representations (Zemel et al. 2013)."""

from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
import pandas as pd
from scipy.optimize import minimize
from scipy.special import expit, softmax

from evenhand.methods.base import About, FairClassifier
from evenhand.methods.before.preprocessor import TrainingSet
from evenhand.methods.sampling import in_fixed_order, sample
from evenhand.methods.settings import Limits, Range, classifier
from evenhand.methods.subgroups import averaging_matrix
from evenhand.predictor.ensembles import PrototypeGate, Sum
from evenhand.predictor.nodes import Constant, Node
from evenhand.predictor.rows import Rows

_SAMPLE = 20_000
_STEPS = 150
_ROUNDING = 0.01  #: the absolute value is rounded off within this distance of zero, for the solver


@classifier
class LFRClassifier(FairClassifier):
    """Maps each row to a mix of prototypes that all subgroups use alike, and predicts from the mix.

    Parameters
    ----------
    {Parameters}
    prototypes : int, default=8
        How many there are.
    parity : float, default=2.0
        The weight, beside the log loss, of the gaps between the subgroups' mixes.
    fidelity : float, default=0.01
        The weight of the error in rebuilding the features.

    Attributes
    ----------
    {Attributes}
    prototypes_ : numpy.ndarray
        Their places in the encoder's design columns.
    outcomes_ : numpy.ndarray
        Each one's chance of the favourable label.

    Examples
    --------
    >>> import evenhand as eh
    >>> data = eh.datasets.load("compas")
    >>> model = eh.LFRClassifier(prototypes=4, sensitive=data.sensitive).fit(data.X, data.y)
    >>> model.prepare(data.X).X.shape
    (5273, 4)
    """

    about = About("lfr", "before", "statistical parity", "Zemel et al. 2013")
    _limits: ClassVar[Limits] = {
        "prototypes": Range(2, 1_000, whole=True),
        "parity": Range(0),
        "fidelity": Range(0),
    }

    prototypes: int = 8
    parity: float = 2.0
    fidelity: float = 0.01

    def _fit(self, rows: Rows, rng: np.random.Generator) -> Node:
        groups = self._constrained(rows)
        rows = in_fixed_order(sample(rows, _SAMPLE, rng))
        loss = Loss(rows.design(), rows.y, averaging_matrix(rows.groups, groups), self.parity, self.fidelity)
        places = rng.normal(0, 0.05, (self.prototypes, loss.design.shape[1]))
        start = np.column_stack([places, np.linspace(-2, 2, self.prototypes)])
        options = {"maxiter": _STEPS, "ftol": 1e-6}
        found = minimize(loss, start.ravel(), jac=True, method="L-BFGS-B", options=options)
        table = found.x.reshape(start.shape)
        self.prototypes_ = table[:, :-1].copy()
        self.outcomes_ = expit(table[:, -1])
        return Sum([Constant(outcome) for outcome in self.outcomes_], PrototypeGate(self.prototypes_))

    def prepare(self, X: Any, y: Any = None) -> TrainingSet:
        """Give each row's mix of prototypes, to train on elsewhere.

        Parameters
        ----------
        X : table, path or array
            The rows.
        y : array-like, optional
            Their labels, which come back as they are.

        Returns
        -------
        TrainingSet
            A named tuple of ``X``, ``y`` and ``sample_weight``, which is None.
        """
        rows = self.encode(X, y)
        names = [f"prototype_{number + 1}" for number in range(len(self.prototypes_))]
        mix = pd.DataFrame(PrototypeGate(self.prototypes_).weights(rows), columns=names)
        return TrainingSet(mix, None if y is None else self._labels_for(rows.y), None)

    def _details(self) -> dict[str, Any]:
        return {"prototype_outcomes": self.outcomes_}


@dataclass
class Loss:
    """The paper's three terms and their gradient. Each prototype's place is followed by its log odds."""

    design: Any
    y: np.ndarray
    means: Any  #: from ``averaging_matrix``
    parity: float
    fidelity: float

    def __call__(self, flat: np.ndarray) -> tuple[float, np.ndarray]:
        size = len(self.y)
        table = flat.reshape(-1, self.design.shape[1] + 1)
        places = table[:, :-1]
        outcomes = expit(table[:, -1])
        products = np.ascontiguousarray((self.design @ places.T).T)
        gram = places @ places.T
        mix = softmax(2 * products - np.diag(gram)[:, None], axis=0)  # a row's own length cancels

        right = np.maximum(np.where(self.y == 1, outcomes @ mix, (1 - outcomes) @ mix), 1e-12)
        by_score = (1 - 2 * self.y) / (right * size)
        gaps = self.means @ mix.T - mix.mean(axis=1)
        rounded = np.hypot(gaps, _ROUNDING)
        per_group = self.parity / max(len(gaps), 1)
        by_gap = per_group * gaps / rounded
        per_row = self.fidelity / size
        errors = gram @ mix - products
        value = -np.log(right).mean() + per_group * rounded.sum() + per_row * np.vdot(mix, errors - products)

        by_mix = np.outer(outcomes, by_score) + 2 * per_row * errors + (self.means.T @ by_gap).T
        by_mix -= by_gap.sum(axis=0)[:, None] / size
        by_closeness = mix * (by_mix - (mix * by_mix).sum(axis=0))
        by_place = (self.design.T @ (by_closeness - per_row * mix).T).T
        by_place += per_row * (mix @ mix.T) @ places - by_closeness.sum(axis=1)[:, None] * places
        by_outcome = (mix @ by_score) * outcomes * (1 - outcomes)
        return float(value), np.column_stack([2 * by_place, by_outcome]).ravel()

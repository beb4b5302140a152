"""Learning fair representations (Zemel et al. 2013)."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy.optimize import minimize
from scipy.special import expit, softmax

from evenhand.methods.base import About
from evenhand.methods.before.preprocessor import Preprocessor
from evenhand.methods.chance import in_fixed_order
from evenhand.methods.steering import averager, require_within, sample, steered
from evenhand.predictor.rows import Rows

_SAMPLE = 20_000
_STEPS = 150
_ROUNDING = 0.01  #: the absolute value is rounded off within this distance of zero, for the solver


class LFRClassifier(Preprocessor):
    """Maps each row to a mix of prototypes that all subgroups use alike, and predicts from the mix.

    Parameters
    ----------
    prototypes : how many there are.
    parity, fidelity : the weights, beside the log loss, of the gaps between the subgroups' mixes and of
        the error in rebuilding the features.

    Attributes
    ----------
    prototypes_ : their places in the encoder's design columns.
    outcomes_ : each one's chance of the favourable label.
    """

    about = About("lfr", "before", "statistical parity", "Zemel et al. 2013")

    def __init__(
        self,
        *,
        sensitive: Any = None,
        prototypes: int = 8,
        parity: float = 2.0,
        fidelity: float = 0.01,
        favorable: Any = None,
        random_state: Any = 0,
    ) -> None:
        self.sensitive = sensitive
        self.prototypes = prototypes
        self.parity = parity
        self.fidelity = fidelity
        self.favorable = favorable
        self.random_state = random_state

    def _fit(self, rows: Rows, rng: np.random.Generator) -> None:
        require_within("prototypes", self.prototypes, 2, 1_000, whole=True)
        require_within("parity", self.parity, 0)
        require_within("fidelity", self.fidelity, 0)
        groups, rows = steered(self, rows), in_fixed_order(sample(rows, _SAMPLE, rng))
        loss = Loss(rows.design(), rows.y, averager(rows.groups, groups), self.parity, self.fidelity)
        start = np.column_stack(
            [
                rng.normal(0, 0.05, (self.prototypes, loss.design.shape[1])),
                np.linspace(-2, 2, self.prototypes),
            ]
        )
        found = minimize(
            loss, start.ravel(), jac=True, method="L-BFGS-B", options={"maxiter": _STEPS, "ftol": 1e-6}
        )
        table = found.x.reshape(start.shape)
        self.prototypes_, self.outcomes_ = table[:, :-1].copy(), expit(table[:, -1])

    def _mix(self, rows: Rows) -> np.ndarray:
        closeness = 2 * (rows.design() @ self.prototypes_.T) - (self.prototypes_**2).sum(axis=1)
        return softmax(np.ascontiguousarray(closeness), axis=1)

    def _score(self, rows: Rows) -> np.ndarray:
        return (self._mix(rows) * self.outcomes_).sum(axis=1).clip(0, 1)

    def _table(self, rows: Rows) -> pd.DataFrame:
        return pd.DataFrame(self._mix(rows)).rename(columns=lambda number: f"prototype_{number + 1}")

    def details(self) -> dict[str, Any]:
        return {"prototype_outcomes": self.outcomes_.tolist()}


@dataclass
class Loss:
    """The paper's three terms and their gradient. Each prototype's place is followed by its log odds."""

    design: Any
    y: np.ndarray
    means: Any  #: from ``averager``
    parity: float
    fidelity: float

    def __call__(self, flat: np.ndarray) -> tuple[float, np.ndarray]:
        size, table = len(self.y), flat.reshape(-1, self.design.shape[1] + 1)
        places, outcomes = table[:, :-1], expit(table[:, -1])
        products, gram = np.ascontiguousarray((self.design @ places.T).T), places @ places.T
        mix = softmax(2 * products - np.diag(gram)[:, None], axis=0)  # a row's own length cancels

        right = np.maximum(np.where(self.y == 1, outcomes @ mix, (1 - outcomes) @ mix), 1e-12)
        by_score = (1 - 2 * self.y) / (right * size)
        gaps = self.means @ mix.T - mix.mean(axis=1)
        rounded, per_group = np.hypot(gaps, _ROUNDING), self.parity / max(len(gaps), 1)
        by_gap = per_group * gaps / rounded
        per_row, errors = self.fidelity / size, gram @ mix - products
        value = -np.log(right).mean() + per_group * rounded.sum() + per_row * np.vdot(mix, errors - products)

        by_mix = np.outer(outcomes, by_score) + 2 * per_row * errors + (self.means.T @ by_gap).T
        by_mix -= by_gap.sum(axis=0)[:, None] / size
        by_closeness = mix * (by_mix - (mix * by_mix).sum(axis=0))
        by_place = (self.design.T @ (by_closeness - per_row * mix).T).T
        by_place += per_row * (mix @ mix.T) @ places - by_closeness.sum(axis=1)[:, None] * places
        by_outcome = (mix @ by_score) * outcomes * (1 - outcomes)
        return float(value), np.column_stack([2 * by_place, by_outcome]).ravel()

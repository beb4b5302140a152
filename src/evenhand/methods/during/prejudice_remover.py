"""The prejudice remover (Kamishima et al. 2012)."""

from __future__ import annotations

from functools import partial
from typing import Any

import numpy as np
from scipy.special import expit, logit, rel_entr

from evenhand.methods.base import About, FairClassifier
from evenhand.methods.during.linear import NOT_CONVERGED, LinearProblem
from evenhand.methods.steering import positions, require_within, steered
from evenhand.predictor.rows import Rows


class PrejudiceRemoverClassifier(FairClassifier):
    """Logistic regression that pays for the mutual information between its scores and the subgroup.

    Parameters
    ----------
    eta : the price of that information, beside the mean log loss.

    Attributes
    ----------
    prejudice_ : the information that is left on the training rows, in nats.
    """

    about = About("prejudice-remover", "during", "statistical parity", "Kamishima et al. 2012")

    def __init__(
        self, *, sensitive: Any = None, eta: float = 25.0, favorable: Any = None, random_state: Any = 0
    ) -> None:
        self.sensitive = sensitive
        self.eta = eta
        self.favorable = favorable
        self.random_state = random_state

    def _fit(self, rows: Rows, rng: np.random.Generator) -> None:
        require_within("eta", self.eta, 0)
        groups = np.unique(positions(rows.groups, steered(self, rows, most=None)), return_inverse=True)[1]
        problem = LinearProblem(rows)
        problem.solve(partial(prejudice, groups=groups, eta=self.eta))
        if not problem.converged:
            self._warn(NOT_CONVERGED)
        self.model_, self.prejudice_ = problem.model(), prejudice(problem.log_odds(), groups)[0]

    def details(self) -> dict[str, Any]:
        return {"prejudice_index": self.prejudice_}


def prejudice(odds: np.ndarray, groups: np.ndarray, eta: float = 1.0) -> tuple[float, np.ndarray]:
    """``eta`` times the paper's prejudice index per row, and its gradient in the log odds."""
    scores, sizes = expit(odds), np.bincount(groups)
    rates = (np.bincount(groups, scores) / sizes).clip(1e-12, 1 - 1e-12)
    overall = sizes @ rates / len(odds)
    information = sizes @ (rel_entr(rates, overall) + rel_entr(1 - rates, 1 - overall))
    slope = (logit(rates) - logit(overall))[groups] * scores * (1 - scores)
    return float(eta * information / len(odds)), eta * slope / len(odds)

"""The prejudice remover (Kamishima et al. 2012)."""

from functools import partial
from typing import Any, ClassVar

import numpy as np
from scipy.special import expit, logit, rel_entr

from evenhand.methods.base import About, FairClassifier
from evenhand.methods.during.linear import NOT_CONVERGED, LinearProblem
from evenhand.methods.settings import Limits, Range, classifier
from evenhand.predictor.nodes import Node
from evenhand.predictor.rows import Rows, positions


@classifier
class PrejudiceRemoverClassifier(FairClassifier):
    """Logistic regression with a penalty on the mutual information between its scores and the subgroup.

    Parameters
    ----------
    {Parameters}
    eta : float, default=25.0
        The weight of that information, beside the mean log loss.

    Attributes
    ----------
    {Attributes}
    prejudice_ : float
        The information that is left on the training rows, in nats.

    Examples
    --------
    >>> import evenhand as eh
    >>> data = eh.datasets.load("compas")
    >>> model = eh.PrejudiceRemoverClassifier(sensitive=data.sensitive).fit(data.X, data.y)
    >>> model.prejudice_ < 0.01
    True
    """

    about = About("prejudice-remover", "during", "statistical parity", "Kamishima et al. 2012")
    _limits: ClassVar[Limits] = {"eta": Range(0)}

    eta: float = 25.0

    def _fit(self, rows: Rows, rng: np.random.Generator) -> Node:
        groups = np.unique(positions(rows.groups, self._constrained(rows, most=None)), return_inverse=True)[1]
        problem = LinearProblem(rows)
        problem.solve(partial(prejudice, groups=groups, eta=self.eta))
        if not problem.converged:
            self._warn(NOT_CONVERGED)
        self.prejudice_ = prejudice(problem.log_odds(), groups)[0]
        return problem.model()

    def _details(self) -> dict[str, Any]:
        return {"prejudice_index": self.prejudice_}


def prejudice(odds: np.ndarray, groups: np.ndarray, eta: float = 1.0) -> tuple[float, np.ndarray]:
    """``eta`` times the paper's prejudice index per row, and its gradient in the log odds."""
    scores = expit(odds)
    sizes = np.bincount(groups)
    rates = (np.bincount(groups, scores) / sizes).clip(1e-12, 1 - 1e-12)
    overall = sizes @ rates / len(odds)
    information = sizes @ (rel_entr(rates, overall) + rel_entr(1 - rates, 1 - overall))
    slope = (logit(rates) - logit(overall))[groups] * scores * (1 - scores)
    return float(eta * information / len(odds)), eta * slope / len(odds)

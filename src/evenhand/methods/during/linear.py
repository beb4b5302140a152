"""Logistic regression with an extra penalty on the rows' log odds."""

from collections.abc import Callable

import numpy as np
from scipy import linalg, sparse
from scipy.optimize import minimize
from scipy.special import expit

from evenhand.predictor.nodes import Linear
from evenhand.predictor.rows import Rows

#: From each row's log odds to a value and its gradient.
Penalty = Callable[[np.ndarray], tuple[float, np.ndarray]]
NOT_CONVERGED = (
    "The solver did not converge, so the model may be less even or less accurate than it could be."
)
_MAX_STEPS = 500
_WIDEST_WHITENED = 1_000


class LinearProblem:
    """The mean log loss, with the ridge of scikit-learn's default, in coordinates that make it round.

    Whitening the columns lets a first-order solver finish in tens of steps and not hundreds.
    """

    def __init__(self, rows: Rows) -> None:
        self.design = sparse.hstack([rows.design(), np.ones((len(rows), 1))], format="csr")
        self.y = rows.y
        width = self.design.shape[1]
        self.ridge = np.r_[np.ones(width - 1), 0] / len(rows)
        few = self.design[:: len(rows) // 20_000 + 1]
        curvature = 0.2 * (few.T @ few) / few.shape[0] + sparse.diags_array(self.ridge + 1e-5)
        if width <= _WIDEST_WHITENED:
            self.basis = linalg.solve_triangular(linalg.cholesky(curvature.toarray()), np.eye(width))
        else:
            self.basis = sparse.diags_array(curvature.diagonal() ** -0.5)
        self.point = np.zeros(width)
        self.converged = True

    def log_odds(self) -> np.ndarray:
        return self.design @ (self.basis @ self.point)

    def objective(self, point: np.ndarray, penalty: Penalty | None = None) -> tuple[float, np.ndarray]:
        weights = self.basis @ point
        odds = self.design @ weights
        loss = np.log1p(np.exp(-np.abs(odds))) + np.maximum(odds, 0) - self.y * odds
        extra, slope = penalty(odds) if penalty else (0.0, np.zeros(len(odds)))
        gradient = self.design.T @ ((expit(odds) - self.y) / len(odds) + slope) + self.ridge * weights
        return loss.mean() + extra + self.ridge @ weights**2 / 2, self.basis.T @ gradient

    def solve(self, penalty: Penalty | None = None) -> None:
        """Move to the minimum, starting from the last one."""
        options = {"maxiter": _MAX_STEPS, "ftol": 1e-10, "gtol": 1e-5}
        found = minimize(self.objective, self.point, (penalty,), "L-BFGS-B", jac=True, options=options)
        self.point = found.x
        self.converged = found.nit < _MAX_STEPS

    def model(self) -> Linear:
        weights = self.basis @ self.point
        return Linear(weights[:-1], float(weights[-1]))

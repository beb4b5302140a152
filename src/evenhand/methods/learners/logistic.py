"""Logistic regression, kept as its coefficients."""

from __future__ import annotations

import warnings
from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.special import expit

from evenhand.errors import EvenhandWarning
from evenhand.predictor.rows import Rows
from evenhand.storable import storable

_MAX_STEPS = 1000


@storable("logistic")
@dataclass
class Logistic:
    """One coefficient for each column of the encoder's design matrix."""

    coefficients: np.ndarray
    intercept: float

    @classmethod
    def fit(cls, rows: Rows, seed: int = 0) -> Logistic:
        from sklearn.exceptions import ConvergenceWarning
        from sklearn.linear_model import LogisticRegression

        design, y, weight = rows.design(), rows.y, rows.weights
        if not np.isin(y, (0, 1)).all():  # a soft label is part of a row on each side
            design, weight = sparse.vstack([design, design]), np.r_[weight * y, weight * (1 - y)]
            y = np.repeat([1, 0], len(rows))
        if design.shape[1] <= 12 * len(rows.encoder.features) and np.prod(design.shape) <= 3e7:
            design = design.toarray()
        solver = "newton-cholesky" if design.shape[1] <= 1000 else "lbfgs"
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", ConvergenceWarning)
            fitted = LogisticRegression(solver=solver, max_iter=_MAX_STEPS).fit(design, y, weight)
        if fitted.n_iter_[0] >= _MAX_STEPS:
            warnings.warn("The logistic regression did not converge.", EvenhandWarning, stacklevel=2)
        return cls(fitted.coef_[0], float(fitted.intercept_[0]))

    def shifted(self, log_odds: float) -> Logistic:
        return Logistic(self.coefficients, self.intercept + log_odds)

    def score(self, rows: Rows) -> np.ndarray:
        return expit(rows.design() @ self.coefficients + self.intercept)

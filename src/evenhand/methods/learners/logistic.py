"""Logistic regression, fitted by scikit-learn."""

import numpy as np
from scipy import sparse

from evenhand.predictor.nodes import Linear
from evenhand.predictor.rows import Rows
from evenhand.quiet import without_convergence_warnings

_MAX_STEPS = 1000


def fit_logistic(rows: Rows, notes: list[str]) -> Linear:
    """Train, and add to ``notes`` if the solver did not converge."""
    from sklearn.linear_model import LogisticRegression

    design = rows.design()
    y = rows.y
    weight = rows.weights
    if not np.isin(y, (0, 1)).all():  # a soft label is part of a row on each side
        design = sparse.vstack([design, design])
        weight = np.r_[weight * y, weight * (1 - y)]
        y = np.repeat([1, 0], len(rows))
    if design.shape[1] <= 12 * len(rows.encoder.features) and np.prod(design.shape) <= 3e7:
        design = design.toarray()
    solver = "newton-cholesky" if design.shape[1] <= 1000 else "lbfgs"
    with without_convergence_warnings():
        fitted = LogisticRegression(solver=solver, max_iter=_MAX_STEPS).fit(design, y, weight)
    if fitted.n_iter_[0] >= _MAX_STEPS:
        notes.append("The logistic regression did not converge.")
    return Linear(fitted.coef_[0], float(fitted.intercept_[0]))

"""How likely each row is to be in each subgroup, from its features. Used in training, and never kept."""

from __future__ import annotations

import numpy as np
import pandas as pd
from scipy import sparse

from evenhand.methods.learners.boosting import Growing
from evenhand.methods.learners.crossing import MOST_AVERAGED, Scored, cross_fit, three_folds
from evenhand.methods.parity.ridge import ridge_estimates
from evenhand.predictor.rows import Rows
from evenhand.quiet import without_convergence_warnings

_FEW_GROUPS = 30  #: up to here, a softmax over the groups is worth its cost
_ROWS_PER_GROUP = 500  #: and it needs about this many rows for each
_MOST_BOOSTED = 6  #: each class has trees of its own, so the smaller groups share one
_TREES = {
    "num_iterations": 25,
    "num_leaves": 8,
    "learning_rate": 0.3,
    "lambda_l2": 30,
    "feature_fraction": 0.5,
}


def memberships(
    rows: Rows, favourable: np.ndarray, groups: np.ndarray, seed: int, n_jobs: int | None
) -> np.ndarray:
    """Each row's chance of each of ``groups``, twice: as fitted, and as if the row had been left out.

    A row's own group pulls its fitted chance, so only the second tells how new rows would fare.
    ``favourable`` is the label's chance, a useful feature.
    """
    labels = sparse.csr_array(rows.groups[:, None] == groups).astype(np.float32)
    found = ridge_estimates(rows, favourable, labels)
    if len(groups) <= _FEW_GROUPS and len(rows) >= _ROWS_PER_GROUP * len(groups):
        classes = (labels @ np.arange(1, len(groups) + 1)).astype(int)  # 0: in none of the groups
        _blend(found, _boosted(rows, classes, seed, n_jobs), classes)
    return found.clip(0, 1, out=found)


def _boosted(rows: Rows, classes: np.ndarray, seed: int, n_jobs: int | None) -> np.ndarray:
    """Log chances of the largest classes from small trees, which see interactions that a ridge cannot."""
    ranks = np.argsort(-np.bincount(classes), kind="stable").argsort()
    merged = np.minimum(ranks, _MOST_BOOSTED - 1)[classes]
    count = max(2, int(merged.max()) + 1)

    def fit(part: Rows) -> Scored:
        if len(rows) > MOST_AVERAGED:
            part = part.take(np.random.default_rng(seed).permutation(len(part))[:MOST_AVERAGED])
        growing = Growing(part, seed, 1, objective="multiclass", num_class=count, max_depth=-1, **_TREES)
        return growing.model(), growing.scores

    chances = cross_fit(
        fit, rows.replace(y=merged), three_folds(rows, seed), n_jobs, averaged=True, serial=False
    )
    return np.log(chances.astype(np.float32) + 1e-4)


def _blend(linear: np.ndarray, boosted: np.ndarray, classes: np.ndarray) -> None:
    """Overwrite the linear estimates with a softmax of both kinds, which trusts each as far as it predicts."""
    from sklearn.linear_model import LogisticRegression

    linear /= linear[1].std(axis=0) + 0.02  # an estimate that hardly varies holds nothing but its own row
    inputs = np.concatenate([linear, boosted], axis=2)
    inputs -= inputs[1].mean(axis=0)
    stride = (np.bincount(classes) // 4_000 + 1)[classes]
    sample = pd.Series(classes).groupby(classes).cumcount().to_numpy() % stride == 0
    with without_convergence_warnings():  # it only costs accuracy
        softmax = LogisticRegression(tol=1e-3).fit(inputs[1][sample], classes[sample], stride[sample])
    present = softmax.classes_ > 0
    linear[:] = 0
    for version, given in zip(linear, inputs, strict=True):
        version[:, softmax.classes_[present] - 1] = softmax.predict_proba(given)[:, present]
